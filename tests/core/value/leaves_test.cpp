#include <opyard/value/leaves.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

TEST_CASE("leaves are visited in order, at any depth, and a list of numbers is one") {
  const Tensor a = counting({1});
  const Tensor b = counting({2});
  const Value value = std::tuple(std::vector{a, b}, std::vector<std::int64_t>{1, 2},
                                 Dict<std::string, std::optional<Tensor>>{{"x", a}, {"y", std::nullopt}});
  std::vector<Tag> tags;
  for_each_leaf(value, [&](const ValueView& leaf) { tags.push_back(leaf.tag()); });
  CHECK(tags ==
        std::vector{Tag::Tensor, Tag::Tensor, Tag::IntList, Tag::Str, Tag::Tensor, Tag::Str, Tag::None});

  std::vector<std::int64_t> lengths;
  for_each_tensor(value, [&](const Tensor& tensor) { lengths.push_back(tensor.numel()); });
  CHECK(lengths == std::vector<std::int64_t>{1, 2, 1});
}

TEST_CASE("mapping the leaves keeps the containers, and leaves the original alone") {
  const Tensor from = counting({1});
  const Tensor to = counting({2});
  const auto holding = [](const Tensor& x) -> Value {
    return std::tuple(std::vector{x, x}, std::vector<Tensor>(), Dict<std::string, Tensor>{{"x", x}}, 2.5);
  };
  const Value original = holding(from);
  const Value mapped = map_leaves(
      original, [&](const ValueView& leaf) { return leaf.tag() == Tag::Tensor ? ValueView(to) : leaf; });
  CHECK(mapped == holding(to));
  CHECK(original == holding(from));
}

TEST_CASE("a list of tensors refuses anything else in a tensor's place") {
  const std::vector tensors{counting({1}), counting({2})};
  const auto spoil_second = [](const ValueView& leaf) {
    return leaf.tensor().numel() == 1 ? leaf : ValueView(7);
  };
  CHECK_ERROR(ArgumentError, map_leaves(tensors, spoil_second), "Tensor", "7");
}
