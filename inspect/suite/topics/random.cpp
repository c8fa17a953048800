#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

#include <opyard/ops/random.h>

#include "inspect/suite/suite.h"

namespace opyard::suite::random_topic {
namespace {

using enum ScalarType;

constexpr std::int64_t many = 70001;
constexpr std::int64_t int64_min = std::numeric_limits<std::int64_t>::min();

Numbers drawn(Suite& suite, const Call& call) { return elements(suite.run(call)[0]); }

/// Kolmogorov and Smirnov's test, at a level that about one seed in 100,000 fails. `cdf(x)` is the
/// probability of a number below x, and `slack` allows for rounding.
bool follows(Numbers numbers, const std::function<double(double)>& cdf, double slack = 0) {
  std::ranges::sort(numbers);
  const auto count = static_cast<double>(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double gap = std::abs(cdf(numbers[i]) - static_cast<double>(i) / count);
    if (!(gap < 2.5 / std::sqrt(count) + slack)) return false;
  }
  return true;
}

/// Whether there are this many kinds, each within five deviations of an even share.
template <class Kind>
bool is_even(const std::vector<Kind>& draws, std::size_t kinds) {
  std::map<Kind, double> counts;
  for (const Kind& draw : draws) ++counts[draw];
  const double share = static_cast<double>(draws.size()) / static_cast<double>(kinds);
  return counts.size() == kinds && std::ranges::all_of(counts, [&](const auto& entry) {
           return std::abs(entry.second - share) < 5 * std::sqrt(share);
         });
}

/// Whether the signs of each three neighbours take all eight patterns evenly.
bool has_independent_signs(const Numbers& x) {
  Numbers patterns;
  for (std::size_t i = 0; i + 2 < x.size(); i += 3) {
    patterns.push_back((x[i] < 0 ? 4 : 0) + (x[i + 1] < 0 ? 2 : 0) + (x[i + 2] < 0 ? 1 : 0));
  }
  return is_even(patterns, 8);
}

/// Normal floats come from polynomials, which must follow the functions that they stand for.
void check_box_muller(Suite& suite) {
  const auto from_seed = [&](const char* name) {
    return drawn(suite, {name, {sample({many - 1}, Float32)}, {{"generator", Generator(5)}}});
  };
  const Numbers flat = from_seed("uniform_");
  const Numbers bell = from_seed("normal_");
  bool is_close = true;
  for (std::size_t i = 0; i < flat.size(); i += 2) {
    const double radius = std::sqrt(-2 * std::log(1 - flat[i]));
    const double angle = 2 * std::numbers::pi * flat[i + 1];
    const auto error = static_cast<double>(
        hypotl(bell[i] - radius * std::cos(angle), bell[i + 1] - radius * std::sin(angle)));
    is_close = is_close && error <= 3e-7 * radius;
  }
  suite.expect(is_close, "normal_ is the Box-Muller transform of uniform_");
}

void check_reals(Suite& suite, ScalarType dtype, std::int64_t count) {
  const double slack = element_size(dtype) == 2 ? 0.01 : 0;
  const Numbers flat = drawn(suite, {"uniform_", {sample({count}, dtype), -3.0, 3.0}});
  suite.expect(std::ranges::min(flat) >= -3 && std::ranges::max(flat) < 3, "uniform_ leaves out its end");
  suite.expect(follows(flat, [](double v) { return (v + 3) / 6; }, slack), "uniform_ is uniform");
  suite.expect(has_independent_signs(flat), "uniform_ draws independently");

  Numbers bell = drawn(suite, {"normal_", {sample({count}, dtype), 1.0, 2.0}});
  for (double& v : bell) v = (v - 1) / 2;
  suite.expect(follows(
                   bell, [](double v) { return std::erfc(-v / std::numbers::sqrt2) / 2; }, slack),
               "normal_ is normal");
  suite.expect(has_independent_signs(bell), "normal_ draws independently");
  suite.check({"uniform_", {sample({2, 3}, dtype), 2.0, 2.0}}, {{dtype, {2, 3}, Numbers(6, 2)}});
  suite.check({"normal_", {sample({2, 3}, dtype), 2.0, 0.0}}, {{dtype, {2, 3}, Numbers(6, 2)}});
}

void check_integers(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    const std::int64_t low = dtype == Bool || dtype == UInt8 ? 0 : -3;
    const std::int64_t high = dtype == Bool ? 2 : 4;
    const Numbers x = drawn(suite, {"randint.low", {low, high, Shape{2000}}, {{"dtype", dtype}}});
    suite.expect(std::ranges::min(x) == static_cast<double>(low) && is_even(x, high - low) &&
                     std::ranges::max(x) == static_cast<double>(high - 1),
                 "randint is even over its range");
  }
  const Numbers wide = drawn(suite, {"random_.from", {sample({5000}, Int64), int64_min, Value()}});
  suite.expect(follows(wide, [](double v) { return v * 0x1p-64 + 0.5; }), "random_ covers all of int64");
  const Numbers bytes = drawn(suite, {"random_.from", {sample({2000}, UInt8), 250, Value()}});
  suite.expect(is_even(bytes, 6), "random_ goes up to the largest number of its dtype");
  const Numbers coarse = drawn(suite, {"randint.low", {1001, 1011, Shape{200}}, {{"dtype", BFloat16}}});
  suite.expect(std::ranges::min(coarse) == 1004 && std::ranges::max(coarse) == 1008,
               "rounding carries no integer out of its range");

