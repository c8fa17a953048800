#include "inspect/suite/suite.h"

namespace opyard::suite::contractions_topic {
namespace {

using enum ScalarType;
using Tensors = std::vector<Tensor>;

Tensor filled(const Shape& shape, ScalarType dtype = Float32) { return tensor_of({1}, shape, dtype); }

Tensor group_ends(const Numbers& ends) { return tensor_of(ends, {std::ssize(ends)}, Int32); }

void check_einsum(Suite& suite) {
  // The product of all three would have 2**39 elements.
  const Tensor vector = filled({8192});
  suite.check({"einsum", {"i,j,k->", Tensors{vector, vector, vector}}}, {{Float32, {}, {0x1p39}}});
  // The product of the first two is beyond float16.
  const Tensor large = tensor_of({256}, {2, 2}, Float16);
  suite.check({"einsum", {"ij,jk,k", Tensors{large, large, tensor_of({0x1p-10}, {2}, Float16)}}},
              {{Float16, {2}, {256, 256}}});

  const Tensor x = filled({2, 3});
  suite.refuses({"einsum", {"ij,jk", Tensors{x}}}, "2 operands, but there are 1");
  suite.refuses({"einsum", {"", Tensors{}}}, "there are 0 tensors");
  suite.refuses({"einsum", {"i1", Tensors{x}}}, "only the letters");
  suite.refuses({"einsum", {"...i...", Tensors{x}}}, "only the letters");
  suite.refuses({"einsum", {"ijk...", Tensors{x}}}, "does not fit tensor 0");
  suite.refuses({"einsum", {"ii", Tensors{filled({1, 3})}}}, "sizes 1 and 3, which must be equal");
  suite.refuses({"einsum", {"ij,jk", Tensors{x, x}}}, "\"j\" has the sizes 3 and 2");
  suite.refuses({"einsum", {"ij->k", Tensors{x}}}, "\"k\" must be in an operand");
  suite.refuses({"einsum", {"ij->ii", Tensors{x}}}, "only once in the result");
  suite.refuses({"einsum", {"ij,kj", Tensors{x, filled({2, 3}, Int32)}}}, "one dtype");
  for (const Shape& path : {Shape{0}, Shape{0, 0}, Shape{0, 2}, Shape{-1, 0}})
    suite.refuses({"einsum", {"ij,ij", Tensors{x, x}}, {{"path", path}}}, "'path' is");
}

void check_slices(Suite& suite) {
  // Each has a partial product of more than 2**22 elements: along a dimension of the result, and a summed
  // one.
  const Tensor weight = tensor_of({1, 2, 3}, {300, 2, 1}, Float32);
  const Tensor rows = filled({15000, 2});
  suite.check({"bilinear", {rows, filled({15000, 1}), weight}}, {same_as(tensor_of({3, 4, 5}, {15000, 300}))},
              {.needs_strides = true});
  suite.check(
      {"_trilinear",
       {filled({3000}), filled({1500}), tensor_of({1, 3}, {1500}), Shape{1}, Shape{0}, Shape{0}, Shape{1}}},
      {same_as(tensor_of({3000}, {3000}))}, {.needs_strides = true});
}

void check_groups(Suite& suite) {
  const Tensor pair = tensor_of({2, 3}, {2, 1, 1});
  // What follows the last group is 0, and so is the product of an empty one.
  suite.check({"_grouped_mm", {filled({4, 1}), pair, group_ends({1, 3})}}, {{Float32, {4, 1}, {2, 3, 3, 0}}});
  suite.check({"_grouped_mm", {pair, filled({1, 3}), group_ends({0, 2})}}, {{Float32, {1, 3}, {3, 3, 0}}});
  suite.check({"_grouped_mm", {filled({1, 3}), filled({3, 1}), group_ends({0, 2})}},
              {{Float32, {2, 1, 1}, {0, 2}}});
  for (const Numbers& ends : {Numbers{2, 1}, Numbers{-1, 1}, Numbers{1, 5}})
    suite.refuses_data({"_grouped_mm", {filled({4, 1}), pair, group_ends(ends)}},
                       "must rise from 0 to at most 4");
  suite.refuses({"_grouped_mm", {filled({4, 1}), pair}}, "needs 'offs'");
  suite.refuses({"_grouped_mm", {filled({4, 1}), pair, group_ends({4})}}, "1 groups, but 'mat2' holds 2");
}

void contraction_cases(Suite& suite) {
  check_einsum(suite);
  check_slices(suite);
  check_groups(suite);
  // From the left, the first product would have 2**34 elements.
  const Tensor column = filled({1 << 17, 1});
  suite.check({"linalg_multi_dot", {Tensors{column, filled({1, 1 << 17}), column}}},
              {same_as(tensor_of({1 << 17}, {1 << 17, 1}))}, {.needs_strides = true});
  suite.refuses({"linalg_multi_dot", {Tensors{column, column}}}, "cannot be multiplied");
  suite.refuses({"tensordot", {filled({2, 3}), filled({2}), Shape{1}, Shape{0}}}, "do not broadcast");
  suite.refuses({"bilinear", {filled({2}), filled({3}), filled({1, 3, 2})}}, "[out_features, 2, 3]");
}

const Topic contraction_topic("contractions", contraction_cases);

}  // namespace
}  // namespace opyard::suite::contractions_topic
