opyard_add_test(tensor_test copy_test.cpp dlpack_test.cpp dlpack_versioned_test.cpp dtype_test.cpp heap_test.cpp
  streams_test.cpp tensor_test.cpp)
