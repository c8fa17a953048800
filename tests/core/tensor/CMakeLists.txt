opyard_add_test(tensor_test tensor_test.cpp)
