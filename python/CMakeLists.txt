# The Python package, in build/python/opyard. pyproject.toml makes a wheel of it and of the installed prefix.

# opyard_ask_python(RESULT INTERPRETER MODULE EXPRESSION)
function(opyard_ask_python result interpreter module expression)
  execute_process(COMMAND ${interpreter} -c "import ${module}; print(${expression})"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${interpreter} cannot import ${module}. scripts/install-requirements makes a Python that can.")
  endif()
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

# pip gives every build a nanobind in a new folder. A copy at a fixed place lets Ninja and ccache reuse their work.
opyard_ask_python(nanobind ${OPYARD_PYTHON} nanobind "nanobind.__path__[0]")
file(GLOB_RECURSE files RELATIVE ${nanobind} ${nanobind}/*.h ${nanobind}/*.cpp)
foreach(file IN LISTS files)
  configure_file(${nanobind}/${file} nanobind-sources/${file} COPYONLY)
endforeach()

# Links, so that an edit needs no build.
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} opyard/*)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/opyard)
foreach(part IN LISTS parts)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${CMAKE_CURRENT_BINARY_DIR}/${part} SYMBOLIC)
endforeach()

# opyard_use_python(TARGET INTERPRETER NAME SUFFIX): makes it the module opyard.NAME. nanobind's own CMake code
# can serve only one interpreter in a build, and PyTorch's is often not the system's.
function(opyard_use_python target interpreter name suffix)
  opyard_ask_python(headers ${interpreter} sysconfig "sysconfig.get_path('include')")
  if(NOT EXISTS ${headers}/Python.h)
    message(FATAL_ERROR "${interpreter} has no Python.h in ${headers}. On Debian, install python3-dev.")
  endif()
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${PROJECT_BINARY_DIR}/python/nanobind-sources/include)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/opyard)
endfunction()

# opyard_add_nanobind_backend(TARGET INTERPRETER): the compiled part of nanobind, which alone depends on the version
# of Python. It has the name that it has on PyPI, from where scripts/wheel takes it for the other versions.
function(opyard_add_nanobind_backend target interpreter)
  set(nanobind ${PROJECT_BINARY_DIR}/python/nanobind-sources)
  add_library(${target} MODULE ${nanobind}/src/nb_combined.cpp ${nanobind}/src/nb_backend.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${nanobind}/ext/robin_map/include)
  target_compile_definitions(${target} PRIVATE NB_BUILD NB_BACKEND_NAME=_nb_backend_v1)
  target_compile_options(${target} PRIVATE -w -fno-strict-aliasing -fno-plt)
  opyard_ask_python(suffix ${interpreter} sysconfig "sysconfig.get_config_var('EXT_SUFFIX')")
  opyard_use_python(${target} ${interpreter} _nb_backend_v1 ${suffix})
endfunction()

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

opyard_add_nanobind_backend(opyard_nanobind ${OPYARD_PYTHON})

# opyard._core, in nanobind's split mode, for the stable ABI of Python 3.11.
set(sources arguments arrays check_op choices graphs interpreter layers library module operators plugins stable_abi stored tensors
  tracer values torch/crossing torch/kernels torch/libtorch torch/trampolines torch/words)
list(TRANSFORM sources REPLACE .+ bindings/\\0.cpp)
add_library(opyard_python MODULE ${sources})
add_dependencies(opyard_python opyard_nanobind)
opyard_use_python(opyard_python ${OPYARD_PYTHON} _core .abi3.so)
target_include_directories(opyard_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(opyard_python PRIVATE OPYARD_VERSION="${PROJECT_VERSION}"
  Py_LIMITED_API=0x030B0000 NB_DOMAIN=opyard NB_BACKEND_MODULE=opyard._nb_backend_v1 NB_BACKEND_PYPI=nanobind_backend)
target_compile_options(opyard_python PRIVATE -fno-plt)
target_link_libraries(opyard_python PRIVATE opyard::ops opyard::views opyard::check absl::inlined_vector fmt::fmt)
# Conda has newer builds of libstdc++, OpenMP and SLEEF, which a later `import torch` needs. This module names
# them itself, and has no RUNPATH, so that the interpreter's RPATH finds those before the system's.
target_link_options(opyard_python PRIVATE LINKER:--disable-new-dtags,--no-as-needed)
target_link_libraries(opyard_python PRIVATE ${OpenMP_CXX_LIBRARIES} ${OPYARD_SLEEF_LIBRARY})

# Python would prefer a module that an older checkout built for its own version.
file(GLOB stale ${CMAKE_CURRENT_BINARY_DIR}/opyard/_core.cpython-*)
if(stale)
  file(REMOVE ${stale})
endif()

# opyard_python_module_for(RESULT INTERPRETER): the target after which that interpreter can import the package.
function(opyard_python_module_for result interpreter)
  opyard_ask_python(suffix ${interpreter} sysconfig "sysconfig.get_config_var('EXT_SUFFIX')")
  get_target_property(own_suffix opyard_nanobind SUFFIX)
  set(${result} opyard_python PARENT_SCOPE)
  if(NOT suffix STREQUAL own_suffix)
    opyard_add_nanobind_backend(opyard_python_peer ${interpreter})
    add_dependencies(opyard_python_peer opyard_python)
    set(${result} opyard_python_peer PARENT_SCOPE)
  endif()
endfunction()

if(SKBUILD)
  set_target_properties(opyard_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS opyard_python opyard_nanobind DESTINATION .)
  # c_api.h includes it, and a user of the wheel has installed nothing else.
  find_package(dlpack REQUIRED)
  get_target_property(dlpack_folders dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
  find_file(OPYARD_DLPACK_HEADER dlpack/dlpack.h HINTS ${dlpack_folders} REQUIRED)
  install(FILES ${OPYARD_DLPACK_HEADER} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dlpack)
endif()
