// From a call that failed to the smallest that fails alike, in a process that has made no other.

#include <algorithm>

#include <opyard/detail/format.h>

#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/command_line.h"
#include "inspect/workbench/message.h"
#include "inspect/workbench/trials.h"

namespace opyard::workbench {
namespace {

class Investigation {
 public:
  Investigation(const Bench& bench, const Subject& subject, const Trial& failed)
      : bench_(bench),
        subject_(&subject),
        best_(failed),
        deadline_(seconds_now() + (failed.outcome.kind == "hang" ? 0.7 : 2.5)) {}

  KernelFault run(const std::vector<Trial>& trials) {
    const bool is_hang = best_.outcome.kind == "hang";
    std::string remark;
    if (best_.outcome.kind != "constant") {
      best_.spec.sizes = sizes_of(best_.spec);
      if (best_.outcome.kind == "state" && best_.outcome.is_second_call && best_.spec.digests.empty())
        try_second_call_alone();
      // A race may take a few tries.
      if (is_hang || fails({best_.spec}) || fails({best_.spec}) || fails({best_.spec})) {
        // Another call would have other digests.
        if (best_.spec.digests.empty()) shrink();
      } else if (!find_earlier_call(trials)) {
        remark =
            "\nAlone in a new process the call passed, so it depends on earlier calls, or on the timing of "
            "threads.";
      }
    }
    KernelFault fault = describe_call();
    fault.kind = earlier_ ? "state" : best_.outcome.kind;
    fault.message = (earlier_ ? "after another call, " : "") +
                    (is_hang ? trials.back() : best_).outcome.message + remark + advice();
    return fault;
  }

 private:
  /// Runs them in one process, and gives the first that fails as the original did.
  std::optional<Trial> first_failure(const std::vector<Spec>& specs) const {
    TrialLimits limits{.seconds = std::max(deadline_ - seconds_now(), 0.05), .is_quiet = true};
    // A smaller call is quicker than the one that has had the full time.
    if (best_.outcome.kind == "hang") limits.timeout = timeout_of(bench_, *subject_) / 16;
    const std::vector<Trial> trials = run_trials(bench_, *subject_, specs, limits);
    if (trials.empty() || trials.back().outcome.status != Outcome::Status::Failed ||
        trials.back().outcome.kind != best_.outcome.kind)
      return std::nullopt;
    return trials.back();
  }

  /// Its elements, and not the call before it, may be what shows the fault.
  void try_second_call_alone() {
    Spec spec = best_.spec;
    spec.skips_first_call = true;
    const std::vector<Trial> trials = run_trials(bench_, *subject_, {spec}, {.is_quiet = true});
    if (!trials.empty() && trials[0].outcome.status == Outcome::Status::Failed &&
        !trials[0].outcome.is_second_call)
      best_ = trials[0];
  }

  bool fails(const std::vector<Spec>& specs) {
    const std::optional<Trial> trial = first_failure(specs);
    if (trial) best_.outcome = trial->outcome;
    return trial.has_value();
  }

  /// Takes the first of these that fails, also alone.
  bool take_first(const std::vector<Spec>& specs) {
    if (specs.empty() || seconds_now() > deadline_) return false;
    std::optional<Trial> trial = first_failure(specs);
    if (trial && specs.size() > 1 && best_.outcome.kind != "hang") trial = first_failure({trial->spec});
    if (!trial) return false;
    best_ = *trial;
    if (!best_.outcome.sizes.empty()) best_.spec.sizes = best_.outcome.sizes;
    return true;
  }

  template <class Change>
  void try_with(const Change& change) {
    Spec spec = best_.spec;
    if (change(spec)) take_first({spec});
  }

  /// Whether a call with the same sizes but one, which is smaller, fails too.
  bool shrink_size(std::size_t position) {
    std::vector<Spec> specs;
    const std::int64_t size = best_.spec.sizes[position];
    const auto add = [&](std::int64_t smaller) {
      if (smaller >= size || smaller < 1 || (!specs.empty() && specs.back().sizes[position] >= smaller))
        return;
      // Other elements may show it where these do not.
      for (std::uint64_t other = 0; other < (smaller == 1 ? 8 : smaller <= 4 ? 3 : 1); ++other) {
        specs.push_back(best_.spec);
        specs.back().sizes[position] = smaller;
        specs.back().seed += other;
      }
    };
    for (std::int64_t smaller = 1; smaller <= 9; ++smaller) add(smaller);
    for (std::int64_t power = 16; power < size; power *= 2) {
      add(power);
      add(power + 1);
    }
    return take_first(specs);
  }

