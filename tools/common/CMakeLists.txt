# What every command-line tool needs: lines of input, output, and exit statuses.
add_library(opyard_tool_common STATIC input.cpp output.cpp program.cpp)
target_compile_definitions(opyard_tool_common PUBLIC OPYARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(opyard_tool_common PUBLIC opyard_support CLI11::CLI11)
