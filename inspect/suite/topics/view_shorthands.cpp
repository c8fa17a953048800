// What the views, joins and indexing by other names refuse, and their cases that no sample reaches.

#include <cmath>
#include <numeric>

#include "inspect/suite/suite.h"

namespace opyard::suite::view_shorthands_topic {
namespace {

using enum ScalarType;

constexpr std::int64_t huge = INT64_MAX;

void check_views(Suite& suite, const Tensor& x) {
  suite.check({"unfold", {x, 1, 2, huge}}, {{Float32, {2, 1, 2}, {1, 2, 4, 5}}});
  suite.refuses({"unfold", {x, 1, 4, 1}}, "'size' is 4");
  suite.refuses({"unfold", {x, 1, 2, 0}}, "'step'");
  suite.refuses({"unfold_backward", {x, Shape{4}, 0, 2, 1}}, "'grad_in'");
  // A sum of halves that stalled at 256 would give less.
  suite.check(
      {"unfold_backward", {tensor_of(Numbers(300UL * 300, 1), {300, 300}, BFloat16), Shape{599}, 0, 300, 1}},
      {tabulated(BFloat16, {599}, [](const Shape& i) { return 300 - std::abs(i[0] - 299); })});
  suite.refuses({"movedim.intlist", {x, Shape{0, -2}, Shape{0, 1}}}, "'source'");
  suite.refuses({"sum_to_size", {x, Shape{2}}}, "does not broadcast");
  suite.refuses({"tensor_split.sections", {x, huge}}, "the limit is");
  suite.refuses({"hsplit.int", {x, 2}}, "does not divide");
  suite.refuses({"hsplit.int", {x, 0}}, "must be positive");
  suite.refuses({"dsplit.int", {x, 1}}, "3 or more dimensions");
}

void check_joins(Suite& suite, const Tensor& x) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Int16, Float32, Float64}) {
      const Tensor rows = sample({2, 75}, dtype);
      suite.check({"fliplr", {rows}},
                  {picked(rows, {2, 75}, [](const Shape& i) { return Shape{i[0], 74 - i[1]}; })});
    }
  });
  suite.refuses({"diag_embed", {x, INT64_MIN}}, "overflow");
  suite.refuses({"diag_embed", {x, 0, 1, -2}}, "must differ");
  suite.refuses({"diagonal_scatter", {x, x}}, "'src' has shape");
  suite.refuses({"as_strided_scatter", {x, x, Shape{2, 3}, Shape{300, 1}}}, "the storage has");
  suite.refuses({"empty_permuted", {Shape{2, 3}, Shape{1, 1}}}, "'physical_layout'");
  suite.check({"range.step", {huge - 4, huge, 2}, {{"dtype", Int64}}}, {{Int64, {3}}});
  suite.check({"range.step", {1, 0, -0.5}}, {{Float32, {3}, {1, 0.5, 0}}});
}

void check_indexing(Suite& suite, const Tensor& x) {
  const auto at = [](const Numbers& positions) {
    return tensor_of(positions, {std::ssize(positions)}, Int64);
  };
  const Tensor pair = tensor_of({7, 8}, {2}, Float32);
  suite.check({"put", {x, at({-6, 5}), pair}}, {{Float32, {2, 3}, {7, 2, 3, 4, 5, 8}}});
  // With few positions, a table that is not contiguous is not copied.
  Numbers numbers(200);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor wide = tensor_of(numbers, {10, 20}, Float32);
  suite.check({"take", {wide, at({-179, 198})}}, {{Float32, {2}, {21, 198}}});
  numbers[21] = 7;
  numbers[198] = 8;
  suite.check({"put", {wide, at({-179, 198}), pair}}, {{Float32, {10, 20}, numbers}});
  suite.refuses_data({"take", {wide, at({-201})}}, "out of bounds");
  for (const double stray : {-7, 6}) {
    suite.refuses_data({"take", {x, at({stray})}}, "out of bounds");
    suite.refuses_data({"put_", {x, at({0, stray}), pair}}, "out of bounds");
  }
  suite.refuses({"put", {x, at({0}), pair}}, "'source' has 2 elements");
  suite.refuses_data({"index_copy_", {x, 0, at({0, -1}), x}}, "-1");
  suite.refuses_data({"index_add_", {x, 0, at({0, 2}), x}}, "holds 2");
  suite.refuses({"index_copy", {x, 1, at({0, 1}), x}}, "'source' has shape");
  suite.refuses_data({"one_hot", {at({0, 3}), 3}}, "from 0 to 2");
  suite.refuses_data({"one_hot", {at({0, -1})}}, "from 0 to 0");
  suite.refuses({"nonzero_static", {x}, {{"size", -1}}}, "'size'");
}

void check_membership(Suite& suite) {
  const Tensor odd = tensor_of({0.0, NAN, INFINITY, 1}, {4}, Float32);
  suite.check({"isin.Tensor_Tensor", {odd, tensor_of({-0.0, NAN, INFINITY}, {3}, Float32)}},
              {{Bool, {4}, {1, 0, 1, 0}}});
  Numbers all(70000);
  std::iota(all.begin(), all.end(), -100);
  Numbers multiples(300);
  for (std::size_t i = 0; i < multiples.size(); ++i) multiples[i] = 256.0 * static_cast<double>(i);
  suite.check({"isin.Tensor_Tensor", {tensor_of(all, {70000}, Int32), tensor_of(multiples, {300}, Int64)}},
              {tabulated(Bool, {70000}, [](const Shape& i) { return i[0] % 256 == 100 ? 1 : 0; })});
}

void cases(Suite& suite) {
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, Float32);
  check_views(suite, x);
  check_joins(suite, x);
  check_indexing(suite, x);
  check_membership(suite);
}

const Topic topic("view_shorthands", cases);

}  // namespace
}  // namespace opyard::suite::view_shorthands_topic
