#include <cmath>
#include <numbers>

#include "inspect/suite/suite.h"

namespace opyard::suite::sequences_topic {
namespace {

using enum ScalarType;

Expected sequence(ScalarType dtype, std::int64_t count, const std::function<double(double)>& term) {
  return tabulated(dtype, {count}, [&](const Shape& i) { return term(static_cast<double>(i[0])); });
}

void check_ranges(Suite& suite, ScalarType dtype, std::int64_t n) {
  const Keywords typed{{"dtype", dtype}};
  suite.check({"arange", {n}, typed}, {sequence(dtype, n, [](double i) { return i; })});
  suite.check({"arange.start", {2, n + 2}, typed}, {sequence(dtype, n, [](double i) { return i + 2; })});
  suite.check({"arange.start_step", {3 * n, 0, -3}, typed},
              {sequence(dtype, n, [=](double i) { return 3 * (static_cast<double>(n) - i); })});
  suite.check({"linspace", {1, 2 * n - 1, n}, typed},
              {sequence(dtype, n, [](double i) { return 2 * i + 1; })});
  suite.check({"logspace", {0, 6, 7, 2.0}, typed},
              {sequence(dtype, 7, [](double i) { return std::exp2(i); })});
  suite.check({"logspace", {0, 4, 5, 3.0}, typed}, {{dtype, {5}, {1, 3, 9, 27, 81}}});
}

void check_windows(Suite& suite, ScalarType dtype, std::int64_t n) {
  const auto check = [&](const char* overload, std::vector<Value> args, double (*height)(double phase)) {
    const auto period = static_cast<double>(args.empty() || args[0].to<bool>() ? n : n - 1);
    args.insert(args.begin(), n);
    suite.check({overload, args, {{"dtype", dtype}}},
                {sequence(dtype, n, [&](double i) { return height(2 * std::numbers::pi * i / period); })},
                {.epsilons = 4, .scale = 1});
  };
  const auto bartlett = [](double phase) { return 1 - std::abs(phase / std::numbers::pi - 1); };
  const auto blackman = [](double phase) { return 0.42 - std::cos(phase) / 2 + 0.08 * std::cos(2 * phase); };
  const auto hamming = [](double phase) { return 0.54 - 0.46 * std::cos(phase); };
  const auto hann = [](double phase) { return (1 - std::cos(phase)) / 2; };
  check("bartlett_window", {}, bartlett);
  check("bartlett_window.periodic", {false}, bartlett);
  check("blackman_window", {}, blackman);
  check("blackman_window.periodic", {false}, blackman);
  check("hann_window", {}, hann);
  check("hann_window.periodic", {false}, hann);
  check("hamming_window", {}, hamming);
  check("hamming_window.periodic", {false}, hamming);
  check("hamming_window.periodic_alpha", {true, 0.6},
        [](double phase) { return 0.6 - 0.46 * std::cos(phase); });
  check("hamming_window.periodic_alpha_beta", {false, 0.5, 0.5}, hann);
}

void check_triangles(Suite& suite, const Shape& matrix, std::int64_t offset) {
  for (const bool lower : {true, false}) {
    Numbers rows;
    Numbers columns;
    for_each_index(matrix, [&](const Shape& i) {
      if (lower ? i[1] - i[0] > offset : i[1] - i[0] < offset) return;
      rows.push_back(static_cast<double>(i[0]));
      columns.push_back(static_cast<double>(i[1]));
    });
    rows.insert(rows.end(), columns.begin(), columns.end());
    suite.check({lower ? "tril_indices" : "triu_indices", {matrix[0], matrix[1], offset}},
                {{Int64, {2, std::ssize(columns)}, rows}});
  }
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    if (dtype != Bool) check_ranges(suite, dtype, 37);
    if (is_floating_point(dtype)) check_windows(suite, dtype, 37);
  }
  check_ranges(suite, Float32, 70001);
  check_windows(suite, Float32, 20001);
  for (const std::int64_t offset : {-9, -1, 0, 2, 9}) check_triangles(suite, {4, 6}, offset);
  check_triangles(suite, {261, 259}, 1);
}

const Topic topic("sequences", cases);

}  // namespace
}  // namespace opyard::suite::sequences_topic
