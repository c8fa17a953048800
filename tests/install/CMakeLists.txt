# Each test is a function of install_test.sh. They link against the libraries as a user would, which an
# instrumented build does not allow: the sanitizer presets leave out the label "install".
function(opyard_add_install_test name)
  add_test(NAME "install: ${name}" COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${name})
  string(REPLACE ";" "\\;" libraries "${CMAKE_PREFIX_PATH}")
  set(environment
    SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} LIBDIR=${CMAKE_INSTALL_LIBDIR}
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR}
    PYTHON=${OPYARD_PYTHON} OPYARD_WERROR=${OPYARD_WERROR})
  set_tests_properties("install: ${name}" PROPERTIES
    ENVIRONMENT "${environment};LIBRARIES=${libraries}" LABELS install SKIP_RETURN_CODE 77 TIMEOUT 900 ${ARGN})
endfunction()

opyard_add_install_test(moved_prefix FIXTURES_SETUP prefix)
opyard_add_install_test(examples FIXTURES_REQUIRED prefix)
opyard_add_install_test(bundled_plugin FIXTURES_REQUIRED prefix)
opyard_add_install_test(clang_plugin FIXTURES_REQUIRED prefix)
opyard_add_install_test(find_package FIXTURES_REQUIRED prefix)
opyard_add_install_test(layers_alone FIXTURES_REQUIRED prefix)
opyard_add_install_test(static_c_plugin FIXTURES_REQUIRED prefix)
opyard_add_install_test(pkg_config FIXTURES_REQUIRED prefix)
# The longest test, so it starts first.
opyard_add_install_test(fetch_content COST 100)
opyard_add_install_test(missing_parts)
opyard_add_install_test(archive)
opyard_add_install_test(deb)
if(OPYARD_PYTHON)
  opyard_add_install_test(pip_wheel COST 50)
  opyard_add_install_test(pip_git_url COST 50)
endif()
