# <opyard/layers/tracer.h> declares Graph, so it is in that library.
target_sources(opyard_layers PRIVATE
  buffers.cpp
  constants.cpp
  graph.cpp
  graph_files.cpp
  graph_hook.cpp
  load.cpp
  operand_reader.cpp
  print.cpp
  program.cpp
  recorder.cpp
  replayer.cpp
  save.cpp
  trace.cpp
)
