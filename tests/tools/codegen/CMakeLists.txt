opyard_add_test(codegen_test codegen_test.cpp)
opyard_generate_operators(codegen_test NAMESPACE sample SCHEMAS sample.yaml ONLY sample_operators.txt STATIC_DISPATCH)
target_link_libraries(codegen_test PRIVATE opyard::ops)
target_compile_definitions(codegen_test PRIVATE CODEGEN="$<TARGET_FILE:opyard_codegen>")
