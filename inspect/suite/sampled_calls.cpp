#include "inspect/suite/sampled_calls.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <opyard/detail/format.h>
#include <opyard/layers/contracts.h>
#include <opyard/ops/random.h>

#include "inspect/samples/sampler.h"
#include "inspect/suite/comparison.h"
#include "inspect/suite/placed_call.h"

namespace opyard::suite {
namespace {

Call call_of(const samples::Sample& sample) {
  Call call{std::string(sample.op.name().substr(std::string_view("aten::").size())), {}};
  for (std::size_t i = 0; i < sample.args.size(); ++i) {
    const Argument& argument = sample.op.schema().arguments[i];
    if (argument.keyword_only) {
      call.keywords.emplace_back(argument.name, sample.args[i]);
    } else {
      call.args.push_back(sample.args[i]);
    }
  }
  return call;
}

/// What a call did on the CPU.
class Outcome {
 public:
  /// Throws ArgumentError if it is refused.
  explicit Outcome(const Call& call) {
    const PlacedCall placed(call, Device(), Placement::Exact);
    const std::uint64_t position = default_generator().advance(0);
    const CheckContracts contracts;
    const std::vector<Tensor> results = as_tensors(placed.run());
    is_random_ = default_generator().advance(0) != position;
    for (const Tensor& result : results) {
      const bool is_set = !is_random_ && !placed.op().has_tag("uninitialized");
      results_.push_back(is_set ? same_as(result) : Expected{result.dtype(), shape_of(result)});
      aliases_.push_back(placed.is_alias(result));
    }
    for (const Tensor& argument : placed.tensors()) {
      arguments_.push_back(same_as(argument));
      const auto is_result = [&](const Tensor& result) { return result.is_same(argument); };
      if (is_random_ && (placed.may_write(argument) || std::ranges::any_of(results, is_result)))
        arguments_.back().numbers.clear();
      epsilon_ = std::max(epsilon_, epsilon_of(argument.dtype()));
    }
  }

  bool is_random() const { return is_random_; }
  const std::vector<Expected>& results() const { return results_; }
  const std::vector<bool>& aliases() const { return aliases_; }

  /// `casts` allows another dtype.
  void check_results(const std::vector<Tensor>& results, bool casts = false) const {
    require(results.size() == results_.size(),
            fmt::format("{} results, not {}", results.size(), results_.size()));
    for (std::size_t i = 0; i < results.size(); ++i) {
      in_context(fmt::format("result {}", i), [&] { check_near(results[i], results_[i], casts); });
    }
  }

  /// Checks what the call has left in its tensors, other than the `targets` of its results.
  void check_arguments(const PlacedCall& call, const std::vector<Tensor>& targets = {}) const {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const Tensor& tensor = call.tensors()[i];
      if (std::ranges::any_of(targets, [&](const Tensor& target) { return target.is_same(tensor); }))
        continue;
      in_context(fmt::format("afterwards, tensor {}", i), [&] { check_near(tensor, arguments_[i], false); });
    }
  }

 private:
  /// Terms may be summed in another order, and are only as precise as the coarsest of the dtypes.
  void check_near(const Tensor& tensor, Expected expected, bool casts) const {
    const double coarsest = std::max(epsilon_, epsilon_of(expected.dtype));
    if (casts) expected.dtype = tensor.dtype();
    Options options;
    if (epsilon_of(expected.dtype) > 0) {
      options.epsilons = (coarsest > 1e-4 ? 4 : 64) * coarsest / epsilon_of(expected.dtype);
      for (const double number : expected.numbers) {
        const double size = std::isfinite(number) ? std::max(std::abs(number), 1.0) : 1;
        options.scale += 4 * size / static_cast<double>(expected.numbers.size());
      }
    }
    compare_one(tensor, expected, options);
  }

