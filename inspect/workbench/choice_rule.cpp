#include "inspect/workbench/choice_rule.h"

#include <algorithm>
#include <map>
#include <set>

#include "inspect/workbench/sort_by.h"

namespace opyard::workbench {
namespace {

using Timings = std::vector<const CallTiming*>;

/// A number that follows from a call's shapes.
struct Feature {
  std::size_t tensor = 0;
  std::optional<std::size_t> dim = {};  ///< With none, all of them multiplied.

  std::int64_t of(const CallTiming& timing) const {
    const std::vector<std::int64_t>& shape = timing.choice.tensors[tensor].shape;
    std::int64_t count = 1;
    for (const std::int64_t size : shape) count *= size;
    return dim ? shape[*dim] : count;
  }

  /// The choice, for any call with the same number.
  KernelChoice widened(const CallTiming& timing) const {
    KernelChoice choice = timing.choice;
    for (KernelChoice::Operand& operand : choice.tensors)
      std::ranges::fill(operand.shape, KernelChoice::any_size);
    std::vector<std::int64_t>& shape = choice.tensors[tensor].shape;
    if (!dim) shape.resize(1);
    shape[dim.value_or(0)] = of(timing);
    return choice;
  }
};

/// The operator's kernels that are as good as the winner, as far as the spread of the times can tell.
std::set<std::string> good_kernels(const CallTiming& timing) {
  const double best = std::ranges::find(timing.times, timing.choice.kernel, &CallTiming::Time::kernel)->high;
  std::set<std::string> good;
  for (const CallTiming::Time& time : timing.times) {
    if (time.low <= 1.04 * best) good.insert(time.kernel);
  }
  return good;
}

std::set<std::string> common(std::set<std::string> some, const std::set<std::string>& others) {
  std::erase_if(some, [&](const std::string& kernel) { return !others.contains(kernel); });
  return some;
}

/// How often a good kernel must be changed for another, along calls in this order.
std::size_t changes_along(const Timings& timings) {
  std::size_t changes = 0;
  std::set<std::string> good = good_kernels(*timings[0]);
  for (const CallTiming* const timing : timings) {
    good = common(good, good_kernels(*timing));
    if (!good.empty()) continue;
    good = good_kernels(*timing);
    ++changes;
  }
  return changes;
}

/// The first by which the winner changes no more often over all series than it does within one.
std::optional<Feature> deciding_feature(Timings timings) {
  std::map<std::string, Timings> series;
  for (const CallTiming* const timing : timings) series[timing->series].push_back(timing);
  if (series.size() < 2) return std::nullopt;
  std::size_t allowed = 0;
  for (const auto& line : series) allowed = std::max(allowed, changes_along(line.second));

  std::vector<Feature> features;
  const std::vector<KernelChoice::Operand>& operands = timings[0]->choice.tensors;
  features.reserve(operands.size());
  for (std::size_t tensor = 0; tensor < operands.size(); ++tensor) features.push_back({tensor});
  for (std::size_t tensor = 0; tensor < operands.size(); ++tensor) {
    for (std::size_t dim = 0; dim < operands[tensor].shape.size(); ++dim) features.push_back({tensor, dim});
  }
  for (const Feature& feature : features) {
    sort_by(timings, [&](const CallTiming* timing) { return feature.of(*timing); });
    // Calls that it cannot tell apart must have a good kernel in common.
    std::map<std::int64_t, std::set<std::string>> good;
    for (const CallTiming* const timing : timings) {
      std::set<std::string>& known =
          good.try_emplace(feature.of(*timing), good_kernels(*timing)).first->second;
      known = common(known, good_kernels(*timing));
    }
    const bool is_clear = std::ranges::none_of(good, [](const auto& entry) { return entry.second.empty(); });
    if (is_clear && changes_along(timings) <= allowed) return feature;
  }
  return std::nullopt;
}

}  // namespace

bool is_disturbed(const CallTiming& timing) {
  return std::ranges::any_of(timing.times, &CallTiming::Time::is_disturbed);
}

std::vector<KernelChoice> choices_from(const std::vector<CallTiming>& timings) {
  // By operator, key, dtypes and ranks, in the order in which they were timed.
  std::vector<Timings> groups;
  for (const CallTiming& timing : timings) {
    if (is_disturbed(timing)) continue;
    const auto is_alike = [&](const Timings& group) {
      const KernelChoice& other = group[0]->choice;
      return other.op == timing.choice.op && other.key == timing.choice.key &&
             std::ranges::equal(other.tensors, timing.choice.tensors, [](const auto& a, const auto& b) {
               return a.dtype == b.dtype && a.shape.size() == b.shape.size();
             });
    };
    const auto group = std::ranges::find_if(groups, is_alike);
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&timing);
  }
  std::vector<KernelChoice> choices;
  for (const Timings& group : groups) {
    const std::optional<Feature> feature = deciding_feature(group);
    std::map<std::vector<std::vector<std::int64_t>>, Timings> by_shapes;
    for (const CallTiming* const timing : group) {
      std::vector<std::vector<std::int64_t>> shapes;
      const KernelChoice choice = feature ? feature->widened(*timing) : timing->choice;
      shapes.reserve(choice.tensors.size());
      for (const KernelChoice::Operand& operand : choice.tensors) shapes.push_back(operand.shape);
      by_shapes[shapes].push_back(timing);
    }
    for (const auto& [shapes, same] : by_shapes) {
      // Of calls that now look the same, one whose winner is good for them all.
      const auto suits_all = [&, &all = same](const CallTiming* one) {
        return std::ranges::all_of(
            all, [&](const CallTiming* other) { return good_kernels(*other).contains(one->choice.kernel); });
      };
      const auto found = std::ranges::find_if(same, suits_all);
      const CallTiming& timing = **(found == same.end() ? same.begin() : found);
      choices.push_back(feature ? feature->widened(timing) : timing.choice);
    }
  }
  return choices;
}

}  // namespace opyard::workbench
