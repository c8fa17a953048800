# Snapshots as JSON, and every view of one. Tests link it to hold a live registry against its dump.
add_library(opyard_views STATIC
  key_index.cpp
  keys_view.cpp
  list_view.cpp
  schema_view.cpp
  selection.cpp
  snapshot_reader.cpp
  snapshot_writer.cpp
  table_view.cpp
  text_table.cpp
  view.cpp
)
target_link_libraries(opyard_views PUBLIC opyard_tool_common)

add_executable(dump_registry commands.cpp main.cpp)
target_link_libraries(dump_registry PRIVATE opyard_views opyard::ops)
