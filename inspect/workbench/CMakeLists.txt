add_library(opyard_check SHARED
  answer.cpp
  argument_map.cpp
  check_op.cpp
  choice_rule.cpp
  command_line.cpp
  comparison.cpp
  described_source.cpp
  elements.cpp
  examination.cpp
  example_source.cpp
  find_sources.cpp
  gradient_trial.cpp
  graph_calls.cpp
  guarded_memory.cpp
  guessed_descriptions.cpp
  html_report.cpp
  investigation.cpp
  isolation.cpp
  json_report.cpp
  notes.cpp
  planning.cpp
  refusals.cpp
  runner.cpp
  side_checks.cpp
  stopwatch.cpp
  subject.cpp
  suite_run.cpp
  text_report.cpp
  timing.cpp
  tolerance.cpp
  trials.cpp
  value_ranges.cpp
  value_trial.cpp
  variation.cpp
  ../text_table.cpp
)
add_library(opyard::check ALIAS opyard_check)
opyard_guard_statics(opyard_check)
target_link_libraries(opyard_check PUBLIC opyard::ops
  PRIVATE $<BUILD_INTERFACE:opyard_suite> $<BUILD_INTERFACE:opyard_support>)
# The kernels under test take the time, and the sources that visit every element.
target_compile_options(opyard_check PRIVATE -Og)
set_source_files_properties(comparison.cpp elements.cpp guarded_memory.cpp stopwatch.cpp tolerance.cpp value_ranges.cpp
  PROPERTIES COMPILE_OPTIONS -O3)
opyard_unite(opyard_check)
