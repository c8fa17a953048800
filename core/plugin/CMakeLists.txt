target_sources(opyard PRIVATE
  c_backend.cpp
  c_calls.cpp
  c_graphs.cpp
  c_host.cpp
  c_library.cpp
  c_loader.cpp
  c_plugin.cpp
  c_status.cpp
  c_values.cpp
)

# The loader's time goes to system calls and the compiler, so it is built for size. As an archive it is linked last:
# where it shares a template with the other sources, their faster copy is kept.
add_library(opyard_loader STATIC
  compile/cache_entry.cpp
  compile/cache_folder.cpp
  compile/command.cpp
  compile/compiled_source.cpp
  compile/inputs.cpp
  compile/machine.cpp
  compile/programs.cpp
  compile/source.cpp
  copy_edits.cpp
  debugger.cpp
  dlopen_failure.cpp
  elf_file.cpp
  footprint.cpp
  host_search.cpp
  hosted_library.cpp
  link_maps.cpp
  loader.cpp
  needed_files.cpp
  open_file.cpp
  plugin_file.cpp
  plugin_names.cpp
  plugin_search.cpp
  plugin_versions.cpp
  private_copy.cpp
  shared_library.cpp
  sibling_libraries.cpp
  source_loader.cpp
)
target_include_directories(opyard_loader PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(opyard_loader PRIVATE fmt::fmt absl::flat_hash_map absl::inlined_vector dlpack::dlpack)
target_compile_options(opyard_loader PRIVATE -fno-semantic-interposition -fno-plt $<$<CONFIG:Release>:-Os>)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(opyard_loader PRIVATE
  OPYARD_VERSION="${PROJECT_VERSION}" OPYARD_LIB_TO_INCLUDE="${lib_to_include}")
opyard_unite(opyard_loader)
target_link_libraries(opyard PRIVATE $<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,opyard_loader>>)

# An installation has its headers in one folder. For the build tree, this list beside the library says where they are.
set(header_folders ${PROJECT_SOURCE_DIR}/include)
if(OPYARD_BUILD_OPS)
  list(APPEND header_folders ${PROJECT_BINARY_DIR}/kernels/opyard_ops_generated/include)
endif()
get_target_property(dlpack_folders dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM dlpack_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(APPEND header_folders ${dlpack_folders})
list(JOIN header_folders "\n" header_folders)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:opyard>/opyard_header_folders.txt CONTENT "${header_folders}\n")
