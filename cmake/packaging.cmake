# `cpack` makes an archive, and a .deb where Debian's tools are there to work out its dependencies.
set(CPACK_GENERATOR TGZ)
find_program(OPYARD_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(OPYARD_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The opyard authors")
set(CPACK_PACKAGE_DESCRIPTION "Libraries, headers and command-line tools, with CMake and pkg-config files.")
set(CPACK_PACKAGE_FILE_NAME opyard-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} opyard Unspecified /)  # All but the component `cuda`.
# git archive makes a better source package: it leaves out the build folders.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded at first use, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-openmp | liblapack.so.3")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdlpack-dev)  # The C ABI's header includes it.

include(CPack)