  void simplify() {
    try_with(
        [](Spec& spec) { return std::exchange(spec.strides, Strides::Contiguous) != Strides::Contiguous; });
    // Unlike those that were drawn, these suit a call of any rank.
    for (const Strides strides : {Strides::Transposed, Strides::Stepped}) {
      try_with([&](Spec& spec) { return std::exchange(spec.strides, strides) == Strides::AsDrawn; });
    }
    // A kink in a gradient, or a lost digit, needs more than whole numbers.
    for (const Values values : {Values::Fine, Values::AsDrawn, Values::Whole}) {
      if (!best_.spec.is_gradient || values == Values::Fine)
        try_with([&](Spec& spec) { return std::exchange(spec.values, values) > values; });
    }
  }

  void shrink() {
    const auto shrink_sizes = [&] {
      for (std::size_t i = 0; i < best_.spec.sizes.size(); ++i) shrink_size(i);
    };
    shrink_sizes();
    simplify();
    // Other draws have other ranks, and the defaults of the other arguments.
    if (best_.spec.sizes.size() > 1 || !best_.spec.plain) {
      const std::int64_t longest = best_.spec.sizes.empty() ? 1 : std::ranges::max(best_.spec.sizes);
      std::int64_t product = 1;
      for (const std::int64_t size : best_.spec.sizes) product *= size;
      for (const std::size_t count : {1, 2, 3}) {
        if (count > best_.spec.sizes.size() || take_first(plain_calls_with(count, longest))) break;
        if (count == 1 && product != longest && take_first(plain_calls_with(count, product))) break;
      }
    }
    shrink_sizes();
    try_with([](Spec& spec) {
      return std::exchange(spec.dtype, ScalarType::Float32) != ScalarType::Float32 && !spec.is_gradient;
    });
  }

  /// Calls like the best that draw that many sizes.
  std::vector<Spec> plain_calls_with(std::size_t count, std::int64_t longest) {
    if (counts_.empty()) {
      in_child(
          [&](const Runner& runner, const Child& child) {
            for (std::uint64_t number = 0; number < 24; ++number) {
              Outcome outcome;
              runner.draw({.source = best_.spec.source,
                           .number = number,
                           .dtype = best_.spec.dtype,
                           .plain = true,
                           .sizes = Shape(8, 2),
                           .is_gradient = best_.spec.is_gradient},
                          outcome);
              child.send(encode(outcome.sizes.size()));
            }
          },
          [&](std::string_view message) { counts_.push_back(decode<std::size_t>(message)); });
    }
    std::vector<Spec> specs;
    for (std::uint64_t number = 0; number < counts_.size() && specs.size() < 3; ++number) {
      if (counts_[number] != count) continue;
      Spec spec = best_.spec;
      spec.number = number;
      spec.plain = true;
      spec.sizes.assign(count, std::min<std::int64_t>(longest, 2));
      spec.sizes.back() = longest;
      specs.push_back(spec);
    }
    return specs;
  }

  /// For a fault that the call alone does not show: one earlier call after which it does.
  bool find_earlier_call(const std::vector<Trial>& trials) {
    std::vector<Spec> earlier;
    for (const Trial& trial : trials) {
      if (trial.outcome.status == Outcome::Status::Passed) earlier.push_back(trial.spec);
    }
    // A static that the first call set, or else what one of the last left.
    if (!earlier.empty()) std::reverse(earlier.begin() + 1, earlier.end());
    for (const Spec& spec : earlier) {
      if (seconds_now() > deadline_) break;
      if (!fails({spec, best_.spec})) continue;
      earlier_ = spec;
      return true;
    }
    return false;
  }

