# The parser, with the part of base/ that it needs. The generator links it too, and so need not wait for libopyard.
add_library(opyard_schema OBJECT
  ../base/error.cpp
  ../base/suggest.cpp
  default_parser.cpp
  parser.cpp
  printer.cpp
  schema.cpp
  string_literal.cpp
  syntax_error.cpp
  tokenizer.cpp
  type_parser.cpp
  vocabulary.cpp
)
target_include_directories(opyard_schema PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_schema PUBLIC fmt::fmt)
target_compile_options(opyard_schema PRIVATE -fno-semantic-interposition -fno-plt)
