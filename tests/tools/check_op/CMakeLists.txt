foreach(name mistaken_kernels right_kernels rival_kernels)
  opyard_add_plugin(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE opyard::ops)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)
endforeach()

opyard_add_test(check_op_test library_test.cpp)
target_link_libraries(check_op_test PRIVATE opyard::check)

# A sanitizer would find the planted mistakes first.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT OPYARD_SANITIZE)
  foreach(part Mistakes RightKernels Unchecked Timing Suite)
    add_test(NAME "check_op: ${part}" COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/command_line_test.py
      $<TARGET_FILE_DIR:check_op> $<TARGET_FILE_DIR:right_kernels> ${part})
    set_tests_properties("check_op: ${part}" PROPERTIES TIMEOUT 300)
  endforeach()
else()
  set_target_properties(mistaken_kernels right_kernels rival_kernels PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
