// A process that calls `add` once, and prints its own status.

#include <fstream>
#include <iostream>

#include <ATen/ops/add.h>
#include <ATen/ops/ones.h>

int main() {
  const at::Tensor one = at::ones({1});
  if (at::add(one, one).item<float>() != 2) return 1;
  std::cout << std::ifstream("/proc/self/status").rdbuf();
}
