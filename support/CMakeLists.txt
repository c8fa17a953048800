find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Replacing files. The generator links it too, and so need not wait for libopyard.
add_library(opyard_saving OBJECT atomic_file.cpp destination.cpp draft.cpp permissions.cpp)
target_include_directories(opyard_saving PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_saving PRIVATE fmt::fmt)

# Files and their formats, for the layers and the tools. libopyard needs none of it.
add_library(opyard_support STATIC
  input_file.cpp
  json_node.cpp
  json_reader.cpp
  json_writer.cpp
  npy.cpp
  npy_header.cpp
  safetensors.cpp
  $<TARGET_OBJECTS:opyard_saving>
)
target_include_directories(opyard_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_support PUBLIC opyard::core fmt::fmt nlohmann_json::nlohmann_json)

# What only .pt2 and .npz files need.
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
add_library(opyard_archives STATIC json_view.cpp mapped_file.cpp npz.cpp zip_archive.cpp zip_writer.cpp)
target_link_libraries(opyard_archives PUBLIC opyard_support PRIVATE simdjson::simdjson ZLIB::ZLIB)
