#include "inspect/workbench/answer.h"

#include <algorithm>
#include <cmath>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

namespace opyard::workbench {
namespace {

template <class T>
Tensor tensor_of_items(const std::vector<T>& items, IntList shape) {
  Tensor tensor = make_tensor(shape, dtype_of<T>);
  std::ranges::copy(items, tensor.data<T>());
  return tensor;
}

Output output_of(std::string name, const ValueView& leaf) {
  Output output{std::move(name)};
  if (leaf.tag() == Tag::Tensor && leaf.tensor().is_strided()) {
    output.tensor =
        leaf.tensor().device().type() == DeviceType::Meta ? leaf.tensor() : dense_copy(leaf.tensor());
  } else if (leaf.tag() == Tag::Float) {
    output.tensor = tensor_of_items(Numbers{leaf.to<double>()}, {});
  } else if (leaf.tag() == Tag::FloatList) {
    const auto items = leaf.to<Numbers>();
    output.tensor = tensor_of_items(items, {std::ssize(items)});
  } else if (leaf.tag() == Tag::IntList) {
    const auto items = leaf.to<Shape>();
    output.tensor = tensor_of_items(items, {std::ssize(items)});
  } else {
    output.text = leaf.tag() == Tag::Object ? "an object" : leaf.to_string();
  }
  return output;
}

}  // namespace

Answer answer_of(Operator op, const Args& args, const std::vector<Value>& results) {
  Answer answer;
  const auto add = [&](const std::string& name, const ValueView& value, const Tensors& known) {
    std::size_t position = 0;
    for_each_leaf(value, [&](const ValueView& leaf) {
      const auto is_it = [&](const Tensor& tensor) {
        return leaf.tag() == Tag::Tensor && tensor.is_same(leaf.tensor());
      };
      if (std::ranges::any_of(known, is_it)) return;
      answer.push_back(output_of(
          value.is_in(tag_sets::nested) ? fmt::format("item {} of {}", position++, name) : name, leaf));
    });
  };
  for (std::size_t i = 0; i < results.size(); ++i)
    add(results.size() == 1 ? "the result" : fmt::format("result {}", i), results[i], {});
  const std::vector<Argument>& arguments = op.schema().arguments;
  for (std::size_t i = 0; i < std::min(args.size(), arguments.size()); ++i) {
    const bool is_statistic =
        op.has_tag("updates_running_stats") && arguments[i].name.starts_with("running_");
    if (arguments[i].type.writes() || is_statistic)
      add("'" + arguments[i].name + "'", args[i], tensors_in(results));
  }
  return answer;
}

Digest digest_of(const Answer& answer) {
  Digest digest;
  for (const Output& output : answer) {
    const Numbers numbers = output.tensor.defined() ? numbers_in(output.tensor) : Numbers();
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!std::isfinite(numbers[i])) continue;
      digest.weighted += numbers[i] * static_cast<double>(7 + i % 7);
      digest.magnitude += 10 * std::abs(numbers[i]);
    }
  }
  return digest;
}

bool are_alike(const Digest& a, const Digest& b) {
  return !(std::abs(a.weighted - b.weighted) > 1e-3 * (a.magnitude + 1));
}

bool are_identical(const Answer& a, const Answer& b) {
  return std::ranges::equal(a, b, [](const Output& one, const Output& other) {
    if (!one.tensor.defined() || !other.tensor.defined()) return one.text == other.text;
    return have_same_bytes(one.tensor, other.tensor);
  });
}

}  // namespace opyard::workbench
