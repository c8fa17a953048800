opyard_add_test(base_test suggest_test.cpp)
