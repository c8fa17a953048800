// A process that calls `add` once, and prints its own status.

#include <fstream>
#include <iostream>

#include <opyard/opyard.h>

int main() {
  const opyard::Tensor one = opyard::ones({1});
  if (opyard::add(one, one).item<float>() != 2) return 1;
  std::cout << std::ifstream("/proc/self/status").rdbuf();
}
