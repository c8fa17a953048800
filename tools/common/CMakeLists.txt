# What every command-line tool needs: lines of input, output, exit statuses, shell completion and --watch.
add_library(opyard_tool_common STATIC completion.cpp input.cpp output.cpp program.cpp watch.cpp)
target_compile_definitions(opyard_tool_common PUBLIC OPYARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(opyard_tool_common PUBLIC opyard_support CLI11::CLI11)
