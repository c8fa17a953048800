#include "layers/autograd/result_numbers.h"

#include <algorithm>

#include <opyard/schema/schema.h>
#include <opyard/value/leaves.h>

namespace opyard::autograd {
namespace {

/// Numbers what the call writes but does not return, which are the outputs from `next` on.
void number_written(const BoxedCall& call, TensorList outputs, std::uint32_t next, ResultNumbers& numbers) {
  const detail::OperatorSlot& slot = detail::OperatorAccess::slot(call.op());
  const std::span returned(slot.returned, slot.result_count);
  const std::vector<Argument>& arguments = call.op().schema().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].type.writes()) continue;
    for_each_leaf(call.arg(i), [&](const ValueView& item) {
      if (item.is_none() && std::ranges::count(returned, static_cast<std::int16_t>(i)) == 0) {
        numbers.by_number.push_back(ResultNumbers::none);
      } else if (item.tag() == Tag::Tensor && next < outputs.size() && item.tensor().is_same(outputs[next])) {
        numbers.by_number.push_back(next++);
      }
    });
  }
}

}  // namespace

std::unique_ptr<const ResultNumbers> ResultNumbers::of(BoxedCall& call, TensorList outputs) {
  const std::span<const Value> results = call.results();
  if (outputs.size() == results.size() &&
      std::ranges::all_of(results, [](const Value& result) { return result.tag() == Tag::Tensor; }))
    return nullptr;

  auto numbers = std::make_unique<ResultNumbers>();
  std::uint32_t next = 0;
  for (const Value& result : results) {
    std::vector<std::uint32_t>& items = numbers->items.emplace_back();
    if (result.is_none()) {
      numbers->by_number.push_back(none);
      continue;
    }
    for_each_leaf(result, [&](const ValueView& item) {
      if (item.tag() == Tag::Tensor || item.is_none()) items.push_back(item.is_none() ? none : next++);
    });
    if (result.tag() == Tag::Tensor || (result.is_in(tag_sets::nested) && &result == &results.back())) {
      numbers->by_number.insert(numbers->by_number.end(), items.begin(), items.end());
    } else {
      numbers->by_number.push_back(no_tensor);
    }
  }
  number_written(call, outputs, next, *numbers);
  return numbers;
}

std::size_t ResultNumbers::number_of(std::uint32_t output) const {
  if (const auto own = std::ranges::find(by_number, output); own != by_number.end())
    return own - by_number.begin();
  const auto holds_it = [&](const auto& list) { return std::ranges::count(list, output) != 0; };
  return std::ranges::find_if(items, holds_it) - items.begin();
}

}  // namespace opyard::autograd
