target_sources(opyard_ops PRIVATE
  ../interrupt.cpp
  buffers.cpp
  constants.cpp
  data_watch.cpp
  fingerprint.cpp
  graph.cpp
  graph_files.cpp
  ../../support/json_node.cpp
  load.cpp
  memory_map.cpp
  operand_reader.cpp
  operators.cpp
  print.cpp
  program.cpp
  recorder.cpp
  replayer.cpp
  ../../support/safetensors.cpp
  save.cpp
  trace.cpp
)
target_link_libraries(opyard_ops PRIVATE $<BUILD_INTERFACE:opyard_files>)
if(OPYARD_STATIC_DISPATCH)
  target_compile_definitions(opyard_ops PRIVATE OPYARD_CALLS_SKIP_LAYERS)
endif()
