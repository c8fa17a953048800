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
  ../../kernels/derivatives/elementwise.cpp
  ../../kernels/derivatives/indexing.cpp
  ../../kernels/derivatives/norms.cpp
  ../../kernels/derivatives/products.cpp
  ../../kernels/derivatives/reductions.cpp
  ../../kernels/derivatives/shapes.cpp
)
target_link_libraries(opyard_ops PRIVATE absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
