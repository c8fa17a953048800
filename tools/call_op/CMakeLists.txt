# Tests link this to check the formats without starting a process.
add_library(opyard_calls STATIC
  argument_words.cpp
  invoke.cpp
  json_value.cpp
  operator_name.cpp
  out_files.cpp
  picked_kernel.cpp
  random_tensor.cpp
  request.cpp
  results.cpp
  tensor_file.cpp
  tensor_literal.cpp
  tensor_word.cpp
)
target_link_libraries(opyard_calls PUBLIC opyard_tool_common PRIVATE opyard_archives opyard::ops)

add_executable(call_op commands.cpp gradients.cpp main.cpp replay.cpp)
target_link_libraries(call_op PRIVATE opyard_calls opyard::ops)