  std::vector<Expected> results_;
  std::vector<Expected> arguments_;
  std::vector<bool> aliases_;
  double epsilon_ = 0;
  bool is_random_ = false;
};

bool needs_data(Operator op) {
  return op.has_tag("dynamic_output_shape") || op.has_tag("data_dependent_output");
}

bool is_expanded(const Tensor& tensor) {
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.stride(dim) == 0 && tensor.size(dim) > 1) return true;
  }
  return false;
}

void check_placed(const Call& call, Device device, Placement placement, const Outcome& outcome) {
  const PlacedCall placed(call, device, placement);
  const std::vector<Value> results = placed.run();
  const std::vector<Tensor> tensors = as_tensors(results);
  outcome.check_results(tensors);
  outcome.check_arguments(placed);
  for (const Value& result : results) {
    for (const Tensor& tensor : tensors_in(result))
      require(tensor.device().type() == device.type(), "a result is on another device");
  }
  // With other strides, `reshape` and its like may copy or not.
  for (std::size_t i = 0; i < tensors.size() && placement == Placement::Exact; ++i) {
    require(placed.is_alias(tensors[i]) == outcome.aliases()[i], "it aliases otherwise than on the CPU");
  }
  try {
    placed.check_meta(results);
  } catch (const Error&) {
    if (!needs_data(placed.op())) throw;
  }
}

enum class Target : std::uint8_t { Empty, Contiguous, Sliced, Wider, Argument, InPlace };

/// The tensors for a form to write, or none if this call has no such ones.
std::vector<Tensor> targets_for(const PlacedCall& call, const Outcome& outcome, Target target) {
  std::vector<Tensor> targets;
  for (const Expected& result : outcome.results()) {
    const bool is_argument = target == Target::InPlace || (target == Target::Argument && targets.empty());
    if (is_argument) {
      const auto first = call.tensors().begin() + std::ssize(targets);
      const auto found = std::find_if(first, call.tensors().end(), [&](const Tensor& tensor) {
        return tensor.dtype() == result.dtype && shape_of(tensor) == result.shape && !is_expanded(tensor);
      });
      if (found == call.tensors().end() || (target == Target::InPlace && found != first)) return {};
      targets.push_back(*found);
      continue;
    }
    const bool widens = target == Target::Wider && result.dtype == ScalarType::Float32;
    // An operator with a `dtype` would compute in that of `out`.
    const bool has_dtype = std::ranges::count(call.schema().arguments, "dtype", &Argument::name) > 0;
    if (target == Target::Wider && targets.empty() && (!widens || has_dtype)) return {};
    targets.push_back(arranged(
        target == Target::Empty ? Shape{0} : result.shape, widens ? ScalarType::Float64 : result.dtype,
        target == Target::Sliced ? Arrangement::WithGaps : Arrangement::RowMajor, call.device()));
  }
  return targets;
}

void check_form(const Call& call, Device device, const Outcome& outcome, Operator form, Target target) {
  constexpr std::string_view names[] = {"an empty tensor", "a contiguous tensor", "a sliced tensor",
                                        "float64",         "an argument",         "'self'"};
  const PlacedCall placed(call, device, Placement::Exact);
  const std::vector<Tensor> targets = targets_for(placed, outcome, target);
  if (targets.empty()) return;
  in_context(fmt::format("{}, into {}", form.name(), names[static_cast<std::size_t>(target)]), [&] {
    const std::vector<Value> results =
        placed.run(form, target == Target::InPlace ? std::vector<Tensor>() : targets);
    require(results.empty() || std::ranges::equal(as_tensors(results), targets, &Tensor::is_same),
            "it does not return its target");
    outcome.check_results(targets, target == Target::Wider);
    outcome.check_arguments(placed, targets);
  });
}

