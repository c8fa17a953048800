#include "inspect/workbench/trials.h"

#include <algorithm>
#include <ctime>

#include <opyard/kernel/parallel.h>

#include "inspect/workbench/message.h"

namespace opyard::workbench {

double timeout_of(const Bench& bench, const Subject& subject) {
  const bool is_on_host = subject.device.is_cpu() || subject.role == Subject::Role::Meta;
  return bench.options->timeout.value_or(is_on_host ? 2 : 30);
}

std::vector<Trial> run_trials(const Bench& bench, const Subject& subject, const std::vector<Spec>& specs,
                              TrialLimits limits) {
  std::vector<Trial> trials;
  const auto receive = [&](std::string_view message) {
    trials.push_back({specs[trials.size()], decode<Outcome>(message)});
  };
  const auto body = [&](const Child& child) {
    // One thread would hide a race, and many would only wait for each other.
    if (bench.options->isolate) set_num_threads(std::clamp(get_num_threads(), 2, 6));
    Runner runner(bench, subject, child, limits.timeout.value_or(timeout_of(bench, subject)));
    const double start = seconds_now();
    const std::clock_t used = std::clock();
    // On a busy machine it takes longer, and makes the same calls.
    const auto is_late = [&] {
      const double taken = seconds_now() - start;
      return taken > 5 * limits.seconds ||
             (taken > limits.seconds &&
              static_cast<double>(std::clock() - used) > limits.seconds * CLOCKS_PER_SEC);
    };
    for (std::size_t i = trials.size(); i < specs.size() && !is_late(); ++i) {
      const Outcome outcome = runner.run(specs[i]);
      child.send(encode(outcome));
      if (outcome.status == Outcome::Status::Failed) break;
    }
  };
  for (int deaths = 0; deaths < 4 && trials.size() < specs.size(); ++deaths) {
    const std::optional<Death> death = run_isolated(*bench.options, limits.is_quiet, body, receive);
    if (!death || trials.size() == specs.size()) break;
    const bool is_kernels = death->phase == Phase::Kernel;
    trials.push_back({specs[trials.size()],
                      {.status = is_kernels ? Outcome::Status::Failed : Outcome::Status::Invalid,
                       .kind = death->is_hang ? "hang" : "crash",
                       .message = death->cause}});
    if (is_kernels || death->is_hang) break;
  }
  return trials;
}

}  // namespace opyard::workbench
