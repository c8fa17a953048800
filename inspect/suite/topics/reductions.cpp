#include <omp.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "inspect/suite/suite.h"

namespace opyard::suite::reductions_topic {
namespace {

using enum ScalarType;
using Reference = double (*)(const Numbers& terms);

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

double sum_of(const Numbers& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); }
double mean_of(const Numbers& terms) { return sum_of(terms) / static_cast<double>(terms.size()); }
double product_of(const Numbers& terms) {
  return std::accumulate(terms.begin(), terms.end(), 1.0, std::multiplies());
}
double variance_of(const Numbers& terms) {
  const double mean = mean_of(terms);
  double squares = 0;
  for (const double term : terms) squares += (term - mean) * (term - mean);
  return terms.empty() ? nan : squares / static_cast<double>(terms.size() - 1);
}
double any_of(const Numbers& terms) { return std::ranges::count(terms, 0) < std::ssize(terms) ? 1 : 0; }
double all_of(const Numbers& terms) { return std::ranges::count(terms, 0) == 0 ? 1 : 0; }

template <int sign>
double place_of(const Numbers& terms) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < terms.size() && !std::isnan(terms[best]); ++i) {
    if (!(sign * terms[i] <= sign * terms[best])) best = i;
  }
  return static_cast<double>(best);
}
template <int sign>
double extreme_of(const Numbers& terms) {
  return terms[static_cast<std::size_t>(place_of<sign>(terms))];
}

/// The terms of each result of reducing `input` along `dims`.
struct Groups {
  Groups(const Tensor& input, const Shape& dims) : shape(shape_of(input)) {
    for (const std::int64_t dim : dims) shape[dim] = 1;
    terms.resize(count_of(shape));
    if (input.numel() == 0) return;
    // Broadcasting the results' own indices tells which of them each term belongs to.
    Numbers indices(terms.size());
    std::iota(indices.begin(), indices.end(), 0);
    const Numbers owners = elements(tensor_of(indices, shape, Int64), input.sizes());
    const Numbers all = elements(input);
    for (std::size_t i = 0; i < all.size(); ++i) terms[static_cast<std::size_t>(owners[i])].push_back(all[i]);
  }

  Expected each(ScalarType dtype, Reference reference) const {
    Expected expected{dtype, shape};
    for (const Numbers& group : terms) expected.numbers.push_back(reference(group));
    return expected;
  }

  Shape shape;
  std::vector<Numbers> terms;
};

ScalarType summed(ScalarType dtype) { return is_floating_point(dtype) ? dtype : Int64; }
ScalarType truth(ScalarType dtype) { return dtype == UInt8 ? UInt8 : Bool; }

Expected scalar(ScalarType dtype, double number) { return {dtype, {}, {number}}; }

void check_along(Suite& suite, const Tensor& x, const Shape& dims) {
  const Groups groups(x, dims);
  const ScalarType dtype = x.dtype();
  const Keywords keepdim{{"keepdim", true}};
  const auto check = [&](const char* op, ScalarType result, Reference reference, double epsilons = 0) {
    suite.check({op, {x, dims}, keepdim}, {groups.each(result, reference)}, {.epsilons = epsilons});
  };
  check("sum.dim_IntList", summed(dtype), sum_of);
  check("any.dims", truth(dtype), any_of);
  check("all.dims", truth(dtype), all_of);
  if (is_floating_point(dtype)) {
    check("mean.dim", dtype, mean_of, 1);
    // A backend need not have float64 to sum the squares of float32 in.
    const double of_narrower = dtype == Float32 && !suite.device().is_cpu() ? 3 : 1;
    check("var.correction", dtype, variance_of, dtype == Float64 ? 100 : of_narrower);
  }
  if (groups.terms.empty() || x.numel() > 0) {
    check("amax", dtype, extreme_of<1>);
    check("amin", dtype, extreme_of<-1>);
    if (dims.size() > 1) return;
    suite.check({"max.dim", {x, dims[0], true}},
                {groups.each(dtype, extreme_of<1>), groups.each(Int64, place_of<1>)});
    suite.check({"min.dim", {x, dims[0], true}},
                {groups.each(dtype, extreme_of<-1>), groups.each(Int64, place_of<-1>)});
  }
}

