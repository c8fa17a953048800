opyard_add_test(plugins_test named_test.cpp sparse_test.cpp)
target_link_libraries(plugins_test PRIVATE opyard::ops)
target_compile_definitions(plugins_test PRIVATE
  CALL_OP="$<TARGET_FILE:call_op>" DUMP_REGISTRY="$<TARGET_FILE:dump_registry>" FIXTURES="$<TARGET_FILE_DIR:sim>")
add_dependencies(plugins_test call_op dump_registry sim opyard_named opyard_sparse)
