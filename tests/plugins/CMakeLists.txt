opyard_add_test(plugins_test named_test.cpp quantized_test.cpp sparse_test.cpp)
target_link_libraries(plugins_test PRIVATE opyard::ops)
target_compile_definitions(plugins_test PRIVATE
  CALL_OP="$<TARGET_FILE:call_op>" DUMP_REGISTRY="$<TARGET_FILE:dump_registry>" FIXTURES="$<TARGET_FILE_DIR:sim>")
add_dependencies(plugins_test call_op dump_registry sim opyard_named opyard_quantized opyard_sparse)

# oneDNN is held to the instructions of a CPU without VNNI, whose integer product can saturate.
if(NOT OPYARD_TEST_TAG)
  add_test(NAME "plugins_test: quantized linear without VNNI" COMMAND plugins_test "[linear]")
  set_tests_properties("plugins_test: quantized linear without VNNI" PROPERTIES ENVIRONMENT DNNL_MAX_CPU_ISA=AVX2)
endif()