  std::vector<Numbers> orders(1200);
  for (Numbers& order : orders) order = drawn(suite, {"randperm", {3}});
  suite.expect(is_even(orders, 6), "randperm gives each order evenly");
  Numbers shuffled = drawn(suite, {"randperm", {256}, {{"dtype", UInt8}}});
  Numbers rising(256);
  std::iota(rising.begin(), rising.end(), 0);
  suite.expect(shuffled != rising, "randperm shuffles");
  std::ranges::sort(shuffled);
  suite.expect(shuffled == rising, "randperm gives each number once");
}

void check_reproducibility(Suite& suite) {
  // The published test vector of Philox4x32-10 for a counter and a key of zeros.
  Numbers known;
  for (const std::uint32_t word : {0x6627E8D5U, 0xE169C58DU, 0xBC57AC4CU, 0x9B00DBD8U}) {
    known.push_back((word >> 8) * 0x1p-24);
  }
  manual_seed(0);
  suite.expect(drawn(suite, {"rand", {Shape{4}}}) == known, "rand is Philox");
  suite.expect(drawn(suite, {"rand", {Shape{4}}}) != known, "a second call draws other numbers");

  // A block alone takes no vector. These cross a carry into the counter's second word.
  const auto from_position = [&](std::int64_t offset, std::int64_t count) {
    const Generator source(0xFEDCBA9876543210);
    source.advance((std::int64_t{1} << 32) - 5 + offset);
    return drawn(suite, {"uniform_", {sample({4 * count}, Float32)}, {{"generator", source}}});
  };
  suite.on_every_target([&] {
    Numbers singles;
    for (std::int64_t i = 0; i < 53; ++i) std::ranges::copy(from_position(i, 1), std::back_inserter(singles));
    suite.expect(from_position(0, 53) == singles, "vectors give the same blocks");
  });

  suite.on_every_target([&] { check_box_muller(suite); });

  // One thread draws each piece, and several draw the whole.
  manual_seed(7);
  const Numbers whole = drawn(suite, {"randn", {Shape{80000}}});
  const Generator own(7);
  Numbers pieces;
  const Tensor across = sample({100, 200}, Float32, Arrangement::ColumnMajor);
  for (int i = 0; i < 4; ++i) {
    const Numbers piece = drawn(suite, {"normal_", {across}, {{"generator", own}}});
    pieces.insert(pieces.end(), piece.begin(), piece.end());
  }
  suite.expect(pieces == whole, "a seed gives the same numbers, whatever the threads and strides");
  suite.expect(default_generator().advance(0) == 20000, "a generator of one's own leaves the default alone");

  manual_seed(9);
  suite.expect(drawn(suite, {"randperm", {50}}) ==
                   drawn(suite, {"randperm.generator", {50}, {{"generator", Generator(9)}}}),
               "a seed gives the same permutation");
}

void check_factories(Suite& suite) {
  const Tensor x = sample({2, 3}, Float64);
  const Tensor across = sample({2, 3}, Float64, Arrangement::ColumnMajor);
  const auto check_like = [&](const Call& made, const Call& filled, ScalarType dtype) {
    suite.check(made, {{dtype, {2, 3}}});
    manual_seed(3);
    const Numbers numbers = drawn(suite, made);
    manual_seed(3);
    suite.expect(numbers == drawn(suite, filled), made.overload + " draws as " + filled.overload + " does");
  };
  check_like({"rand", {Shape{2, 3}}}, {"uniform_", {sample({2, 3}, Float32)}}, Float32);
  check_like({"randn", {Shape{2, 3}}, {{"dtype", Float64}}}, {"normal_", {x}}, Float64);
  check_like({"randint", {99, Shape{2, 3}}}, {"random_.from", {x, 0, 99}}, Int64);
  check_like({"rand_like", {across}}, {"uniform_", {x}}, Float64);
  check_like({"randn_like", {across}}, {"normal_", {x}}, Float64);
  check_like({"randint_like", {across, 99}, {{"dtype", Int8}}}, {"random_.from", {x, 0, 99}}, Int8);
  check_like({"randint_like.low_dtype", {across, -5, 99}}, {"random_.from", {x, -5, 99}}, Float64);
  suite.check({"rand", {Shape{}}}, {{Float32, {}}});
  suite.check({"randn", {Shape{2, 0}}}, {{Float32, {2, 0}}});
  suite.check({"randperm", {0}}, {{Int64, {0}}});
}

void check_dropout(Suite& suite) {
  const Tensor x = uniform_tensor({many}, Float32, 1, 2);
  manual_seed(5);
  const std::vector<Tensor> results = suite.run({"native_dropout", {x, 0.75, Value()}});
  const Numbers kept = elements(results[1]);
  Numbers scaled = elements(x);
  for (std::size_t i = 0; i < scaled.size(); ++i) scaled[i] *= 4 * kept[i];
  suite.expect(elements(results[0]) == scaled, "dropout scales what its mask keeps");
  suite.expect(std::abs(std::reduce(kept.begin(), kept.end()) / many - 0.25) < 0.008, "dropout keeps 1 - p");
  manual_seed(5);
  suite.expect(drawn(suite, {"dropout", {x, 0.75, true}}) == scaled, "a seed gives the same mask");

  for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64}) {
    const Tensor y = sample({2, 3}, dtype);
    const Expected zeros{dtype, {2, 3}, Numbers(6, 0)};
    suite.check({"dropout", {y, 0.5, true}}, {{dtype, {2, 3}}});
    suite.check({"dropout", {y, 1.0, true}}, {zeros});
    suite.check({"native_dropout", {y, 1.0, true}}, {zeros, {Bool, {2, 3}, Numbers(6, 0)}});
    suite.check({"native_dropout", {y, 0.0, true}}, {same_as(y), {Bool, {2, 3}, Numbers(6, 1)}});
    suite.check({"native_dropout", {y, 0.5, false}}, {same_as(y), {Bool, {2, 3}, Numbers(6, 1)}});
  }
  const Tensor placed = copy_to(x, suite.device());
  suite.expect(call("aten::dropout", {placed, 0.5, false}).to<Tensor>().is_same(placed),
               "outside training dropout returns its input");
}

