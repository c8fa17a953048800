#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "inspect/suite/suite.h"

namespace opyard::suite::indexing_topic {
namespace {

using enum ScalarType;
using Indices = std::vector<std::optional<Tensor>>;
using Merge = double (*)(double, double);

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

double replace(double /*old*/, double value) { return value; }
double add(double old, double value) { return old + value; }

Tensor integers(const Numbers& numbers, const Shape& shape) { return tensor_of(numbers, shape, Int64); }

Tensor positions(const Shape& shape, std::int64_t size, ScalarType dtype = Int64) {
  return uniform_tensor(shape, dtype, 0, static_cast<double>(size - 1), 7);
}

/// Calls `visit(from, to)` with each position of `index`, and that position with the index at `dim`.
void for_each_pick(const Tensor& index, std::size_t dim,
                   const std::function<void(const Shape&, const Shape&)>& visit) {
  const Numbers indices = elements(index);
  std::size_t next = 0;
  Shape to;
  for_each_index(shape_of(index), [&](const Shape& from) {
    to = from;
    to[dim] = static_cast<std::int64_t>(indices[next++]);
    visit(from, to);
  });
}

Expected gathered(const Tensor& self, std::size_t dim, const Tensor& index) {
  const Expected source = same_as(self);
  Expected result{self.dtype(), shape_of(index)};
  for_each_pick(index, dim, [&](const Shape& /*from*/, const Shape& to) {
    result.numbers.push_back(source.numbers[position_of(to, source.shape)]);
  });
  return result;
}

Expected scattered(const Tensor& self, std::size_t dim, const Tensor& index, const Tensor& src, Merge merge,
                   bool include_self = true) {
  const Expected source = same_as(src);
  Expected result = same_as(self);
  // Halves are rounded only at the end.
  const ScalarType kept = result.dtype == Float16 || result.dtype == BFloat16 ? Float32 : result.dtype;
  std::vector<bool> is_set(result.numbers.size(), include_self);
  for_each_pick(index, dim, [&](const Shape& from, const Shape& to) {
    const std::int64_t at = position_of(to, result.shape);
    const double value = source.numbers[position_of(from, source.shape)];
    result.numbers[at] = is_set[at] ? stored_as(kept, merge(result.numbers[at], value)) : value;
    is_set[at] = true;
  });
  return result;
}

/// The rows of a matrix that `index` lists, in this shape.
Expected rows_of(const Tensor& matrix, const Tensor& index, const Shape& shape) {
  const Numbers all = elements(matrix);
  Expected result{matrix.dtype(), shape};
  for (const double row : elements(index)) {
    const auto first = all.begin() + static_cast<std::int64_t>(row) * matrix.size(1);
    result.numbers.insert(result.numbers.end(), first, first + matrix.size(1));
  }
  return result;
}

void gathers(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    const Tensor x = sample({4, 5, 3}, dtype);
    for (const int dim : {0, 1, 2}) {
      const Tensor index = positions({3, 5, 2}, x.size(dim), dim == 1 ? Int32 : Int64);
      suite.check({"gather", {x, dim - 3, index}}, {gathered(x, dim, index)});
    }
    const Tensor weight = sample({9, 13}, dtype);
    const Tensor words = positions({2, 3}, 9);
    suite.check({"embedding", {weight, words}}, {rows_of(weight, words, {2, 3, 13})});
    const Tensor rows = positions({4}, 9, Int32);
    suite.check({"index_select", {weight, 0, rows}}, {rows_of(weight, rows, {4, 13})});
  }
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor scalar = tensor_of({7}, {});
  const Tensor zero = integers({0}, {});
  suite.check({"gather", {scalar, 0, integers({0}, {2})}}, {{Float32, {2}, {7, 7}}});
  suite.check({"gather", {x, 0, sample({0}, Float32)}}, {{Float32, {0}}});
  suite.check({"index_select", {x, 1, integers({2, 0}, {2})}}, {{Float32, {2, 2}, {3, 1, 6, 4}}});
  suite.check({"index_select", {scalar, 0, zero}}, {same_as(scalar)});
  suite.check({"embedding", {x, zero}}, {{Float32, {3}, {1, 2, 3}}});
  suite.check({"embedding", {x, sample({0, 2}, Int64)}}, {{Float32, {0, 2, 3}}});

