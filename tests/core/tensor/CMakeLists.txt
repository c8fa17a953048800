opyard_add_test(tensor_test dlpack_test.cpp tensor_test.cpp)