void check_refusals(Suite& suite) {
  const Tensor x = sample({3}, Float16);
  suite.refuses({"uniform_", {x, 2.0, 1.0}}, "'from' is 2");
  suite.refuses({"uniform_", {x, -6e4, 6e4}}, "finite in float16");
  suite.refuses({"uniform_", {x, 0.0, std::nan("")}}, "finite in float16");
  suite.refuses({"normal_", {x, 0.0, -1.0}}, "'std'");
  suite.refuses({"rand", {Shape{3}}, {{"dtype", Int64}}}, "but it is int64");
  suite.refuses({"randn_like", {sample({3}, Bool)}}, "but it is bool");
  suite.refuses({"randn", {Shape{-1}}}, "negative");
  suite.refuses({"randint", {0, Shape{3}}}, "holds no number");
  suite.refuses({"randint.low", {0, int64_min, Shape{3}}}, "holds no number");
  suite.refuses({"randint", {257, Shape{3}}, {{"dtype", UInt8}}}, "does not fit uint8");
  suite.refuses({"randint_like", {x, 70000}}, "does not fit float16");
  suite.refuses({"randperm", {-1}}, "'n' is -1");
  suite.refuses({"randperm", {257}, {{"dtype", UInt8}}}, "up to 256");
  suite.refuses({"randperm", {2}, {{"dtype", Bool}}}, "bool");
  suite.refuses({"dropout", {x, 1.5, false}}, "'p'");
  suite.refuses({"native_dropout", {x, -0.5, true}}, "'p'");
  suite.refuses({"dropout", {sample({3}, Int32), 0.5, true}}, "but it is int32");
}

