find_package(fmt REQUIRED)

# Turns the descriptions of operators' inputs into calls. It knows no single operator.
add_library(opyard_sampler STATIC
  arguments.cpp descriptions.cpp draw.cpp evaluation.cpp functions.cpp matrices.cpp recipe.cpp sampler.cpp)
target_include_directories(opyard_sampler PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_sampler PUBLIC opyard::core PRIVATE fmt::fmt)
set_target_properties(opyard_sampler PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Its tensors are small.
target_compile_options(opyard_sampler PRIVATE -Og)
