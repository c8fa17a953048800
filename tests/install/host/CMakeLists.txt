# A user's project that finds an installed opyard.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)

# A later release serves a program that asks for an earlier one.
find_package(opyard 0.0 REQUIRED COMPONENTS core layers ops views)

add_executable(schema_of schema_of.cpp)
target_link_libraries(schema_of PRIVATE opyard::ops)
# Some distributions make this the default. It must not drop the operators, of which no symbol is used.
target_link_options(schema_of BEFORE PRIVATE LINKER:--as-needed)

add_executable(why why.cpp)
target_link_libraries(why PRIVATE opyard::ops opyard::views)

add_executable(own_backend own_backend.cpp)
target_link_libraries(own_backend PRIVATE opyard::layers)

opyard_add_plugin(twice twice.cpp)
install(TARGETS twice DESTINATION ${opyard_PLUGIN_DIR})

opyard_add_plugin(declared)
opyard_generate_operators(declared NAMESPACE declared SCHEMAS declared.yaml)
