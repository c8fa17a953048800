# Libraries on PyTorch's stable ABI, written with none of its headers. tests/python/ has one that uses them.
set(fixtures ${PROJECT_BINARY_DIR}/tests/hosted)

# add_library_in(FOLDER NAME SOURCE): as a wheel's, it exports all that it defines, and has no run path.
function(add_library_in folder name source)
  add_library(${name} SHARED ${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} SKIP_BUILD_RPATH ON
    CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN OFF)
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
endfunction()

# These give the others a name to link, and are not found at run time.
foreach(name torch_cpu cudart)
  add_library_in(${fixtures}/absent absent_${name} faulty.cpp)
  set_target_properties(absent_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
set_target_properties(absent_cudart PROPERTIES SOVERSION 99)
# Its symbols have a version, as the real one's do.
target_compile_definitions(absent_cudart PRIVATE CUDA_RUNTIME)
target_link_options(absent_cudart PRIVATE LINKER:--default-symver)

add_library_in(${fixtures} hosted_kernels kernels.cpp)
add_library_in(${fixtures} hosted_part part.cpp)
add_library_in(${fixtures} hosted_whole whole.cpp)
target_link_libraries(hosted_kernels PRIVATE absent_torch_cpu)
target_link_libraries(hosted_part PRIVATE absent_torch_cpu)
target_link_libraries(hosted_whole PRIVATE hosted_part)
foreach(name between indirect plain)
  add_library_in(${fixtures} hosted_${name} ${name}.cpp)
endforeach()
target_link_libraries(hosted_between PRIVATE hosted_part)
target_link_libraries(hosted_indirect PRIVATE hosted_between hosted_plain)
set_target_properties(hosted_indirect PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

opyard_add_test(torch_abi_test hosting_test.cpp)
target_link_libraries(torch_abi_test PRIVATE opyard::ops)
target_compile_definitions(torch_abi_test PRIVATE FIXTURES="${fixtures}" DUMP_REGISTRY="$<TARGET_FILE:dump_registry>")
add_dependencies(torch_abi_test dump_registry hosted_indirect hosted_kernels hosted_whole opyard_torch_abi)

foreach(fault classic cuda function initialiser schema version)
  add_library_in(${fixtures} hosted_bad_${fault} faulty.cpp)
  string(TOUPPER ${fault} macro)
  target_compile_definitions(hosted_bad_${fault} PRIVATE WITH_OPERATOR BAD_${macro})
  add_dependencies(torch_abi_test hosted_bad_${fault})
endforeach()
target_link_libraries(hosted_bad_cuda PRIVATE absent_cudart absent_torch_cpu)
target_link_libraries(hosted_bad_schema PRIVATE hosted_part)

# For the tests against PyTorch, whose wheels it serves.
opyard_add_plugin(gradient_probe gradient_probe.cpp)
target_link_libraries(gradient_probe PRIVATE opyard::ops)
set_target_properties(gradient_probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fixtures})
