find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# The tests of the kernels use these too.
add_library(opyard_samples STATIC tensors.cpp)
target_include_directories(opyard_samples PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_samples PUBLIC opyard::core)
target_compile_options(opyard_samples PRIVATE -O1)

file(GLOB topics CONFIGURE_DEPENDS topics/*.cpp)
add_library(opyard_suite OBJECT comparison.cpp elementwise_rows.cpp families.cpp placed_call.cpp sampled_calls.cpp suite.cpp
  ${topics})
target_link_libraries(opyard_suite PUBLIC opyard::ops opyard_sampler opyard_samples fmt::fmt opyard_highway
  OpenMP::OpenMP_CXX)
# It takes longer to compile than to run, but for the sources that visit every element.
target_compile_options(opyard_suite PRIVATE -O0)
set_source_files_properties(comparison.cpp elementwise_rows.cpp PROPERTIES COMPILE_OPTIONS -O1)
opyard_unite(opyard_suite)
