find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(opyard_toolkit SHARED
  broadcast.cpp
  check.cpp
  forms.cpp
  headroom.cpp
  loop_plan.cpp
  map_elements.cpp
  overlap.cpp
  parallel.cpp
  placement.cpp
  pool.cpp
  promotion.cpp
  team.cpp
  tensor_spec.cpp
)
add_library(opyard::toolkit ALIAS opyard_toolkit)
target_include_directories(opyard_toolkit PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_toolkit
  PUBLIC opyard::core PRIVATE absl::inlined_vector fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_options(opyard_toolkit PRIVATE -fno-semantic-interposition -fno-plt)
# nodelete: OpenMP's threads outlive any call, and crash if their library is unmapped.
target_link_options(opyard_toolkit PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:--as-needed)
opyard_guard_statics(opyard_toolkit)
