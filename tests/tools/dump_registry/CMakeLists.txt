opyard_add_test(dump_registry_test command_line_test.cpp trace_test.cpp)
target_link_libraries(dump_registry_test PRIVATE opyard_sample_snapshot)
target_compile_definitions(dump_registry_test PRIVATE
  DUMP_REGISTRY="$<TARGET_FILE:dump_registry>" CALL_OP="$<TARGET_FILE:call_op>"
  OPYARD_VERSION="${PROJECT_VERSION}")
add_dependencies(dump_registry_test dump_registry call_op demo logging saturating_add sim)

# These spend their time in shells, in Chromium and in PyTorch, where a sanitizer has nothing to find.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT OPYARD_SANITIZE)
  foreach(name completion page torch_snapshot)
    add_test(NAME "dump_registry: ${name}"
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py $<TARGET_FILE:dump_registry>)
    set_tests_properties("dump_registry: ${name}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()
