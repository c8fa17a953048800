find_package(fmt REQUIRED)
find_library(OPYARD_CBLAS_LIBRARY NAMES openblas cblas)
find_path(OPYARD_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
if(NOT OPYARD_CBLAS_LIBRARY OR NOT OPYARD_CBLAS_INCLUDE_DIR)
  message(NOTICE "The CUDA backend's tests are left out: they need CBLAS.")
  return()
endif()

# The backend's own code, with its .cu files compiled as C++, over an emulator of CUDA, cuBLAS and cuDNN.
get_target_property(device_sources opyard_cuda DEVICE_SOURCES)
set_source_files_properties(${device_sources} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/emulator/device_words.h;-Wno-unknown-pragmas")
add_library(emulated_cuda SHARED ${device_sources}
  emulator/cub_calls.cpp
  emulator/cublas.cpp
  emulator/cudnn.cpp
  emulator/memory.cpp
  emulator/runtime.cpp
  emulator/threads.cpp
)
target_link_libraries(emulated_cuda PUBLIC opyard::ops
  PRIVATE opyard_cuda_headers opyard_cuda_host_objects opyard_cuda_plans opyard_cuda_runtime_objects opyard_plans)
target_compile_definitions(emulated_cuda PRIVATE OPYARD_NO_METHODS)
# A GPU faults on an access that is not aligned. The fortified longjmp refuses to change stacks.
target_compile_options(emulated_cuda PRIVATE -Og -fsanitize=alignment -fsanitize-undefined-trap-on-error -U_FORTIFY_SOURCE)
target_link_options(emulated_cuda PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
set_target_properties(emulated_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

opyard_add_test(cuda_host_test plans_test.cpp plugin_test.cpp
  $<TARGET_OBJECTS:opyard_cuda_plans> $<TARGET_OBJECTS:opyard_plans>)
target_include_directories(cuda_host_test PRIVATE ${OPYARD_CBLAS_INCLUDE_DIR})
target_link_libraries(cuda_host_test PRIVATE opyard_cuda_headers opyard::cuda opyard::ops ${OPYARD_CUDNN_LIBRARY} ${OPYARD_CBLAS_LIBRARY})
target_compile_definitions(cuda_host_test PRIVATE DUMP_REGISTRY="$<TARGET_FILE:dump_registry>" CALL_OP="$<TARGET_FILE:call_op>"
  CUDA_PAGE="${PROJECT_SOURCE_DIR}/docs/cuda.md")
add_dependencies(cuda_host_test opyard_cuda cuda_demo)

# These cases run on the emulator, and again on a GPU.
add_library(cuda_device_cases OBJECT large_calls_test.cpp runtime_test.cpp)
target_link_libraries(cuda_device_cases PRIVATE opyard_test_support opyard::ops)

opyard_add_test(cuda_emulated_test hosted_test.cpp queue_test.cpp)
target_compile_definitions(cuda_emulated_test PRIVATE HOSTED="$<TARGET_FILE:hosted_kernels>")
add_dependencies(cuda_emulated_test hosted_kernels opyard_torch_abi opyard_torch_abi_cuda)
target_include_directories(cuda_emulated_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_emulated_test PRIVATE cuda_device_cases emulated_cuda opyard_samples)

add_executable(cuda_device_test gpu_test.cpp)
target_link_libraries(cuda_device_test PRIVATE cuda_device_cases opyard_test_support opyard::cuda opyard::ops opyard_samples)
set_target_properties(cuda_device_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(cuda_device_test opyard_cuda cuda_demo)

set(needs_gpu SKIP_REGULAR_EXPRESSION "no CUDA device was found" LABELS gpu)
add_test(NAME "cuda_device_test: every case, on a GPU" COMMAND cuda_device_test --abort)
set_tests_properties("cuda_device_test: every case, on a GPU" PROPERTIES ${needs_gpu})

# The suite expects a fault from the call that has it.
set(blocking ENVIRONMENT OPYARD_CUDA_BLOCKING=1)
foreach(topic IN LISTS suite_topics)
  add_test(NAME "operator suite: ${topic} on emulated CUDA" COMMAND check_op --family ${topic} --device cuda:1 --timeout 300 --plugin $<TARGET_FILE:emulated_cuda>)
  set_tests_properties("operator suite: ${topic} on emulated CUDA" PROPERTIES ${blocking})
  add_test(NAME "operator suite: ${topic} on a GPU" COMMAND check_op --family ${topic} --device cuda)
  set_tests_properties("operator suite: ${topic} on a GPU" PROPERTIES ${blocking} ${needs_gpu})
endforeach()
