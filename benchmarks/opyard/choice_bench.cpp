// How good saved choices are at shapes that check_op never timed. Of two kernels for the sigmoid of bytes,
// one computes each element, and the other first fills a table.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <random>

#include <opyard/check_op.h>
#include <opyard/detail/format.h>
#include <opyard/kernel.h>
#include <opyard/registry/choice.h>

using namespace opyard;  // NOLINT(google-build-using-namespace)

namespace {

const char* last_kernel = "";

float sigmoid_of(int byte) { return 1 / (1 + std::exp(static_cast<float>(128 - byte) / 16)); }

template <class Function>
Tensor mapped(const char* name, const Tensor& x, const Function& function) {
  last_kernel = name;
  OPYARD_CHECK(x.is_contiguous(), "'x' must be contiguous");
  Tensor y = make_tensor(x.sizes());
  std::transform(x.data<std::uint8_t>(), x.data<std::uint8_t>() + x.numel(), y.data<float>(), function);
  return y;
}

Tensor direct(const Tensor& x) { return mapped("direct", x, sigmoid_of); }

Tensor by_table(const Tensor& x) {
  std::array<float, 256> table{};
  for (int byte = 0; byte < 256; ++byte) table[byte] = sigmoid_of(byte);
  return mapped("table", x, [&](std::uint8_t byte) { return table[byte]; });
}

/// The least of many rounds, in turns.
std::array<double, 2> seconds_of_both(Operator op, const Tensor& x) {
  const auto typed = op.typed<Tensor(const Tensor&)>();
  std::array<double, 2> least{1e9, 1e9};
  for (int round = 0; round < 40; ++round) {
    const UseKernel scope(op, round % 2 == 0 ? "direct" : "table");
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i <= 20000 / (x.numel() + 20); ++i) typed(x);
    least[round % 2] = std::min(
        least[round % 2], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

void print_row(const std::string& name, int rank) {
  Library library("bench");
  library.def(name + "(Tensor x) -> Tensor",
              {.inputs = rank == 1 ? "dtypes uint8; x = [N]" : "dtypes uint8; x = [M, N]"});
  library.impl(name, key("CPU"), direct, {.name = "direct"});
  library.impl(name, key("CPU"), by_table, {.name = "table"});
  const Operator op = find_operator("bench::" + name);
  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("opyard-choices-{}.json", ::getpid());
  const CheckReport report = check_op({.ops = {"bench::" + name}, .time = true});
  report.save(path);
  load_choices(path);
  std::filesystem::remove(path);

  constexpr int count = 500;
  std::mt19937 random(rank);
  std::uniform_real_distribution<double> exponent(0, 16.0 / rank);
  int direct_wins = 0;
  std::array<double, 3> worst{1, 1, 1};  // Of each kernel, and of the choice.
  for (int i = 0; i < count; ++i) {
    std::vector<std::int64_t> shape(rank);
    std::ranges::generate(shape, [&] { return std::llround(std::exp2(exponent(random))); });
    const auto x = call("aten::randint", {256, shape}, {{"dtype", ScalarType::UInt8}}).to<Tensor>();
    const std::array<double, 2> seconds = seconds_of_both(op, x);
    call(op.name(), {x});
    const double chosen = seconds[std::string_view(last_kernel) == "direct" ? 0 : 1];
    const double best = std::ranges::min(seconds);
    direct_wins += seconds[0] == best ? 1 : 0;
    worst = {std::max(worst[0], seconds[0] / best), std::max(worst[1], seconds[1] / best),
             std::max(worst[2], chosen / best)};
  }
  fmt::print("| {} | {} | {} of {} | {:.1f}x | {:.1f}x | {:.3f}x |\n", name, report.choices().size(),
             direct_wins, count, worst[0], worst[1], worst[2]);
}

}  // namespace

int main() try {
  fmt::print("| shapes | timed | direct wins | worst loss: direct | table | saved choice |\n|-|-|-|-|-|-|\n");
  print_row("vectors", 1);
  print_row("matrices", 2);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
