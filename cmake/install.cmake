# What `cmake --install` and CPack deliver. Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/opyard)
set(pkg_config_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
set(plugin_dir ${opyard_PLUGIN_DIR})
set(generated ${PROJECT_BINARY_DIR}/package)

set(libraries opyard opyard_toolkit)
set(pkg_config_names opyard)
set_target_properties(opyard PROPERTIES EXPORT_NAME core)
set_target_properties(opyard_toolkit PROPERTIES EXPORT_NAME toolkit)
if(TARGET opyard_layers)
  list(APPEND libraries opyard_layers)
  list(APPEND pkg_config_names opyard-layers)
  set_target_properties(opyard_layers PROPERTIES EXPORT_NAME layers)
endif()
if(OPYARD_BUILD_OPS)
  list(APPEND libraries opyard_ops)
  list(APPEND pkg_config_names opyard-ops)
  set_target_properties(opyard_ops PROPERTIES EXPORT_NAME ops)
  set_target_properties(opyard_codegen PROPERTIES EXPORT_NAME codegen)
  install(TARGETS opyard_codegen EXPORT opyard_targets)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/kernels/opyard_ops_generated/include/opyard TYPE INCLUDE)
  install(FILES $<TARGET_PROPERTY:opyard_ops,REFERENCE> TYPE DOC)
endif()
if(OPYARD_BUILD_TOOLS)
  list(APPEND libraries opyard_views opyard_check)
  list(APPEND pkg_config_names opyard-views opyard-check)
  set_target_properties(opyard_check PROPERTIES EXPORT_NAME check)
  set_target_properties(opyard_views PROPERTIES EXPORT_NAME views)
endif()

# The call path is inline in the headers, so a program needs the minor version that it was built with.
set_target_properties(${libraries} PROPERTIES
  INSTALL_RPATH $ORIGIN SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS ${libraries} EXPORT opyard_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/opyard TYPE INCLUDE)
install(DIRECTORY DESTINATION ${plugin_dir})

if(OPYARD_BUILD_TOOLS)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(call_op check_op dump_registry PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS call_op check_op dump_registry)
  install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/opyard_torch_snapshot.py TYPE BIN)
  # Each shell finds these by the tool's name, and they ask the tool for its script.
  foreach(tool call_op check_op dump_registry)
    set(stubs ${generated}/completion)
    file(CONFIGURE OUTPUT ${stubs}/${tool} CONTENT "source <(${tool} --completion bash)\n")
    file(CONFIGURE OUTPUT ${stubs}/_${tool} CONTENT "#compdef ${tool}\nsource <(${tool} --completion zsh)\n_${tool} \"$@\"\n")
    file(CONFIGURE OUTPUT ${stubs}/${tool}.fish CONTENT "${tool} --completion fish | source\n")
    install(FILES ${stubs}/${tool} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install(FILES ${stubs}/_${tool} DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
    install(FILES ${stubs}/${tool}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
  endforeach()
endif()

# A component of its own, which the packages leave out: they would need NVIDIA's libraries.
if(OPYARD_HAS_CUDA)
  set_target_properties(opyard_cuda_runtime PROPERTIES
    EXPORT_NAME cuda INSTALL_RPATH $ORIGIN SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_target_properties(opyard_cuda PROPERTIES INSTALL_RPATH $ORIGIN/..)
  set_target_properties(opyard_cuda_runtime opyard_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS opyard_cuda_runtime EXPORT opyard_cuda_targets COMPONENT cuda)
  install(TARGETS opyard_cuda DESTINATION ${plugin_dir} COMPONENT cuda)
  install(EXPORT opyard_cuda_targets NAMESPACE opyard:: FILE opyard-cuda-targets.cmake DESTINATION ${package_dir}
    COMPONENT cuda)
endif()

install(EXPORT opyard_targets NAMESPACE opyard:: FILE opyard-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/opyard-config.cmake.in ${generated}/opyard-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS plugin_dir NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${generated}/opyard-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/opyard-config.cmake ${generated}/opyard-config-version.cmake
  cmake/opyard_add_plugin.cmake cmake/opyard_generate_operators.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkg_config_to_include ${pkg_config_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name IN LISTS pkg_config_names)
  configure_file(cmake/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
