file(GLOB root ${OPYARD_BENCH_TVM_FFI}/lib/python3.*/site-packages/tvm_ffi)
if(NOT root)
  message(FATAL_ERROR "OPYARD_BENCH_TVM_FFI is ${OPYARD_BENCH_TVM_FFI}, which has no package tvm_ffi")
endif()
list(GET root 0 root)

include_directories(SYSTEM ${root}/include)
link_libraries(${root}/lib/libtvm_ffi.so)

# Its library of kernels is already a plugin of one operator.
add_library(tvm_ffi_one_operator MODULE one_operator.cpp)
add_library(tvm_ffi_kernels MODULE one_operator.cpp)
opyard_add_benchmark(tvm_ffi cases.cpp)
