find_package(fmt REQUIRED)

# Turns the descriptions of operators' inputs into calls. It knows no single operator.
add_library(opyard_sampler STATIC
  arguments.cpp descriptions.cpp draw.cpp evaluation.cpp functions.cpp guesses.cpp matrices.cpp recipe.cpp sampler.cpp)
target_include_directories(opyard_sampler PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_sampler PUBLIC opyard::core PRIVATE fmt::fmt)
set_target_properties(opyard_sampler PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(opyard_sampler PRIVATE ${PROJECT_BINARY_DIR}/kernels/opyard_ops_generated)
add_dependencies(opyard_sampler opyard_ops_generated)
# Only the drawing of elements takes any time.
target_compile_options(opyard_sampler PRIVATE -Og)
set_source_files_properties(draw.cpp PROPERTIES COMPILE_OPTIONS -O2)
