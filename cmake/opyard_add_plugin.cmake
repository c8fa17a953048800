# The child of a fork would wait for ever for a `static` local that another thread was initialising. With this,
# libopyard makes the fork wait for those of the target instead.
function(opyard_guard_statics target)
  target_link_options(${target} PRIVATE
    LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
endfunction()

# opyard_add_plugin(NAME [STATIC] SOURCE...)
#
# Builds libNAME.so for load_plugin, such that unloading really unmaps it. A plugin written in C alone gets
# the headers, and is not linked to libopyard.
#
# With STATIC, NAME is for target_link_libraries instead: its registrations are linked into the program,
# although nothing refers to them and the linker would drop them from an ordinary archive.
function(opyard_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg STATIC "" "")
  set(sources ${arg_UNPARSED_ARGUMENTS})
  set(cpp_sources ${sources})
  list(FILTER cpp_sources EXCLUDE REGEX "\\.[ch]$")
  if(arg_STATIC)
    if(NOT cpp_sources)
      message(FATAL_ERROR "opyard_add_plugin(${name}): a plugin in C cannot be STATIC. Only load_plugin runs it.")
    endif()
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC opyard::toolkit)
    # The same library may not be linked both plainly and whole, so the flags name its file.
    target_link_options(${name} INTERFACE
      "LINKER:--push-state,--whole-archive,$<TARGET_FILE:${name}>,--pop-state")
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    return()
  endif()

  add_library(${name} MODULE ${sources})
  if(cpp_sources)
    # A plugin that uses nothing of the toolkit loads neither it nor OpenMP.
    target_link_libraries(${name} PRIVATE opyard::core -Wl,--push-state,--as-needed opyard::toolkit -Wl,--pop-state)
    opyard_guard_statics(${name})
  else()
    target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:opyard::core,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  set_target_properties(${name} PROPERTIES
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # CMake knows nvcc's flag for C++20 only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 PARENT_SCOPE)
  set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON CUDA_EXTENSIONS OFF)
  # glibc never unmaps a library that has a GNU-unique symbol.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  # Hidden visibility still exports the standard library's templates. A dependency, which stays loaded, could
  # bind to the plugin's copies and so keep it mapped.
  set(script ${CMAKE_CURRENT_BINARY_DIR}/opyard_plugin_symbols.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ local: _Z*; };\n")
  target_link_options(${name} PRIVATE LINKER:--version-script=${script})
endfunction()
