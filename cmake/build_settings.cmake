# Compiler and output settings for everything that this project builds. None reaches a parent project.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(OPYARD_CCACHE ccache)
set(OPYARD_CCACHE_BASEDIR "" CACHE PATH "ccache makes the paths under this folder relative")
if(OPYARD_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # The setting is in the command, since a preset's environment does not reach pip's build or a plain `cmake --build`.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${OPYARD_CCACHE})
  if(OPYARD_CCACHE_BASEDIR)
    # Where no locale is set, Python sets LC_CTYPE for pip's build, and ccache would then find nothing.
    list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env -u LC_CTYPE CCACHE_BASEDIR=${OPYARD_CCACHE_BASEDIR})
  endif()
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Option structs are filled with designated initialisers that leave most fields at their defaults.
set(host_options -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  # It takes a loop over part of a span for one over a temporary's own elements.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()
# Dumps and errors show where a kernel was registered, and need not say where the checkout was.
list(APPEND host_options -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(OPYARD_WERROR)
  list(APPEND host_options -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_options}>")
if(OPYARD_SANITIZE)
  add_compile_options(-fsanitize=${OPYARD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Checks that are calls compile faster, and so do vector loops for this machine alone.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
  add_link_options(-fsanitize=${OPYARD_SANITIZE})
endif()
