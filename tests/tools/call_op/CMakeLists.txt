opyard_add_plugin(call_op_test_plugin plugin.cpp)
set_target_properties(call_op_test_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

opyard_add_test(call_op_test batch_test.cpp command_line_test.cpp npy_test.cpp tensor_words_test.cpp)
target_link_libraries(call_op_test PRIVATE opyard_calls)
target_compile_definitions(call_op_test PRIVATE
  CALL_OP="$<TARGET_FILE:call_op>"
  COMPRESSED_NPZ="${CMAKE_CURRENT_SOURCE_DIR}/compressed.npz"
  GRAPH="${PROJECT_SOURCE_DIR}/tests/layers/tracer/samples/model.json"
  TEST_PLUGIN="$<TARGET_FILE:call_op_test_plugin>")
add_dependencies(call_op_test call_op call_op_test_plugin sim)
