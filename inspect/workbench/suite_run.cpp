#include "inspect/workbench/suite_run.h"

#include <algorithm>
#include <cstdlib>

#include <opyard/detail/fail.h>

#include "inspect/suite/families.h"
#include "inspect/suite/placed_call.h"
#include "inspect/suite/sampled_calls.h"
#include "inspect/workbench/command_line.h"
#include "inspect/workbench/isolation.h"
#include "inspect/workbench/message.h"
#include "inspect/workbench/sort_by.h"
#include "inspect/workbench/subject.h"

namespace opyard::workbench {
namespace {

/// Each may leave a file behind, and they are mostly of one fault.
constexpr std::size_t max_commands_of_a_family = 3;
/// After these, the backend is too broken for the rest of the family to tell more.
constexpr int max_hangs = 2;

struct SuiteEvent {
  enum class Kind : std::uint8_t { Unit, Fault, Missing, PassedOver };

  Kind kind = Kind::Unit;
  std::int64_t checks = 0;  ///< Since the last event.
  KernelFault fault = {};   ///< Its `call` is the name of an operator that is lacking.

  template <class Codec>
  void fields(Codec& codec) {
    codec(kind, checks, fault);
  }
};

std::string command_for(const suite::Attempt& attempt, const CheckOptions& options) {
  try {
    return CommandWriter(options).command({.op = attempt.form, .device = attempt.device},
                                          {attempt.arguments()});
  } catch (const Error&) {
    return {};  // It is meant not to fit the schema.
  }
}

/// Whether the plugins have a kernel of the operator that this text starts with. Other faults may follow from
/// such a one's.
bool is_of_own_kernel(const std::string& call) {
  const std::vector<Operator> overloads = call.starts_with("aten::")
                                              ? find_overloads(call.substr(0, call.find_first_of("( ,")))
                                              : std::vector<Operator>();
  return std::ranges::any_of(overloads,
                             [](Operator op) { return !std::ranges::all_of(kernels_of(op), is_built_in); });
}

class FamilyRun {
 public:
  /// A unit is the name of an operator, or empty for the family's topic.
  FamilyRun(const CheckOptions& options, Device device, const samples::Descriptions& descriptions,
            std::string name, std::vector<std::string> units)
      : options_(&options), device_(device), descriptions_(&descriptions), units_(std::move(units)) {
    check_.name = std::move(name);
    check_.operators = std::ssize(units_) - std::ranges::count(units_, "");
  }

  /// After a crash or a hang, a new process goes on from the next unit.
  FamilyCheck run() {
    for (int hangs = 0; next_ < units_.size() && hangs < max_hangs;) {
      const std::optional<Death> death = run_isolated(
          *options_, false, [&](const Child& child) { run_units(child); },
          [&](std::string_view message) { note(decode<SuiteEvent>(message)); });
      if (!death) break;
      hangs += death->is_hang ? 1 : 0;
      const std::size_t space = death->label.find(' ');
      KernelFault fault{death->is_hang ? "hang" : "crash", death->cause, death->label.substr(space + 1)};
      if (check_.faults.size() < max_commands_of_a_family || is_of_own_kernel(fault.call))
        fault.command = command_of_attempt(std::strtoll(death->label.c_str(), nullptr, 10));
      note({SuiteEvent::Kind::Fault, 0, fault});
      ++next_;
    }
    sort_by(check_.faults, [](const KernelFault& fault) { return !is_of_own_kernel(fault.call); });
    for (const KernelFault& fault : check_.faults) {
      const std::string name = fault.call.substr(0, fault.call.find_first_of("( ,"));
      if (is_of_own_kernel(fault.call) && std::ranges::count(check_.suspects, name) == 0)
        check_.suspects.push_back(name);
    }
    return check_;
  }

 private:
  /// It runs the unit again, up to that call.
  std::string command_of_attempt(std::int64_t number) const {
    std::string command;
    if (number > 0) {
      run_isolated(
          *options_, true, [&](const Child& child) { run_units(child, number); },
          [&](std::string_view message) { command = decode<SuiteEvent>(message).fault.command; });
    }
    return command;
  }

