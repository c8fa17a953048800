add_executable(dump_registry commands.cpp example_call.cpp help.cpp main.cpp)
target_link_libraries(dump_registry PRIVATE opyard_inspect opyard_calls opyard::ops)

configure_file(${PROJECT_SOURCE_DIR}/python/opyard/torch/snapshot.py
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/opyard_torch_snapshot.py COPYONLY)
