find_package(absl REQUIRED)

add_library(opyard_layers SHARED
  autograd/call_node.cpp
  autograd/derivative.cpp
  autograd/engine.cpp
  autograd/grad_mode.cpp
  autograd/history.cpp
  autograd/node.cpp
  autograd/operators.cpp
  autograd/read_watch.cpp
  autograd/record.cpp
  autograd/result_numbers.cpp
  autograd/saved_tensor.cpp
  autograd/strided.cpp
  autograd/tensor_members.cpp
  autograd/tensor_state.cpp
  choices.cpp
  contracts/aliases.cpp
  contracts/contracts.cpp
  contracts/meta_call.cpp
  contracts/operands.cpp
  contracts/writes.cpp
  interrupt.cpp
  profiler/clock.cpp
  profiler/profile.cpp
  profiler/profiler.cpp
  profiler/recording.cpp
  profiler/thread_log.cpp
  safetensors.cpp
  tracer/data_watch.cpp
  tracer/default_generator.cpp
  tracer/fingerprint.cpp
  tracer/memory_map.cpp
  tracer/operators.cpp
  tracer/tracer.cpp
)
add_library(opyard::layers ALIAS opyard_layers)
target_link_libraries(opyard_layers
  PUBLIC opyard::core
  PRIVATE opyard::toolkit $<BUILD_INTERFACE:opyard_support> absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
target_compile_options(opyard_layers PRIVATE -fno-semantic-interposition -fno-plt)
target_link_options(opyard_layers PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:--as-needed)
opyard_guard_statics(opyard_layers)
