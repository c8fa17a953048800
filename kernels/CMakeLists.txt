find_package(dnnl 2 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(OPYARD_SLEEF_LIBRARY sleef REQUIRED)

# Highway, without two of its instruction sets. A CPU with SSSE3 but no SSE4 is too rare to compile every loop again
# for. -march=native selects AVX3_DL on a CPU with AVX-512 and AVX-VNNI, and there Highway 1.0.3 fails to compile
# a choice at run time, and truncates 32-bit lanes to the wrong bytes.
add_library(opyard_highway INTERFACE)
target_link_libraries(opyard_highway INTERFACE hwy::hwy)
target_compile_definitions(opyard_highway INTERFACE
  "OPYARD_SKIPPED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)" HWY_DISABLED_TARGETS=OPYARD_SKIPPED_TARGETS)

# What every backend shares: shape and dtype rules, and the loop planner.
add_library(opyard_kernel_rules OBJECT
  plans/attention.cpp
  plans/convolution.cpp
  plans/elementwise.cpp
  plans/factory.cpp
  plans/gradients.cpp
  plans/image_maps.cpp
  plans/images.cpp
  plans/indexing.cpp
  plans/linear_algebra.cpp
  plans/loop_plan.cpp
  plans/norms.cpp
  plans/overlap.cpp
  plans/pooling.cpp
  plans/promotion.cpp
  plans/random.cpp
  plans/reductions.cpp
  plans/refuse.cpp
  plans/resampling.cpp
  plans/scans_and_sorts.cpp
  plans/selection.cpp
  plans/sequences.cpp
  plans/shapes.cpp
  plans/softmax.cpp
  plans/strides.cpp
)
target_include_directories(opyard_kernel_rules PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opyard_kernel_rules PUBLIC opyard::core fmt::fmt)
target_compile_options(opyard_kernel_rules PRIVATE -fno-plt)

add_library(opyard_ops SHARED
  api/literal.cpp
  api/members.cpp
  api/random.cpp
  composite/activation_gradients.cpp
  composite/attention.cpp
  composite/convolution.cpp
  composite/convolution_backward.cpp
  composite/copies.cpp
  composite/derived_forms.cpp
  composite/dimensions.cpp
  composite/factories.cpp
  composite/image_gradients.cpp
  composite/indexing.cpp
  composite/indexing_gradients.cpp
  composite/joins.cpp
  composite/linear_algebra.cpp
  composite/losses.cpp
  composite/norm_gradients.cpp
  composite/norms.cpp
  composite/pooling.cpp
  composite/random.cpp
  composite/reductions.cpp
  composite/resampling.cpp
  composite/sequences.cpp
  composite/shorthands.cpp
  composite/slicing.cpp
  composite/softmax.cpp
  composite/transformer.cpp
  composite/views.cpp
  cpu/arithmetic_loops.cpp
  cpu/attention.cpp
  cpu/attention_loops.cpp
  cpu/channel_norms.cpp
  cpu/convolution.cpp
  cpu/convolution_backward.cpp
  cpu/convolution_onednn.cpp
  cpu/convolution_unfolded.cpp
  cpu/convolution_winograd.cpp
  cpu/copies.cpp
  cpu/cumsum.cpp
  cpu/elementwise.cpp
  cpu/gemm.cpp
  cpu/gemm_loops.cpp
  cpu/half_loops.cpp
  cpu/headroom.cpp
  cpu/image_gradients.cpp
  cpu/indexing.cpp
  cpu/layer_norm.cpp
  cpu/logic_loops.cpp
  cpu/map.cpp
  cpu/mm.cpp
  cpu/norm_gradient_loops.cpp
  cpu/norm_gradients.cpp
  cpu/norm_loops.cpp
  cpu/offer.cpp
  cpu/parallel.cpp
  cpu/patch.cpp
  cpu/pooling.cpp
  cpu/pooling_loops.cpp
  cpu/random.cpp
  cpu/reduce.cpp
  cpu/reduction_loops.cpp
  cpu/resampling.cpp
  cpu/selection.cpp
  cpu/softmax.cpp
  cpu/softmax_loops.cpp
  cpu/sort.cpp
  cpu/staging.cpp
  cpu/team.cpp
  cpu/unary_loops.cpp
  cpu/unfolding.cpp
  cpu/winograd_loops.cpp
)
add_library(opyard::ops ALIAS opyard_ops)
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml)
set(generator_options "")
if(OPYARD_OPERATORS)
  list(APPEND generator_options ONLY ${OPYARD_OPERATORS})
  target_compile_options(opyard_kernel_rules PRIVATE -ffunction-sections -fdata-sections)
endif()
if(OPYARD_STATIC_DISPATCH)
  list(APPEND generator_options STATIC_DISPATCH)
endif()
set_source_files_properties(cpu/offer.cpp
  PROPERTIES COMPILE_DEFINITIONS OPYARD_STATIC_DISPATCH=$<BOOL:${OPYARD_STATIC_DISPATCH}>)
opyard_generate_operators(opyard_ops NAMESPACE aten SCHEMAS ${schemas} APART CUDA ${generator_options})
target_link_libraries(opyard_ops
  PUBLIC opyard::core
  PRIVATE $<BUILD_INTERFACE:opyard_kernel_rules> $<BUILD_INTERFACE:opyard_highway> DNNL::dnnl OpenMP::OpenMP_CXX
          ${OPYARD_SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
if(OPYARD_SANITIZE)
  # A sanitized build has one instruction set, which should be the one that a release build would choose.
  target_compile_options(opyard_ops PRIVATE -march=native)
endif()
# With no fused multiply-add, arithmetic gives the same bits on every CPU.
target_compile_options(opyard_ops PRIVATE -ffp-contract=off -fno-semantic-interposition -fno-plt)
# nodelete: OpenMP's threads outlive any call, and crash if their library is unmapped.
target_link_options(opyard_ops PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
opyard_guard_statics(opyard_ops)
# These are plain loops, which GCC vectorises only when asked.
set_source_files_properties(
  cpu/attention.cpp
  cpu/convolution_unfolded.cpp
  cpu/cumsum.cpp
  cpu/image_gradients.cpp
  cpu/indexing.cpp
  cpu/patch.cpp
  cpu/pooling_loops.cpp
  cpu/reduce.cpp
  cpu/resampling.cpp
  cpu/selection.cpp
  cpu/unfolding.cpp
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

# A program that calls operators only by name uses no symbol of this library, and --as-needed would drop it.
target_link_options(opyard_ops INTERFACE LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:opyard::ops>,--pop-state)
