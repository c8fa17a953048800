# <opyard/layers/tracer.h> declares Graph, so it is in that library.
target_sources(opyard_layers PRIVATE
  arithmetic.cpp
  buffers.cpp
  constants.cpp
  expression.cpp
  expression_parser.cpp
  frame.cpp
  graph.cpp
  graph_files.cpp
  graph_hook.cpp
  graph_state.cpp
  input_check.cpp
  json_graph.cpp
  load.cpp
  memory_order.cpp
  memory_uses.cpp
  needed_operators.cpp
  operand_reader.cpp
  print.cpp
  program.cpp
  recorder.cpp
  replayer.cpp
  save.cpp
  schedule.cpp
  trace.cpp
  pt2/archive.cpp
  pt2/builder.cpp
  pt2/conditions.cpp
  pt2/higher_order.cpp
  pt2/literals.cpp
  pt2/nodes.cpp
  pt2/reader.cpp
  pt2/scope.cpp
  pt2/trees.cpp
  pt2/weights.cpp
)
target_link_libraries(opyard_layers PRIVATE $<BUILD_INTERFACE:opyard_archives>)