  /// The child's label is the number of the unit's last call on the device, and the text of its check.
  void run_units(const Child& child, std::int64_t last_attempt = -1) const {
    std::int64_t checks = 0;
    std::int64_t attempts = 0;
    std::size_t commands = 0;
    std::string current;
    std::optional<suite::Attempt> last;
    const auto send = [&](SuiteEvent::Kind kind, KernelFault fault) {
      child.send(encode(SuiteEvent{kind, std::exchange(checks, 0), std::move(fault)}));
    };
    const auto begins = [&](std::string_view call) {
      ++checks;
      last.reset();
      current = call;
      child.enter(Phase::Kernel, options_->timeout.value_or(30));
      child.label("0 " + current);
    };
    begins(check_.name);
    // One with no index gets its index.
    const Device device = make_tensor({1}, ScalarType::Float32, device_).device();
    const auto fails = [&](std::string_view text, std::string_view error) {
      const bool has_command = last && last_attempt < 0 &&
                               (commands++ < max_commands_of_a_family || is_of_own_kernel(std::string(text)));
      send(SuiteEvent::Kind::Fault, {"values", std::string(error), std::string(text),
                                     has_command ? command_for(*last, *options_) : ""});
    };
    const auto lacks = [&](std::string_view op, bool is_required) {
      send(is_required ? SuiteEvent::Kind::Missing : SuiteEvent::Kind::PassedOver, {.call = std::string(op)});
    };
    suite::Suite suite(device, {begins, fails, lacks});
    const suite::WatchAttempts watch([&](suite::Attempt attempt) {
      if (attempt.device.type() != device.type()) return;
      child.label(fmt::format("{} {}", ++attempts, current));
      last = std::move(attempt);
      if (attempts != last_attempt) return;
      send(SuiteEvent::Kind::Fault, {.command = command_for(*last, *options_)});
      std::_Exit(0);
    });
    for (std::size_t unit = next_; unit < (last_attempt < 0 ? units_.size() : next_ + 1); ++unit) {
      attempts = 0;
      if (units_[unit].empty()) {
        suite::check_topic(suite, check_.name);
      } else {
        child.label("0 " + units_[unit]);
        suite::check_samples(suite, *descriptions_, units_[unit], {options_->seed, options_->effort});
      }
      send(SuiteEvent::Kind::Unit, {});
    }
  }

  void note(const SuiteEvent& event) {
    const auto add_name = [&](std::vector<std::string>& names) {
      const auto place = std::ranges::lower_bound(names, event.fault.call);
      if (place == names.end() || *place != event.fault.call) names.insert(place, event.fault.call);
    };
    check_.checks += event.checks;
    switch (event.kind) {
      case SuiteEvent::Kind::Unit: ++next_; return;
      case SuiteEvent::Kind::PassedOver: add_name(check_.passed_over); return;
      case SuiteEvent::Kind::Missing: add_name(check_.missing); break;
      case SuiteEvent::Kind::Fault: check_.faults.push_back(event.fault); break;
    }
    ++check_.failed;
  }

  const CheckOptions* options_;
  Device device_;
  const samples::Descriptions* descriptions_;
  std::vector<std::string> units_;
  std::size_t next_ = 0;
  FamilyCheck check_;
};

}  // namespace

std::vector<FamilyCheck> run_suite(const CheckOptions& options, Device device) {
  std::map<std::string, std::vector<std::string>> families = suite::families();
  for (const std::string& name : options.families) {
    if (families.contains(name)) continue;
    std::string known;
    for (const auto& family : families) known += (known.empty() ? "" : ", ") + family.first;
    detail::fail<LookupError>("the suite has no family '{}'. It has {}.", name, known);
  }
  const std::vector<std::string> named = operators_matching(options.ops);
  for (auto& [name, units] : families) {
    if (options.ops.empty()) units.emplace(units.begin());
    std::erase_if(units, [&](const std::string& op) {
      return !options.ops.empty() && !std::ranges::binary_search(named, op);
    });
    if (!options.families.empty() && std::ranges::count(options.families, name) == 0) units.clear();
  }
  std::erase_if(families, [](const auto& family) { return family.second.empty(); });

  const samples::Descriptions descriptions = samples::descriptions_of_registry();
  std::vector<FamilyCheck> checks;
  for (const auto& [name, units] : families) {
    const FamilyCheck& check =
        checks.emplace_back(FamilyRun(options, device, descriptions, name, units).run());
    if (options.progress)
      options.progress(fmt::format("[{}/{}] {}: {} checks, {} failed", checks.size(), families.size(), name,
                                   check.checks, check.failed));
  }
  return checks;
}

}  // namespace opyard::workbench
