find_package(fmt REQUIRED)

if(OPYARD_BUILD_FUZZERS AND NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "OPYARD_BUILD_FUZZERS needs libFuzzer: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

# opyard_add_fuzzer(NAME SOURCE...): NAME.cpp as a libFuzzer program, with the sources under test compiled into
# it for their coverage. Without OPYARD_BUILD_FUZZERS, NAME.cpp is only compiled, so that it cannot go stale.
function(opyard_add_fuzzer name)
  if(OPYARD_BUILD_FUZZERS)
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    add_executable(${name} ${name}.cpp ${ARGN})
    target_compile_options(${name} PRIVATE -O1 -g ${sanitizers})
    target_link_options(${name} PRIVATE ${sanitizers})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  else()
    add_library(${name} OBJECT ${name}.cpp)
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE fmt::fmt)
endfunction()

set(core ${PROJECT_SOURCE_DIR}/core)
file(GLOB schema_sources CONFIGURE_DEPENDS ${core}/schema/*.cpp)
opyard_add_fuzzer(schema_fuzzer ${schema_sources} ${core}/base/error.cpp ${core}/base/suggest.cpp)

set(support ${PROJECT_SOURCE_DIR}/support)
opyard_add_fuzzer(npy_fuzzer ${support}/npy.cpp ${support}/npy_header.cpp)
target_link_libraries(npy_fuzzer PRIVATE opyard::core)

# It takes the operators' schemas from the libraries, and has the code for graphs once more.
set(graph ${PROJECT_SOURCE_DIR}/graph)
file(GLOB graph_sources CONFIGURE_DEPENDS ${graph}/*.cpp ${graph}/pt2/*.cpp)
list(FILTER graph_sources EXCLUDE REGEX "/(constants|frame|graph|graph_hook|graph_state|recorder|replayer|trace)\\.cpp$")
opyard_add_fuzzer(pt2_fuzzer ${graph_sources} ${support}/zip_archive.cpp ${PROJECT_SOURCE_DIR}/layers/tracer/operators.cpp)
find_package(absl REQUIRED)
target_link_libraries(pt2_fuzzer PRIVATE opyard::ops opyard::toolkit opyard_archives absl::flat_hash_map absl::inlined_vector)
