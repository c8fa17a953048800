find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Replacing files. The generator links it too, and so need not wait for libopyard.
add_library(opyard_saving OBJECT atomic_file.cpp destination.cpp draft.cpp permissions.cpp)
target_include_directories(opyard_saving PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_saving PRIVATE fmt::fmt)

# Files and JSON, for the layers and the tools. libopyard needs neither.
add_library(opyard_files STATIC input_file.cpp json_reader.cpp json_writer.cpp $<TARGET_OBJECTS:opyard_saving>)
target_include_directories(opyard_files PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_files PUBLIC opyard::core fmt::fmt nlohmann_json::nlohmann_json)