void check_refused(const Call& call, Device device, std::string_view message) {
  const PlacedCall placed(call, device, Placement::Exact);
  require(placed.refusal().has_value(), fmt::format("only the CPU refuses it: {}", message));
  placed.check_unwritten(/*even_marked=*/true);
  // Some faults show only in the elements, as when a 0-dim tensor holds a number that does not fit.
  const Operator op = placed.op();
  if (needs_data(op) || op.has_tag("checks_elements") || op.has_tag("checks_divisor")) return;
  if (placed.tensors().size() > 1 && std::ranges::count(placed.tensors(), 0, &Tensor::dim) > 0) return;
  const std::string on_meta =
      PlacedCall(call, DeviceType::Meta, Placement::Exact).refusal().value_or("nothing");
  // The message starts with an operator's name, which on Meta may be that of an inner one.
  require(on_meta.ends_with(message.substr(message.find(' ') + 1)),
          fmt::format("the CPU says: {}\n  but Meta says: {}", message, on_meta));
}

/// Whether the operator takes the call.
bool check_sample(const samples::Sample& sample, const Call& call, Device device) {
  std::optional<Outcome> outcome;
  try {
    outcome.emplace(call);
  } catch (const ArgumentError& error) {
    check_refused(call, device, error.what());
    return false;
  }
  require(!outcome->is_random() || sample.op.has_tag("nondeterministic_seeded"),
          "it draws random numbers, but lacks the tag nondeterministic_seeded");
  for (const Placement placement : {Placement::Exact, Placement::Contiguous, Placement::Sliced}) {
    // A view may need the strides that it has.
    const bool needs_strides =
        std::ranges::count(outcome->aliases(), true) > 0 || sample.op.has_tag("addresses_storage");
    if (placement == Placement::Sliced && needs_strides) break;
    in_context(describe(placement), [&] { check_placed(call, device, placement, *outcome); });
  }
  if (const std::optional<Operator> form = out_form(sample.op)) {
    for (const Target target :
         {Target::Empty, Target::Contiguous, Target::Sliced, Target::Wider, Target::Argument})
      check_form(call, device, *outcome, *form, target);
  }
  if (const std::optional<Operator> form = in_place_form(sample.op)) {
    check_form(call, device, *outcome, *form, Target::InPlace);
  }
  return true;
}

void check_operator(Suite& suite, const samples::Descriptions& descriptions, const std::string& name,
                    Sampling sampling) {
  const samples::Description& description = samples::find_description(descriptions, name);
  if (description.op != name) {
    const Operator op = find_operator(description.op);
    require(out_form(op) == find_operator(name) || in_place_form(op) == find_operator(name),
            "its arguments are not those of " + description.op);
    return;
  }
  const samples::Sampler sampler(descriptions, name);
  const std::int64_t wanted = 24 * std::int64_t{sampling.effort};
  const std::int64_t failures = suite.failures();
  std::int64_t taken = 0;
  // An operator that lists its dtypes must take each.
  constexpr DtypeSet computed = dtypes::standard | dtypes::complex;
  const bool lists_real = description.dtypes != dtypes::standard && description.dtypes != computed;
  DtypeSet seen = lists_real ? DtypeSet() : dtypes::standard;
  for (std::int64_t number = 0; taken < wanted || seen != description.dtypes; ++number) {
    require(number < 20 * wanted, taken < wanted
                                      ? fmt::format("it takes only {} of {} samples", taken, number)
                                      : "it takes no sample of one of its `dtypes`");
    const std::optional<samples::Sample> sample = sampler.draw(number, {.seed = sampling.seed});
    if (!sample) continue;
    const Call call = call_of(*sample);
    suite.attempt(sample->to_string(), [&] {
      try {
        if (!check_sample(*sample, call, suite.device())) return;
      } catch (const DispatchError& error) {
        if (!suite.excuses(error)) throw;
      }
      seen = seen | sample->dtype;
      taken += computed.contains(sample->dtype) ? 1 : 0;
    });
    if (suite.failures() >= failures + 2) return;
  }
}

}  // namespace

void check_samples(Suite& suite, const samples::Descriptions& descriptions, const std::string& op,
                   Sampling sampling) {
  try {
    check_operator(suite, descriptions, op, sampling);
  } catch (const std::exception& error) {
    suite.attempt(op, [&] { require(false, error.what()); });
  }
}

}  // namespace opyard::suite
