#pragma once

#include <functional>
#include <string>
#include <vector>

#include <opyard/tensor/tensor.h>

/// A call that is large enough for threads, and gives the same dense CPU tensor each time.
struct Workload {
  std::string name;
  std::function<opyard::Tensor()> run;
};

/// Those that may run oneDNN's code: the quantized products.
std::vector<Workload> onednn_workloads();

/// Those, and some of every other family of CPU kernels, the bundled plugins' too.
std::vector<Workload> all_workloads();
