target_sources(opyard PRIVATE
  backends.cpp
  copy.cpp
  device.cpp
  dlpack.cpp
  dtype.cpp
  heap.cpp
  host_copies.cpp
  memory.cpp
  outside_writes.cpp
  pending_copies.cpp
  shape.cpp
  spare_memory.cpp
  streams.cpp
  tensor.cpp
  watch.cpp
)
