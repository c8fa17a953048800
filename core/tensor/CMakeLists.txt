target_sources(opyard PRIVATE
  backends.cpp
  copy.cpp
  device.cpp
  dlpack.cpp
  dtype.cpp
  heap.cpp
  memory.cpp
  outside_writes.cpp
  shape.cpp
  tensor.cpp
  watch.cpp
)