  /// Drawing may call an operator, so it too is kept out of this process.
  template <class Body>
  void in_child(const Body& body, const Child::Receiver& receive) const {
    run_isolated(
        *bench_.options, true,
        [&](const Child& child) {
          Runner runner(bench_, *subject_, child, timeout_of(bench_, *subject_));
          body(runner, child);
        },
        receive);
  }

  Shape sizes_of(const Spec& spec) const {
    Shape sizes = spec.sizes;
    in_child(
        [&](const Runner& runner, const Child& child) {
          Outcome outcome;
          if (runner.draw(spec, outcome)) child.send(encode(outcome.sizes));
        },
        [&](std::string_view message) { sizes = decode<Shape>(message); });
    return sizes;
  }

  KernelFault describe_call() const {
    KernelFault fault;
    in_child([&](Runner& runner, const Child& child) { send_commands(runner, child); },
             [&](std::string_view message) { fault = decode<KernelFault>(message); });
    return fault;
  }

  /// It sends what it has before each step that runs a plugin's code, which may crash.
  void send_commands(Runner& runner, const Child& child) const {
    const Subject& subject = *subject_;
    Outcome ignored;
    const std::optional<Case> made = runner.draw(best_.spec, ignored);
    if (!made) return;
    std::vector<Args> calls;
    if (const std::optional<Case> before = earlier_ ? runner.draw(*earlier_, ignored) : std::nullopt;
        before && earlier_)
      calls = {before->args, with_other_elements(*before, *earlier_).args};
    calls.push_back(made->args);
    if (best_.outcome.is_second_call) calls.push_back(with_other_elements(*made, best_.spec).args);

    CommandWriter writer(*bench_.options);
    KernelFault found{.call = call_text(subject.op, calls.back()),
                      .arguments = writer.json_arguments(subject.op, calls.back())};
    CommandWriter::Target target{subject.op,
                                 subject.role == Subject::Role::Backend ? selector_of(subject.kernel) : "",
                                 subject.device, best_.outcome.kind == "contract"};
    if (writer.can_load(subject.kernel)) found.command = writer.command(target, calls);
    child.send(encode(found));
    if (found.command.empty()) return;

    if (!best_.outcome.argument.empty()) {
      target.gradient_of = best_.outcome.argument;
      target.gradient_weights = runner.gradient_weights(best_.spec, *made);
      found.command = writer.command(target, {made->args});
    } else if (subject.against) {
      if (std::ranges::none_of(kernels_of(*subject.against),
                               [&](const KernelInfo& kernel) { return writer.can_load(kernel); }))
        return;
      found.reference_command = writer.command(
          {.op = *subject.against}, {ArgumentMap(subject.op, *subject.against).apply(calls.back())});
    } else if (const Placed* const reference = runner.reference_for(calls.back());
               reference != nullptr && writer.can_load(reference->kernel)) {
      found.reference_command =
          writer.command({reference->op, selector_of(reference->kernel), reference->device}, {calls.back()});
    }
    child.send(encode(found));
  }

  std::string advice() const {
    const std::string_view values = describe(best_.spec.values);
    std::string text = values.empty() ? "" : fmt::format("\nThe inputs have {}.", values);
    const bool is_unusual =
        best_.spec.values >= Values::Huge && subject_->sources.kind != Sources::Kind::Examples;
    if (is_unusual && !subject_->is_override)
      text += " If it need not take those, describe its inputs as `within -1e4..1e4`.";
    if (best_.spec.strides == Strides::Misaligned)
      text += "\nAn input does not start at a multiple of 64 bytes, and ends where its memory does.";
    if (best_.spec.strides == Strides::Repeated) text += "\nOne tensor was given for two arguments.";
    return text;
  }

  Bench bench_;
  const Subject* subject_;
  Trial best_;
  std::optional<Spec> earlier_;
  double deadline_;
  std::vector<std::size_t> counts_;  ///< How many sizes each of the first numbers draws.
};

}  // namespace

KernelFault investigate(const Bench& bench, const Subject& subject, const std::vector<Trial>& trials) {
  return Investigation(bench, subject, trials.back()).run(trials);
}

}  // namespace opyard::workbench
