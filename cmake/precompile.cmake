# Parsing the standard headers takes a third of a source's time. So the tests, and in a sanitized build the large
# libraries too, share a precompiled copy.

# Without these settings, ccache passes over a source that uses a precompiled header.
function(opyard_cache_precompiled target)
  target_compile_options(${target} PRIVATE -fpch-preprocess)
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros ${CMAKE_CXX_COMPILER_LAUNCHER})
endfunction()

# opyard_precompile(TARGET [HEADER...])
function(opyard_precompile target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/standard_headers.h ${ARGN})
    opyard_cache_precompiled(${target})
  endif()
endfunction()

# opyard_share_precompiled(TARGET SOURCE_TARGET): uses the copy of another target, which has the same options.
function(opyard_share_precompiled target source_target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_precompile_headers(${target} REUSE_FROM ${source_target})
    opyard_cache_precompiled(${target})
  endif()
endfunction()

# A source with options of its own reads the headers as usual.
set(CMAKE_PCH_WARN_INVALID OFF)