void check_choices(Suite& suite) {
  const auto share = [](const Numbers& numbers, double value) {
    return static_cast<double>(std::ranges::count(numbers, value)) / static_cast<double>(numbers.size());
  };
  manual_seed(2);
  const Numbers coins = drawn(suite, {"bernoulli_.float", {sample({many}, Int8), 0.25}});
  suite.expect(std::abs(share(coins, 1) - 0.25) < 0.008 && std::abs(share(coins, 0) - 0.75) < 0.008,
               "bernoulli_ gives 1 with the probability p");
  suite.check({"bernoulli_.float", {sample({2, 3}, Float32), 1.0}}, {{Float32, {2, 3}, Numbers(6, 1)}});
  suite.refuses({"bernoulli_.float", {sample({2}, Float32), 1.5}}, "'p'");

  const Tensor weights = tensor_of({1, 0, 3}, {3});
  for (const Call& call : {Call{"multinomial", {weights, many, true}},
                           Call{"multinomial", {tensor_of({1, 0, 3}, {many, 3}), 1}}}) {
    const Numbers classes = drawn(suite, call);
    suite.expect(share(classes, 1) == 0 && std::abs(share(classes, 2) - 0.75) < 0.008,
                 "multinomial follows its weights");
  }
  suite.check({"multinomial", {tensor_of({1e-30, 0, 1}, {2, 3}), 2}}, {{Int64, {2, 2}, {2, 0, 2, 0}}});
  // Each row has weights of its own, whose sum may overflow or be subnormal.
  const Tensor rows = tensor_of({0, 1e308, 0, 1e308, 0, 3e-320, 0, 0, 0, 1e-320}, {2, 5}, Float64);
  const Numbers both = drawn(suite, {"multinomial", {rows, many, true}});
  const Numbers huge(both.begin(), both.begin() + many);
  const Numbers tiny(both.begin() + many, both.end());
  suite.expect(
      std::abs(share(huge, 1) - 0.5) < 0.01 && share(huge, 0) + share(huge, 2) + share(huge, 4) == 0 &&
          std::abs(share(tiny, 0) - 0.75) < 0.01 && share(tiny, 1) + share(tiny, 2) + share(tiny, 3) == 0,
      "multinomial follows weights of any size");
  suite.refuses({"multinomial", {weights, 4}}, "'num_samples' is 4");
  suite.refuses({"multinomial", {sample({2}, Int64), 1}}, "floating point");
  for (const double bad : {-1.0, std::nan(""), std::numeric_limits<double>::infinity()})
    suite.refuses_data({"multinomial", {tensor_of({1, bad}, {2}), 1}}, "finite numbers of 0 or more");
  suite.refuses_data({"multinomial", {tensor_of({0}, {2}), 1}}, "one above 0");
}

void cases(Suite& suite) {
  check_choices(suite);
  manual_seed(1);
  check_reals(suite, Float32, many);
  for (const ScalarType dtype : {Float16, BFloat16, Float64}) check_reals(suite, dtype, 10001);
  check_integers(suite);
  check_reproducibility(suite);
  check_factories(suite);
  check_dropout(suite);
  check_refusals(suite);
}

const Topic topic("random", cases);

}  // namespace
}  // namespace opyard::suite::random_topic
