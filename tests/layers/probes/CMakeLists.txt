find_package(nlohmann_json REQUIRED)

opyard_add_test(probes_test contracts_test.cpp profiler_test.cpp)
target_link_libraries(probes_test PRIVATE opyard::ops nlohmann_json::nlohmann_json)
target_compile_definitions(probes_test PRIVATE DEMO_PLUGIN="$<TARGET_FILE:demo>")
add_dependencies(probes_test demo)
