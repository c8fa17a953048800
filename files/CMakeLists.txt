find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Files and JSON, for the layers and the tools. libopyard needs neither.
add_library(opyard_files STATIC atomic_file.cpp input_file.cpp json_reader.cpp json_writer.cpp)
target_include_directories(opyard_files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_files PUBLIC opyard::core fmt::fmt nlohmann_json::nlohmann_json)
