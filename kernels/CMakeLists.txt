find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(OPYARD_SLEEF_LIBRARY sleef REQUIRED)
# Only its C++ template is used, so there is nothing to link.
find_path(OPYARD_KISSFFT_INCLUDE_DIR kissfft.hh PATH_SUFFIXES kissfft REQUIRED)

# Highway, without the instruction sets that are not worth compiling every loop again for. A CPU with SSSE3 but no SSE4
# is rare. The bits below HWY_AVX3 are its successors (AVX3_DL, AVX3_ZEN4, AVX3_SPR, AVX10_2), which add nothing that
# the loops use, so their CPUs run AVX3. With AVX3_DL, Highway 1.0.3 also truncates 32-bit lanes to the wrong bytes.
add_library(opyard_highway INTERFACE)
target_link_libraries(opyard_highway INTERFACE hwy::hwy)
target_compile_definitions(opyard_highway INTERFACE
  "OPYARD_SKIPPED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))" HWY_DISABLED_TARGETS=OPYARD_SKIPPED_TARGETS)

# The linker can then tell what each operator needs, and drop the rest.
add_compile_options(-ffunction-sections -fdata-sections)

# Every source in these folders is built, so a new family edits no list.
file(GLOB plans CONFIGURE_DEPENDS plans/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp composite/*.cpp cpu/*.cpp derivatives/*.cpp)

# opyard_keep_chosen(LIST): with OPYARD_KERNEL_FILES, drops the sources that it does not name.
function(opyard_keep_chosen list)
  if(OPYARD_KERNEL_FILES)
    list(JOIN OPYARD_KERNEL_FILES | names)
    list(FILTER ${list} INCLUDE REGEX "/(${names})\\.cpp$")
    set(${list} ${${list}} PARENT_SCOPE)
  endif()
endfunction()
opyard_keep_chosen(plans)
opyard_keep_chosen(sources)
# Its hook would keep the packed kernels in a selective build. It is in no batch, so leaving it out changes none.
set_source_files_properties(cpu/packed_products.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(OPYARD_OPERATORS)
  list(FILTER sources EXCLUDE REGEX "/packed_products\\.cpp$")
endif()

# What every backend shares.
add_library(opyard_plans OBJECT ${plans})
target_include_directories(opyard_plans PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_plans PUBLIC opyard::toolkit fmt::fmt)
target_compile_options(opyard_plans PRIVATE -fno-plt)

# The kernels, formulas and registrations. A selective build and static dispatch use the same objects.
add_library(opyard_kernel_objects OBJECT ${sources})
target_link_libraries(opyard_kernel_objects
  PUBLIC opyard::layers opyard_plans
  PRIVATE opyard_highway OpenMP::OpenMP_CXX ${OPYARD_SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
# A source that includes itself or the functors again, with macros of its own, is a translation unit of its own.
foreach(source IN LISTS sources)
  file(STRINGS ${source} repeated REGEX "^#include .*(foreach_target\\.h|functor(s|_loops)\\.inc)")
  if(repeated)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
if(OPYARD_SANITIZE)
  # A sanitized build has one instruction set, which should be the one that a release build would choose.
  target_compile_options(opyard_kernel_objects PRIVATE -march=native)
endif()
# With no fused multiply-add, arithmetic gives the same bits on every CPU.
target_compile_options(opyard_kernel_objects PRIVATE -ffp-contract=off -fno-semantic-interposition -fno-plt)
set_source_files_properties(cpu/fft_loops.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${OPYARD_KISSFFT_INCLUDE_DIR}")
set_source_files_properties(api/members.cpp PROPERTIES COMPILE_OPTIONS -UOPYARD_NO_METHODS)  # It defines some.

add_library(opyard_ops SHARED)
add_library(opyard::ops ALIAS opyard_ops)
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml)
set(static_dispatch "")
set(static_option "")
if(OPYARD_STATIC_DISPATCH)
  set(static_dispatch STATIC_DISPATCH)
  set(static_option --static-dispatch)
endif()
# To find what the listed operators call takes every kernel. With only some, the list is all that is registered.
set(only "")
if(OPYARD_KERNEL_FILES)
  set(only ONLY ${OPYARD_OPERATORS})
  target_link_options(opyard_ops PRIVATE LINKER:--no-undefined)
endif()
opyard_generate_operators(opyard_ops NAMESPACE aten SCHEMAS ${schemas} SEPARATE_CUDA ${static_dispatch} ${only})

# Of the generated sources, only those with the functions stay out of the shared objects.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/opyard_ops_generated)
get_target_property(registrations opyard_ops SOURCES)
opyard_function_sources(functions ${generated} ${schemas})
list(REMOVE_ITEM registrations ${functions})
opyard_keep_chosen(registrations)
target_sources(opyard_kernel_objects PRIVATE ${registrations})
target_include_directories(opyard_kernel_objects PUBLIC ${generated}/include)
add_dependencies(opyard_kernel_objects opyard_ops_generated)
if(OPYARD_OPERATORS AND NOT OPYARD_KERNEL_FILES)
  opyard_select_operators(generated OBJECTS opyard_kernel_objects opyard_plans SCHEMAS ${schemas} OPTIONS ${static_option})
endif()
if(OPYARD_STATIC_DISPATCH)
  opyard_function_sources(functions ${generated} ${schemas})
else()
  # Only the registrations depend on a selection, so ccache may have the rest from another build.
  list(POP_FRONT functions)
  list(PREPEND functions ${generated}/aten.functions.cpp)
endif()
set_source_files_properties(${generated}/aten.functions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(opyard_ops PROPERTIES SOURCES "${functions}" REFERENCE ${generated}/reference.md)

target_link_libraries(opyard_ops
  PUBLIC opyard::layers opyard::toolkit PRIVATE $<BUILD_INTERFACE:opyard_kernel_objects> $<BUILD_INTERFACE:opyard_plans>)
target_compile_options(opyard_ops PRIVATE -fno-semantic-interposition -fno-plt)
# nodelete: OpenMP's threads outlive any call, and crash if their library is unmapped.
target_link_options(opyard_ops PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:--gc-sections)
opyard_guard_statics(opyard_ops)
# These are plain loops, which GCC vectorises only when asked.
set_source_files_properties(
  cpu/attention.cpp
  cpu/convolution_unfolded.cpp
  cpu/filters.cpp
  cpu/grid_sampling.cpp
  cpu/image_blocks.cpp
  cpu/image_maps.cpp
  cpu/indexing_masks.cpp
  cpu/patch.cpp
  cpu/pooling_loops.cpp
  cpu/random.cpp
  cpu/reductions.cpp
  cpu/resampling.cpp
  cpu/selection.cpp
  cpu/unfolding.cpp
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
set_source_files_properties(cpu/complex_loops.cpp cpu/philox_loops.cpp
  PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno;-fno-trapping-math")

# A program that calls operators only by name uses no symbol of this library, and --as-needed would drop it.
target_link_options(opyard_ops INTERFACE LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:opyard::ops>,--pop-state)