  suite.refuses({"gather", {x, 2, zero}}, "'dim'");
  suite.refuses({"gather", {x, 0, x}}, "int64 or int32");
  suite.refuses({"gather", {x, 0, zero}}, "as many dimensions");
  suite.refuses({"gather", {x, 0, positions({1, 4}, 2)}}, "no larger");
  suite.refuses({"index_select", {x, 0, positions({1, 1}, 2)}}, "vector");
  suite.refuses({"index_select", {scalar, 0, integers({0}, {2})}}, "one element");
  suite.refuses({"embedding", {scalar, zero}}, "matrix");
  for (const double stray : {-1.0, 2.0, -0x1p63, 0x1p62}) {
    suite.refuses_data({"gather", {x, 0, integers({0, stray}, {1, 2})}}, "out of bounds");
    suite.refuses_data({"index_select", {x, 0, integers({0, stray}, {2})}}, "out of bounds");
    suite.refuses_data({"embedding", {x, integers({0, stray}, {2})}}, "out of bounds");
  }
  suite.refuses_data({"index_select", {sample({0, 2}, Float32), 0, zero}}, "of size 0");
}

void scatters(Suite& suite) {
  const std::pair<const char*, Merge> reductions[] = {
      {"sum", add},
      {"prod", [](double a, double b) { return a * b; }},
      {"amax", [](double a, double b) { return std::max(a, b); }},
      {"amin", [](double a, double b) { return std::min(a, b); }},
  };
  for (const ScalarType dtype : all_dtypes) {
    const Tensor x = sample({4, 5}, dtype);
    const Tensor src = uniform_tensor({7, 6}, dtype, 0, 3);
    const std::size_t dim = element_size(dtype) / 4 % 2;
    const Tensor index = positions({4, 4}, x.size(static_cast<std::int64_t>(dim)));
    suite.check({"scatter.src", {x, dim, index, src}}, {scattered(x, dim, index, src, replace)});
    suite.check({"scatter.value", {x, dim, index, 3}},
                {scattered(x, dim, index, tensor_of({3}, {4, 4}, dtype), replace)});
    suite.check({"scatter_add", {x, dim, index, src}}, {scattered(x, dim, index, src, add)});
    for (const auto& [name, merge] : reductions) {
      for (const bool own : {true, false}) {
        suite.check({"scatter_reduce.two", {x, dim, index, src, std::string(name)}, {{"include_self", own}}},
                    {scattered(x, dim, index, src, merge, own)});
      }
    }
  }
  const Tensor index = integers({0, 0, 2}, {3});
  const auto reduce = [&](const char* name, const Numbers& src, ScalarType dtype, bool own) {
    return Call{"scatter_reduce.two",
                {tensor_of({-1, 5, 2}, {3}, dtype), 0, index, tensor_of(src, {3}, dtype), name},
                {{"include_self", own}}};
  };
  suite.check(reduce("mean", {-2, -3, 1}, Float32, true), {{Float32, {3}, {-2, 5, 1.5}}});
  suite.check(reduce("mean", {-2, -3, 1}, Int32, false), {{Int32, {3}, {-3, 5, 1}}});
  suite.check(reduce("amax", {nan, 9, 1}, Float32, true), {{Float32, {3}, {nan, 5, 2}}});
  suite.check(reduce("amin", {nan, 9, 3}, Float16, false), {{Float16, {3}, {nan, 5, 3}}});
  suite.refuses(reduce("mean", {1}, Bool, true), "bool");
  suite.refuses(reduce("median", {1}, Float32, true), "'reduce'");

  const Tensor x = sample({3}, Int8);
  suite.check({"scatter.src", {x, 0, sample({0, 2}, Int64), x}}, {same_as(x)});
  suite.check({"scatter_add", {tensor_of({1}, {}), 0, integers({0}, {2}), tensor_of({2, 3}, {2})}},
              {{Float32, {}, {6}}});
  suite.refuses({"scatter.src", {x, 0, index, sample({3}, Int16)}}, "one dtype");
  suite.refuses({"scatter_add", {x, 0, index, sample({2}, Int8)}}, "no larger than 'src'");
  suite.refuses({"scatter.value", {x, 0, index, 300}}, "does not fit");
  suite.refuses_data({"scatter_.src", {x, 0, integers({0, 1, 3}, {3}), sample({3}, Int8, {}, 2)}}, "holds 3");
}

void additions_of_slices(Suite& suite) {
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, Int32);
  const Tensor twice = tensor_of({2, 0, 2}, {3}, Int32);
  const Tensor number = tensor_of({3}, {});
  suite.check({"index_add", {x, -1, twice, x}}, {{Int32, {2, 3}, {3, 2, 7, 9, 5, 16}}});
  suite.check({"index_add", {x, 0, integers({1}, {2}), x}, {{"alpha", -2}}},
              {{Int32, {2, 3}, {1, 2, 3, -6, -9, -12}}});
  suite.check({"index_add", {number, 0, integers({0}, {}), number}, {{"alpha", 0.5}}},
              {{Float32, {}, {4.5}}});
  suite.check({"index_add", {x, 0, integers({0}, {0}), sample({0, 3}, Int32)}}, {same_as(x)});
  suite.refuses({"index_add", {x, 0, twice, x}}, "the slices that 'index' lists have shape [3, 3]");
  suite.refuses({"index_add", {x, 1, twice, sample({2, 3}, Int64)}}, "'source' is int64");
  suite.refuses({"index_add", {x, 1, twice, x}, {{"alpha", 0.5}}}, "'alpha'");
  suite.refuses_data({"index_add", {x, 0, integers({0, 2}, {2}), x}}, "'index' must be from 0 to 1");
}

