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

# opyard_add_python_module(TARGET INTERPRETER): opyard._core for that interpreter. nanobind's own CMake code
# can serve only one in a build, and PyTorch's is often not the system's.
function(opyard_add_python_module target interpreter)
  find_package(absl REQUIRED)
  find_package(fmt REQUIRED)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  opyard_ask_python(headers ${interpreter} sysconfig "sysconfig.get_path('include')")
  opyard_ask_python(suffix ${interpreter} sysconfig "sysconfig.get_config_var('EXT_SUFFIX')")
  if(NOT EXISTS ${headers}/Python.h)
    message(FATAL_ERROR "${interpreter} has no Python.h in ${headers}. On Debian, install python3-dev.")
  endif()
  set(nanobind ${PROJECT_BINARY_DIR}/python/nanobind-sources)

  add_library(${target}_nanobind OBJECT ${nanobind}/src/nb_combined.cpp)
  target_include_directories(${target}_nanobind SYSTEM
    PUBLIC ${headers} ${nanobind}/include PRIVATE ${nanobind}/ext/robin_map/include)
  target_compile_definitions(${target}_nanobind PRIVATE NB_BUILD NB_COMPACT_ASSERTIONS PUBLIC NB_DOMAIN=opyard)
  target_compile_options(${target}_nanobind PRIVATE -w -fno-strict-aliasing)

  set(sources arguments interpreter layers library module operators tensors tracer values)
  list(TRANSFORM sources REPLACE .+ ${PROJECT_SOURCE_DIR}/python/bindings/\\0.cpp)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE OPYARD_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE -fno-plt)
  target_link_libraries(${target} PRIVATE ${target}_nanobind opyard::ops opyard::views absl::inlined_vector fmt::fmt)
  # Conda has newer builds of libstdc++, OpenMP and SLEEF, which a later `import torch` needs. This module names
  # them itself, and has no RUNPATH, so that the interpreter's RPATH finds those before the system's.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags,--no-as-needed)
  target_link_libraries(${target} PRIVATE ${OpenMP_CXX_LIBRARIES} ${OPYARD_SLEEF_LIBRARY})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME _core SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/opyard)
endfunction()

opyard_add_python_module(opyard_python ${OPYARD_PYTHON})

# opyard_python_module_for(RESULT INTERPRETER): the target whose module that interpreter can import.
function(opyard_python_module_for result interpreter)
  opyard_ask_python(suffix ${interpreter} sysconfig "sysconfig.get_config_var('EXT_SUFFIX')")
  get_target_property(own_suffix opyard_python SUFFIX)
  set(${result} opyard_python PARENT_SCOPE)
  if(NOT suffix STREQUAL own_suffix)
    opyard_add_python_module(opyard_python_peer ${interpreter})
    set(${result} opyard_python_peer PARENT_SCOPE)
  endif()
endfunction()

if(SKBUILD)
  set_target_properties(opyard_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS opyard_python DESTINATION .)
endif()
