#pragma once

#include "benchmarks/kernels/copies.h"
#include "benchmarks/kernels/elementwise.h"
#include "benchmarks/kernels/forms.h"
#include "benchmarks/kernels/gradients.h"
#include "benchmarks/kernels/indexing.h"
#include "benchmarks/kernels/norms.h"
#include "benchmarks/kernels/pooling.h"
#include "benchmarks/kernels/products.h"
#include "benchmarks/kernels/reductions.h"

namespace bench {

inline int run_kernel_cases(int argc, char** argv) {
  add_elementwise_cases();
  add_copy_cases();
  add_reduction_cases();
  add_norm_cases();
  add_indexing_cases();
  add_pooling_cases();
  add_matrix_cases();
  add_attention_cases();
  add_convolution_cases();
  add_gradient_cases();
  add_form_cases();

  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace bench
