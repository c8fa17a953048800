# The web page's three files become string constants. Editing one makes CMake run again.
foreach(part html css js)
  file(READ page.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.${part})
endforeach()
configure_file(page_parts.h.in page_parts.h @ONLY)

# dump_registry and the tests link these directly, since they use more than the public functions.
add_library(opyard_inspect OBJECT
  call_recorder.cpp
  check.cpp
  composite_calls.cpp
  composite_inputs.cpp
  contest.cpp
  coverage.cpp
  coverage_report.cpp
  diff.cpp
  diff_report.cpp
  explain.cpp
  explain_call.cpp
  explain_report.cpp
  explain_steering.cpp
  key_index.cpp
  keys_report.cpp
  list_report.cpp
  page.cpp
  report.cpp
  schema_change.cpp
  schema_report.cpp
  selection.cpp
  snapshot_reader.cpp
  snapshot_writer.cpp
  table_report.cpp
  text_table.cpp
)
target_include_directories(opyard_inspect PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(opyard_inspect PUBLIC opyard_support opyard_sampler)

add_library(opyard_views SHARED)
opyard_guard_statics(opyard_views)
add_library(opyard::views ALIAS opyard_views)
target_link_libraries(opyard_views PUBLIC opyard::core PRIVATE $<BUILD_INTERFACE:opyard_inspect>)

add_subdirectory(samples)