void check_products(Suite& suite, ScalarType dtype) {
  // Few factors are other than 1, so every product is exact.
  Numbers factors(29, 1);
  factors[3] = dtype == Bool ? 0 : 2;
  factors[17] = dtype == UInt8 ? 1 : -1;
  const Tensor x = tensor_of(factors, {5, 37}, dtype);
  suite.check({"prod", {x}}, {scalar(summed(dtype), product_of(elements(x)))});
  for (const std::int64_t dim : {0, 1}) {
    suite.check({"prod.dim_int", {x, dim, true}}, {Groups(x, {dim}).each(summed(dtype), product_of)});
  }
}

void check_vector_tails(Suite& suite) {
  for (const ScalarType dtype : {UInt8, Int32, Int64, Float32, Float64}) {
    for (const std::int64_t dim : {0, 1}) check_along(suite, sample({3, 67}, dtype), {dim});
    check_products(suite, dtype);
  }
  Numbers numbers(41, 1);
  numbers[5] = inf;
  numbers[22] = -inf;
  numbers[30] = numbers[31] = nan;
  for (const std::int64_t dim : {0, 1}) check_along(suite, tensor_of(numbers, {11, 18}), {dim});
}

void check_every_set_of_dims(Suite& suite, const Tensor& x) {
  for (unsigned mask = 1; mask < 1U << x.dim(); ++mask) {
    Shape dims;
    for (std::int64_t dim = 0; dim < x.dim(); ++dim) {
      if (((mask >> dim) & 1U) != 0) dims.push_back(dim);
    }
    check_along(suite, x, dims);
  }
}

/// One statistic of each kind, and only as given, since these inputs are large.
void check_large(Suite& suite, const Tensor& x, const Shape& dims) {
  const Groups groups(x, dims);
  const ScalarType dtype = x.dtype();
  const auto check = [&](const Call& call, const Expected& expected, double tolerance = 0) {
    const Numbers got = elements(suite.run(call)[0]);
    const auto is_near = [=](double a, double b) { return std::abs(a - b) <= tolerance * std::abs(b); };
    suite.expect(std::ranges::equal(got, expected.numbers, is_near),
                 call.overload + " of " + to_string(x.sizes()) + " along " + to_string(IntList(dims)));
  };
  check({"sum.dim_IntList", {x, dims}}, groups.each(summed(dtype), sum_of));
  if (is_floating_point(dtype))
    check({"var.correction", {x, dims}}, groups.each(dtype, variance_of),
          suite.device().is_cpu() ? 2e-7 : 1e-6);
  if (dims.size() == 1) check({"argmax", {x, dims[0]}}, groups.each(Int64, place_of<1>));
}

void check_whole(Suite& suite, const Tensor& x) {
  const Numbers terms = elements(x);
  const ScalarType dtype = x.dtype();
  suite.check({"sum", {x}}, {scalar(summed(dtype), sum_of(terms))});
  suite.check({"mean", {x}, {{"dtype", Float64}}}, {scalar(Float64, mean_of(terms))}, {.epsilons = 1});
  suite.check({"any", {x}}, {scalar(truth(dtype), any_of(terms))});
  suite.check({"all", {x}}, {scalar(truth(dtype), all_of(terms))});
  if (terms.empty()) return;
  suite.check({"max", {x}}, {scalar(dtype, extreme_of<1>(terms))});
  suite.check({"min", {x}}, {scalar(dtype, extreme_of<-1>(terms))});
  if (dtype == Bool) return;
  suite.check({"argmax", {x}}, {scalar(Int64, place_of<1>(terms))});
  suite.check({"argmin", {x}}, {scalar(Int64, place_of<-1>(terms))});
}

