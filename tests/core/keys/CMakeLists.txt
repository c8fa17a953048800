opyard_add_test(keys_test key_test.cpp)