void subscripts(Suite& suite) {
  const Tensor x = tensor_of({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {2, 2, 3});
  const Tensor ends = integers({-1, 0}, {2});
  const Tensor column = integers({0, 1}, {2, 1});
  const Tensor mask = tensor_of({1, 0, 0, 1, 1, 0}, {2, 3}, Bool);
  suite.check({"index.Tensor", {x, Indices{{}, {}, ends}}},
              {{Float32, {2, 2, 2}, {2, 0, 5, 3, 8, 6, 11, 9}}});
  suite.check({"index.Tensor", {x, Indices{{}, ends, ends}}}, {{Float32, {2, 2}, {5, 0, 11, 6}}});
  suite.check({"index.Tensor", {x, Indices{column, {}, ends}}},
              {{Float32, {2, 2, 2}, {2, 5, 0, 3, 8, 11, 6, 9}}});
  suite.check({"index.Tensor", {x, Indices{{}, mask}}}, {{Float32, {2, 3}, {0, 3, 4, 6, 9, 10}}},
              {.needs_data = true});
  suite.check({"index.Tensor", {x, Indices{sample({0}, Int32)}}}, {{Float32, {0, 2, 3}}});
  suite.check({"index_put", {x, Indices{{}, mask}, tensor_of({-1, -2, -3}, {3})}},
              {{Float32, {2, 2, 3}, {-1, 1, 2, -2, -3, 5, -1, 7, 8, -2, -3, 11}}});
  suite.check({"index_put", {x, Indices{{}, mask}, integers({-1}, {1, 1, 1})}},
              {{Float32, {2, 2, 3}, {-1, 1, 2, -1, -1, 5, -1, 7, 8, -1, -1, 11}}});

  for (const ScalarType dtype : all_dtypes) {
    const Tensor matrix = sample({5, 19}, dtype);
    const Tensor values = sample({7, 19}, dtype, {}, 2);
    const Tensor rows = positions({7, 1}, 5);
    const Indices list{tensor_of(elements(rows), {7}, Int32)};
    const Tensor index = integers(elements(rows, {7, 19}), {7, 19});
    suite.check({"index.Tensor", {matrix, list}}, {gathered(matrix, 0, index)});
    suite.check({"index_put", {matrix, list, values}}, {scattered(matrix, 0, index, values, replace)});
    suite.check({"index_put", {matrix, list, values, true}}, {scattered(matrix, 0, index, values, add)});
  }

  suite.refuses({"index.Tensor", {x, Indices{std::nullopt}}}, "at least one");
  suite.refuses({"index.Tensor", {x, Indices{ends, ends, ends, ends}}}, "more dimensions");
  suite.refuses({"index.Tensor", {x, Indices{ends, positions({3}, 2)}}}, "do not broadcast");
  suite.refuses({"index.Tensor", {x, Indices{mask}}}, "mask of shape [2, 3]");
  suite.refuses({"index.Tensor", {x, Indices{x}}}, "int64 or int32");
  suite.refuses({"index.Tensor", {sample({0}, Float32), Indices{ends}}}, "empty");
  suite.refuses({"index_put", {x, Indices{ends}, sample({4}, Float32)}}, "does not broadcast");
  suite.refuses({"index_put", {x, Indices{ends}, sample({3}, Int32)}}, "one dtype");
  suite.refuses_data({"index.Tensor", {x, Indices{integers({0, -3}, {2})}}}, "holds -3");
  suite.refuses_data({"index_put_", {x, Indices{integers({0, 2}, {2})}, tensor_of({9}, {})}}, "holds 2");
}

void masks(Suite& suite, const Shape& shape, ScalarType dtype) {
  const Tensor mask = uniform_tensor(shape, Bool, 0, 1);
  const Numbers flags = elements(mask);
  const Tensor x = sample(shape, dtype);
  const Tensor source = sample(shape, dtype, {}, 2);
  const Numbers values = elements(source);
  Expected filled = same_as(x);
  Expected found{Int64, {0, mask.dim()}};
  Numbers selected;
  std::size_t at = 0;
  for_each_index(shape, [&](const Shape& index) {
    if (flags[at++] == 0) return;
    selected.push_back(filled.numbers[at - 1]);
    filled.numbers[at - 1] = values[found.shape[0]++];
    found.numbers.insert(found.numbers.end(), index.begin(), index.end());
  });
  suite.check({"masked_scatter", {x, mask, source}}, {filled});
  suite.check({"masked_select", {x, mask}}, {{dtype, {found.shape[0]}, selected}}, {.needs_data = true});
  suite.check({"nonzero", {tensor_of(flags, shape, dtype)}}, {found}, {.needs_data = true});
}

void corners_of_masks(Suite& suite) {
  const Tensor x = tensor_of({nan, -0.0, 1e-30}, {3});
  const Tensor mask = tensor_of({0, 1}, {2, 1}, Bool);
  suite.check({"nonzero", {x}}, {{Int64, {2, 1}, {0, 2}}}, {.needs_data = true});
  suite.check({"nonzero", {tensor_of({2}, {})}}, {{Int64, {1, 0}}}, {.needs_data = true});
  suite.check({"masked_scatter", {tensor_of({1, 2}, {2}), mask, tensor_of({7, 8, 9}, {3})}},
              {{Float32, {2, 2}, {1, 2, 7, 8}}});
  suite.refuses({"masked_scatter", {x, x, x}}, "bool");
  suite.refuses({"masked_scatter", {x, sample({2}, Bool), x}}, "do not broadcast");
  suite.refuses_data({"masked_scatter", {x, mask, tensor_of({1}, {2})}}, "has only 2");
}

void corners_of_selections(Suite& suite) {
  const auto check = [&](const Tensor& x, const Tensor& mask, const Numbers& selected) {
    suite.check({"masked_select", {x, mask}}, {{Float32, {std::ssize(selected)}, selected}},
                {.needs_data = true});
  };
  const Tensor x = tensor_of({1, 2}, {2});
  const Tensor yes = tensor_of({1}, {}, Bool);
  check(x, tensor_of({1, 0, 1}, {3, 1}, Bool), {1, 2, 1, 2});
  check(x, yes, {1, 2});
  check(tensor_of({7}, {}), yes, {7});
  check(x, tensor_of({0}, {2}, Bool), {});
  check(x, sample({0, 1}, Bool), {});
  suite.refuses({"masked_select", {x, sample({2}, UInt8)}}, "'mask' must be bool");
  suite.refuses({"masked_select", {x, sample({3}, Bool)}}, "do not broadcast");
}

void fills_of_slices(Suite& suite) {
  const std::string number = "index_fill.int_Scalar";
  const std::string element = "index_fill.int_Tensor";
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, UInt8);
  const Tensor first = integers({0}, {});
  suite.check({number, {x, 1, integers({-1, 0, 2}, {3}), 9}}, {{UInt8, {2, 3}, {9, 2, 9, 9, 5, 9}}});
  suite.check({element, {x, -2, first, tensor_of({7.5}, {})}}, {{UInt8, {2, 3}, {7, 7, 7, 4, 5, 6}}});
  suite.check({number, {x, 0, sample({0}, Int64), 9}}, {same_as(x)});
  suite.check({number, {tensor_of({1}, {}), 0, integers({0, -1}, {2}), 9}}, {{Float32, {}, {9}}});
  suite.check({number, {tensor_of({1}, {}), 0, sample({0}, Int64), 9}}, {{Float32, {}, {1}}});
  suite.refuses_data({"index_fill_.int_Scalar", {x, 1, integers({0, 3}, {2}), 9}}, "holds 3");
  suite.refuses_data({"index_fill_.int_Tensor", {x, 0, integers({0, -3}, {2}), first}}, "holds -3");
  suite.refuses({number, {x, 0, first, 256}}, "'value'");
  suite.refuses({number, {x, 0, integers({0}, {1, 1}), 9}}, "'index' must be a vector");
  suite.refuses({element, {x, 0, first, sample({1}, UInt8)}}, "'value' must have no dimensions");
}

void threads(Suite& suite) {
  const Tensor x = sample({259, 257}, Float32);
  const Tensor src = sample({259, 257}, Float32, {}, 2);
  const Tensor index = positions({259, 257}, 257);
  const Tensor rows = positions({260}, 259);
  suite.check({"gather", {x, 1, index}}, {gathered(x, 1, index)});
  suite.check({"embedding", {x, rows}}, {rows_of(x, rows, {260, 257})});
  suite.check({"scatter.src", {x, 0, index, src}}, {scattered(x, 0, index, src, replace)});
  Numbers strays(70000, 0);
  strays.back() = 259;
  suite.refuses_data({"embedding", {sample({259, 1}, Int8), integers(strays, {70000})}}, "holds 259");
  masks(suite, {3, 150, 151}, Int16);
}

void cases(Suite& suite) {
  gathers(suite);
  scatters(suite);
  additions_of_slices(suite);
  subscripts(suite);
  for (const ScalarType dtype : all_dtypes) masks(suite, {3, 4, 5}, dtype);
  corners_of_masks(suite);
  corners_of_selections(suite);
  fills_of_slices(suite);
  threads(suite);
}

const Topic topic("indexing", cases);

}  // namespace
}  // namespace opyard::suite::indexing_topic
