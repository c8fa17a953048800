# Tests link this to check the formats without starting a process.
add_library(opyard_calls STATIC
  invoke.cpp
  json_value.cpp
  request.cpp
  results.cpp
  tensor_literal.cpp
)
target_link_libraries(opyard_calls PUBLIC opyard_tool_common)

add_executable(call_op commands.cpp main.cpp replay.cpp)
target_link_libraries(call_op PRIVATE opyard_calls opyard::ops)
