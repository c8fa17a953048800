opyard_add_test(schema_test defaults_test.cpp errors_test.cpp parsing_test.cpp printing_test.cpp)
