# Enables CUDA and sets OPYARD_HAS_CUDA where all that the backend needs is there.

# Ends this file, from which alone it is called.
macro(opyard_leave_cuda_out missing)
  message(NOTICE "The CUDA backend is left out: it needs ${missing}.")
  return()
endmacro()

set(OPYARD_HAS_CUDA OFF)
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart OR NOT TARGET CUDA::cublas)
  opyard_leave_cuda_out("the CUDA Toolkit 13, with nvcc and cuBLAS")
endif()
find_library(OPYARD_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NOT OPYARD_CUDNN_LIBRARY)
  opyard_leave_cuda_out("cuDNN 9")
endif()
# Earlier versions have no such file.
find_path(OPYARD_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT OPYARD_CUDNN_INCLUDE_DIR)
  opyard_leave_cuda_out("cuDNN 9's headers")
endif()

# nvcc fails with a host compiler or a glibc that is newer than itself. A user who names a compiler gets its own error.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
    set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_probe.cu)
    file(WRITE ${probe} "#include <cmath>\n#include <cublas_v2.h>\n")
    separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
    execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -std=c++20 -c ${probe} -o ${probe}.o
      RESULT_VARIABLE status OUTPUT_FILE ${probe}.log ERROR_FILE ${probe}.log)
    if(NOT status EQUAL 0)
      opyard_leave_cuda_out("an nvcc that works with this system's compiler and headers (see ${probe}.log)")
    endif()
  endif()
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler" FORCE)
endif()

set(OPYARD_HAS_CUDA ON)
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for, such as 80;90 or native")
endif()
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
# One runtime for opyard and every plugin, which then agree on the last error.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
if(OPYARD_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