void check_accuracy(Suite& suite) {
  const auto check = [&](const Call& call, double wanted, double tolerance) {
    const double got = elements(suite.run(call)[0])[0];
    suite.expect(std::abs(got - wanted) <= tolerance * wanted, call.overload + " stays accurate");
  };
  // Adding these one after another would be wrong by 1 part in 100.
  const Tensor tenths = tensor_of({0.1}, {62501, 16});
  check({"sum", {tenths}}, 0.1F * 62501.0 * 16, 5e-6);
  check({"mean.dim", {tenths, Shape{0}}}, 0.1F, 5e-6);
  check({"var.correction", {tenths}}, 0, 0);
  check({"sum", {tensor_of({1}, {8192}, BFloat16)}}, 8192, 0);
  check({"var.correction", {tensor_of({1e9, 1e9 + 1}, {70000}, Float64)}, {{"correction", 0}}}, 0.25, 1e-12);

  const Tensor x = uniform_tensor({600, 250}, Float32, -1, 1);
  const auto sums_with = [&](int threads) {
    omp_set_num_threads(threads);
    std::vector<Numbers> sums;
    for (const Shape& dims : {Shape{}, Shape{0}, Shape{1}}) {
      sums.push_back(elements(suite.run({"sum.dim_IntList", {x, dims}})[0]));
    }
    return sums;
  };
  const int usual = omp_get_max_threads();
  suite.expect(sums_with(1) == sums_with(3), "a sum does not depend on the number of threads");
  omp_set_num_threads(usual);
}

void check_arguments(Suite& suite) {
  const auto sum_as = [&](const Numbers& terms, ScalarType dtype, double total) {
    suite.check({"sum", {tensor_of(terms, {std::ssize(terms)})}, {{"dtype", dtype}}}, {scalar(dtype, total)});
  };
  sum_as({0.5, 0.7, -1.9}, Int32, -1);
  sum_as({0.5, -0.5}, Bool, 1);
  sum_as({1000.3, -1000}, Float16, 0.5);
  sum_as({100, 100, 100}, Int8, 44);
  suite.check({"mean", {tensor_of({1000.25, -1000}, {2})}, {{"dtype", Float16}}}, {scalar(Float16, 0.125)});

  const Tensor x = tensor_of({0, 2, 4, 0, 0, 0}, {2, 3});
  suite.check({"sum.dim_IntList", {x, Shape{-1}}}, {{Float32, {2}, {6, 0}}});
  suite.check({"sum.dim_IntList", {x, Shape{}, true}}, {{Float32, {1, 1}, {6}}});
  suite.check({"sum.dim_IntList", {tensor_of({7}, {}), Shape{-1}, true}}, {scalar(Float32, 7)});
  suite.check({"prod", {sample({0}, Float32)}}, {scalar(Float32, 1)});
  suite.check({"any.dims", {x, Shape{}}}, {{Bool, {2, 3}, {0, 1, 1, 0, 0, 0}}});
  suite.check({"any.dim", {x, 1}}, {{Bool, {2}, {1, 0}}});
  suite.check({"all.dim", {tensor_of({1, 2, 0, 3}, {2, 2}), 0}}, {{Bool, {2}, {0, 1}}});
  suite.check({"argmin", {x, -2, true}}, {{Int64, {1, 3}, {0, 1, 1}}});
  suite.check({"std.correction", {x, Shape{1}}}, {{Float32, {2}, {2, 0}}});
  suite.check({"var.dim", {x, Shape{1}}}, {{Float32, {2}, {4, 0}}});
  suite.check({"var.dim", {x, Shape{0}, false}}, {{Float32, {3}, {0, 1, 4}}});
  suite.check({"var.correction", {x, Shape{1}}, {{"correction", 2.5}}}, {{Float32, {2}, {16, 0}}});
  suite.check({"var.correction", {x, Shape{1}}, {{"correction", 5}}}, {{Float32, {2}, {inf, nan}}});

  suite.refuses({"sum.dim_IntList", {x, Shape{2}}}, "out of the range -2 to 1");
  suite.refuses({"amax", {x, Shape{1, -1}}}, "names dimension 1 twice");
  suite.refuses({"mean", {sample({2}, Int32)}}, "'self' is int32, but a mean is floating point");
  suite.refuses({"mean", {x}, {{"dtype", Int64}}}, "'dtype' is int64");
  suite.refuses({"var.correction", {sample({2}, Int64)}}, "but it is int64");
  suite.refuses({"argmax", {sample({2}, Bool)}}, "but it is bool");
  suite.refuses({"max", {sample({0}, Float32)}}, "aten::max: 'self' has shape [0]");
  suite.refuses({"min.dim", {sample({2, 0}, Float32), 1}}, "no element to choose along dimension 1");
}

