// Exits with 0 if the built-in operators are there, and small calls leave this the only thread.

#include <cstdio>
#include <filesystem>
#include <iterator>

#include <opyard/library.h>

int main() {
  const auto x = opyard::call("aten::ones", {{2, 2}}).to<opyard::Tensor>();
  const auto product = opyard::call("aten::mm", {x, opyard::call("aten::add", {x, x})}).to<opyard::Tensor>();
  const float total = *opyard::call("aten::sum", {product}).to<opyard::Tensor>().data<float>();
  const auto threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  std::printf("total %g, threads %td\n", total, threads);
  return total == 16 && threads == 1 ? 0 : 1;
}
