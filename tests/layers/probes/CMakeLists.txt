find_package(nlohmann_json REQUIRED)

opyard_add_test(probes_test contracts_test.cpp profiler_test.cpp)
target_link_libraries(probes_test PRIVATE opyard::ops nlohmann_json::nlohmann_json)
target_compile_definitions(probes_test PRIVATE DEMO_PLUGIN="$<TARGET_FILE:demo>")
add_dependencies(probes_test demo)

add_executable(choices_program choices_program.cpp)
target_link_libraries(choices_program PRIVATE opyard::core)
set_target_properties(choices_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
opyard_add_test(choices_test choices_test.cpp)
target_link_libraries(choices_test PRIVATE opyard::ops)
target_compile_definitions(choices_test PRIVATE
  CHOICES_PROGRAM="$<TARGET_FILE:choices_program>" SAMPLE_CHOICES="${CMAKE_CURRENT_SOURCE_DIR}/samples/choices_1.json")
add_dependencies(choices_test choices_program)
