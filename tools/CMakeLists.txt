find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(common)
add_subdirectory(call_op)
add_subdirectory(check_op)
add_subdirectory(dump_registry)
