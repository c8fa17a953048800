# What every command-line tool needs: input, output, JSON, and exit statuses.
add_library(opyard_tool_common STATIC input.cpp json_reader.cpp json_writer.cpp output.cpp program.cpp)
target_include_directories(opyard_tool_common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(opyard_tool_common PUBLIC OPYARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(opyard_tool_common PUBLIC opyard::core CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
