#include "inspect/workbench/stopwatch.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>
#include <opyard/tensor/streams.h>

#include "inspect/workbench/argument_map.h"

namespace opyard::workbench {
namespace {

constexpr double seconds_of_a_round = 150e-6;
constexpr double seconds_of_all_rounds = 0.03;
constexpr int max_rounds = 15;
constexpr int min_rounds = 5;
constexpr int max_repeats = 4;

/// Whether a kernel that seems clearly slower than the best might not be.
bool is_in_doubt(const std::vector<CallTiming::Time>& times) {
  if (std::ranges::any_of(times, &CallTiming::Time::is_disturbed)) return true;
  const auto best = std::ranges::min_element(times, {}, &CallTiming::Time::median);
  return std::ranges::any_of(times, [&](const CallTiming::Time& time) {
    return &time != &*best && time.low < best->high &&
           std::max(time.high / time.low, best->high / best->low) > 1.03;
  });
}

/// How long the threads of this process have been ready to run with no core to run on. 0 where Linux does not
/// say.
double seconds_waited() {
  double total = 0;
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    double ran = 0;
    double waited = 0;
    std::ifstream(thread.path() / "schedstat") >> ran >> waited;
    total += waited * 1e-9;
  }
  return total;
}

class Lane {
 public:
  Lane(Operator op, const Args& args, const Contender& contender)
      : contender_(&contender),
        given_(contender.is_other_operator ? ArgumentMap(op, contender.placed.op).apply(args) : args),
        args_(placed_on(contender.placed.device, given_)),
        views_(args_.begin(), args_.end()),
        results_(
            contender.placed.op.schema().variadic_returns ? 1 : contender.placed.op.schema().returns.size()) {
  }

  const Contender& contender() const { return *contender_; }
  bool takes() const {
    return contender_->is_other_operator ||
           kernel_takes(contender_->placed.op, contender_->placed.kernel, views_);
  }

  /// Finds how many calls fill a round, and returns the seconds of one.
  double warm_up() {
    double each = run(1);
    for (int i = 0; i < 3 && each < 20 * seconds_of_a_round; ++i) {
      each = run(calls_);
      calls_ = static_cast<std::int64_t>(std::ceil(seconds_of_a_round / std::max(each, 1e-9)));
    }
    return each;
  }

  /// A round in which a thread waited for a core shows the machine's load, and not the kernel's speed.
  void add_round() {
    const double before = seconds_waited();
    const double each = run(calls_);
    const bool is_disturbed = seconds_waited() - before > 0.1 * each * static_cast<double>(calls_) + 20e-6;
    (is_disturbed ? disturbed_ : seconds_).push_back(each);
  }

  CallTiming::Time time() const {
    const bool is_disturbed = seconds_.size() < 3;
    Numbers seconds = seconds_;
    if (is_disturbed) seconds.insert(seconds.end(), disturbed_.begin(), disturbed_.end());
    std::ranges::sort(seconds);
    const auto at = [&](std::size_t quarters) {
      return seconds[((seconds.size() - 1) * quarters + 2) / 4] * 1e9;
    };
    return {contender_->label, contender_->is_reference, at(2), at(1), at(3), is_disturbed};
  }

 private:
  double run(std::int64_t calls) {
    const Placed& placed = contender_->placed;
    // Repeated writes may have led to infinities or subnormal numbers, which take another time.
    const std::vector<Argument>& arguments = placed.op.schema().arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].type.writes()) continue;
      const Tensors targets = tensors_in({&args_[i], 1});
      const Tensors sources = tensors_in({&given_[i], 1});
      for (std::size_t j = 0; j < targets.size(); ++j) copy_into(targets[j], sources[j]);
    }
    std::optional<UseKernel> scope;
    if (!contender_->is_other_operator) scope.emplace(placed.op, placed.kernel);
    synchronize(placed.device);
    const double start = seconds_now();
    for (std::int64_t i = 0; i < calls; ++i) {
      placed.op.call_boxed(views_, results_);
      std::ranges::fill(results_, Value());
    }
    synchronize(placed.device);
    return (seconds_now() - start) / static_cast<double>(calls);
  }

  const Contender* contender_;
  Args given_;
  Args args_;
  std::vector<ValueView> views_;
  std::vector<Value> results_;
  std::int64_t calls_ = 1;
  Numbers seconds_;
  Numbers disturbed_;
};

}  // namespace

std::vector<CallTiming::Time> time_call(Operator op, const Args& args,
                                        const std::vector<Contender>& contenders, const Child& child) {
  std::vector<std::unique_ptr<Lane>> lanes;
  double slowest = 0;
  for (const Contender& contender : contenders) {
    child.label(contender.label);
    child.enter(Phase::Kernel, 60);
    try {
      auto lane = std::make_unique<Lane>(op, args, contender);
      if (!lane->takes()) continue;
      slowest = std::max(slowest, lane->warm_up());
      lanes.push_back(std::move(lane));
    } catch (const std::exception&) {
      continue;  // It refuses the call.
    }
  }
  const int rounds = slowest > 0.1
                         ? 3
                         : std::clamp(static_cast<int>(seconds_of_all_rounds / std::max(slowest, 1e-3)),
                                      min_rounds, max_rounds);
  std::vector<CallTiming::Time> times(lanes.size());
  for (int repeat = 0; repeat < max_repeats && (repeat == 0 || is_in_doubt(times)); ++repeat) {
    for (std::size_t turn = 0; turn < rounds * lanes.size(); ++turn) {
      // Each goes first as often as the others.
      Lane& lane = *lanes[(turn + turn / lanes.size()) % lanes.size()];
      child.label(lane.contender().label);
      child.enter(Phase::Kernel, 60);
      lane.add_round();
    }
    std::ranges::transform(lanes, times.begin(), &Lane::time);
  }
  return times;
}

}  // namespace opyard::workbench
