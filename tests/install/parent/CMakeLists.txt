# A user's project that builds opyard inside itself, and minds what that does to its own settings.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)

function(read_settings result)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(link_options LINK_OPTIONS)
  set(settings "${options} ${link_options}")
  foreach(name IN ITEMS BUILD_TYPE CXX_FLAGS CXX_STANDARD CXX_VISIBILITY_PRESET CXX_COMPILER_LAUNCHER
      LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY INSTALL_RPATH POSITION_INDEPENDENT_CODE)
    string(APPEND settings " ${name}=${CMAKE_${name}}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

enable_testing()
read_settings(before)

include(FetchContent)
FetchContent_Declare(opyard GIT_REPOSITORY ${OPYARD_URL} GIT_TAG main)
FetchContent_MakeAvailable(opyard)

read_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "opyard changed its parent's settings from\n${before}\nto\n${after}")
endif()

add_executable(schema_of ../host/schema_of.cpp)
target_link_libraries(schema_of PRIVATE opyard::core)
opyard_add_plugin(twice ../host/twice.cpp)
if(NOT opyard_PLUGIN_DIR)
  message(FATAL_ERROR "opyard did not say where plugins are installed")
endif()
