opyard_add_test(dump_registry_test
  command_line_test.cpp
  sample_snapshot.cpp
  selection_test.cpp
  snapshot_json_test.cpp
  views_test.cpp
)
target_link_libraries(dump_registry_test PRIVATE opyard_views)
target_compile_definitions(dump_registry_test PRIVATE DUMP_REGISTRY="$<TARGET_FILE:dump_registry>")
add_dependencies(dump_registry_test dump_registry)
