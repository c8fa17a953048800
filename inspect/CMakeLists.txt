# The web page's three files become string constants. Editing one makes CMake run again.
foreach(part html css js)
  file(READ page.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.${part})
endforeach()
configure_file(page_parts.h.in page_parts.h @ONLY)

# dump_registry and the tests link these directly, since they use more than the public functions.
add_library(opyard_view_objects OBJECT
  check.cpp
  contest.cpp
  coverage.cpp
  diff.cpp
  diff_view.cpp
  explain.cpp
  explain_call.cpp
  explain_view.cpp
  key_index.cpp
  keys_view.cpp
  list_view.cpp
  page.cpp
  schema_change.cpp
  schema_view.cpp
  selection.cpp
  snapshot_reader.cpp
  snapshot_writer.cpp
  table_view.cpp
  text_table.cpp
  view.cpp
)
target_include_directories(opyard_view_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(opyard_view_objects PUBLIC opyard_tool_common)

add_library(opyard_views SHARED)
opyard_guard_statics(opyard_views)
add_library(opyard::views ALIAS opyard_views)
target_link_libraries(opyard_views PUBLIC opyard::core PRIVATE $<BUILD_INTERFACE:opyard_view_objects>)
