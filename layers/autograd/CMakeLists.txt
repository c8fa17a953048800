find_package(absl REQUIRED)

target_sources(opyard_ops PRIVATE
  call_node.cpp
  derivative.cpp
  engine.cpp
  grad_mode.cpp
  history.cpp
  node.cpp
  read_watch.cpp
  record.cpp
  result_numbers.cpp
  saved_tensor.cpp
  strided.cpp
  tensor_members.cpp
  formulas/elementwise.cpp
  formulas/indexing.cpp
  formulas/norms.cpp
  formulas/products.cpp
  formulas/reductions.cpp
  formulas/shapes.cpp
)
target_link_libraries(opyard_ops PRIVATE absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
