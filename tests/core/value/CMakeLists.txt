opyard_add_test(value_test value_test.cpp leaves_test.cpp scalar_test.cpp)
