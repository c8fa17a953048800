# Most of a small source's time goes to parsing headers and instantiating their templates, so sources are compiled in
# batches. Two sources of one target must then not give the same private name to different things.

# opyard_unite(TARGET...): passes over a target that this build lacks.
function(opyard_unite)
  foreach(target IN LISTS ARGN)
    if(OPYARD_UNITY_BUILD AND TARGET ${target} AND NOT CMAKE_UNITY_BUILD)
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
      # A local may have the name of something private to another source.
      target_compile_options(${target} PRIVATE -Wno-shadow $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)
      # GCC inlines less in a large unit, which would slow the calls.
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=large-unit-insns=1000000>)
    endif()
  endforeach()
endfunction()
