target_sources(opyard PRIVATE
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