void check_comparisons(Suite& suite) {
  const auto check = [&](const Call& call, bool answer) {
    suite.check(call, {scalar(Bool, answer ? 1 : 0)}, {.needs_data = true});
  };
  const auto pair = [](double a, double b, ScalarType dtype = Float32) {
    return tensor_of({a, b}, {2}, dtype);
  };
  check({"equal", {pair(1, 2), pair(1, 2, Int64)}}, true);
  check({"equal", {pair(1, 2), pair(1, 3)}}, false);
  check({"equal", {pair(1, nan), pair(1, nan)}}, false);
  suite.expect(elements(suite.run({"equal", {pair(1, 1), tensor_of({1}, {1})}})[0]) == Numbers{0},
               "equal does not broadcast");

  check({"allclose", {pair(100, inf), pair(100.0005, inf)}}, true);
  check({"allclose", {pair(100, 1), pair(100.002, 1)}}, false);
  check({"allclose", {pair(1, 1), tensor_of({2}, {3, 1}), 0.5, 0.0}}, true);
  check({"allclose", {pair(2, 2), pair(1, 1), 0.5, 0.0}}, false);
  check({"allclose", {pair(1, 1), pair(1, inf), 1.0}}, false);
  check({"allclose", {pair(1, 2, UInt8), pair(2, 1, UInt8), 0.0, 1.0}}, true);
  check({"allclose", {pair(0, 0x1p40, Int64), pair(0, 0x1p40 + 1, Int64), 0.0, 0.0}}, false);
  for (const bool equal_nan : {false, true}) {
    check({"allclose", {pair(1, nan), pair(1, nan)}, {{"equal_nan", equal_nan}}}, equal_nan);
  }
  suite.refuses({"allclose", {pair(1, 2), pair(1, 2, Float64)}}, "must have one dtype");
  suite.refuses({"allclose", {pair(1, 2), pair(1, 2), -1.0}}, "'rtol' must be 0 or more");
}

void cases(Suite& suite) {
  suite.on_every_target([&] { check_vector_tails(suite); });
  for (const ScalarType dtype : all_dtypes) {
    check_every_set_of_dims(suite, sample({5, 19}, dtype));
    for (const Shape& shape : {Shape{}, Shape{0}, Shape{7, 45}}) check_whole(suite, sample(shape, dtype));
    check_products(suite, dtype);
  }
  check_every_set_of_dims(suite, sample({3, 2, 4, 5}, Float32));
  for (const std::int64_t dim : {0, 1}) check_along(suite, sample({3, 0}, Float32), {dim});
  check_along(suite, make_view(sample({40}, Float32), {9, 40, 2}, {0, 1, 0}, 1), {0, 2});

  for (const Shape& shape : {Shape{2, 66001}, Shape{131, 1031}, Shape{23001, 3}}) {
    for (const std::int64_t dim : {0, 1}) check_large(suite, sample(shape, Float32), {dim});
  }
  check_large(suite, sample({41, 37, 101}, Int32), {0, 2});
  check_accuracy(suite);
  check_arguments(suite);
  check_comparisons(suite);
}

const Topic topic("reductions", cases);

}  // namespace
}  // namespace opyard::suite::reductions_topic
