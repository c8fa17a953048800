#include "graph/optimizer/formulas.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>

#include <opyard/detail/format.h>

namespace opyard::detail::tracer::optimizer {
namespace {

using Activation = FusedActivation::Kind;

/// Longer than any formula here, in calls and in letters.
constexpr std::size_t most_formula_calls = 10;
constexpr std::size_t most_formula_letters = 200;

template <class Meaning>
using Formula = std::pair<std::string_view, Meaning>;

constexpr Formula<Activation> activations[] = {
    {"hardswish(x)", Activation::Hardswish},
    {"mul(hardsigmoid(x),x)", Activation::Hardswish},
    {"div(mul(clamp(clamp(add(3,x),0,inf),-inf,6),x),6)", Activation::Hardswish},
    {"div(mul(clamp(add(3,x),0,6),x),6)", Activation::Hardswish},
    {"mul(div(clamp(add(3,x),0,6),6),x)", Activation::Hardswish},
    {"hardsigmoid(x)", Activation::Hardsigmoid},
    {"div(clamp(clamp(add(3,x),0,inf),-inf,6),6)", Activation::Hardsigmoid},
    {"div(clamp(add(3,x),0,6),6)", Activation::Hardsigmoid},
    {"sigmoid(x)", Activation::Sigmoid},
    {"silu(x)", Activation::Silu},
    {"mul(sigmoid(x),x)", Activation::Silu},
    {"div(x,add(1,exp(neg(x))))", Activation::Silu},
    {"tanh(x)", Activation::Tanh},
    {"gelu(x,\"none\")", Activation::Gelu},
    {"mul(add(1,erf(div(x,1.4142135))),mul(0.5,x))", Activation::Gelu},
    {"gelu(x,\"tanh\")", Activation::GeluTanh},
    {"mul(add(1,tanh(mul(0.7978846,add(mul(0.044715,pow(x,3)),x)))),mul(0.5,x))", Activation::GeluTanh},
};

constexpr Formula<Softmax> softmaxes[] = {
    {"softmax(x,-1)", Softmax::Plain},
    {"_softmax(x,-1)", Softmax::Plain},
    {"_safe_softmax(x,-1)", Softmax::Safe},
    {"where(logical_not(any(logical_not(eq(x,-inf)),-1,True)),full_like(_softmax(x,-1),0),_softmax(x,-1))",
     Softmax::Safe},
};

/// Of a call that clamps its first argument to constant bounds.
std::optional<FusedActivation> bounds_of(const Draft& draft, Position position) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::string_view name = draft.free_name(position);
  if (name == "relu") return FusedActivation{Activation::Clamp, 0, infinity};
  if (name == "relu6") return FusedActivation{Activation::Clamp, 0, 6};
  if (!is_among(name, {"hardtanh", "clamp", "clip", "clamp_min", "clamp_max"})) return std::nullopt;
  const Call& call = draft.flow.call(position);
  const auto bound = [&](std::string_view argument, float absent) {
    if (literal_of(call, argument) == ValueView()) return absent;
    // The operator may refuse one that float32 cannot hold.
    const double given = draft.number(*argument_of(call, argument)).value_or(NAN);
    return std::abs(given) <= std::numeric_limits<float>::max() ? static_cast<float>(given) : NAN;
  };
  const float min = bound(name == "hardtanh" ? "min_val" : "min", -infinity);
  const float max = bound(name == "hardtanh" ? "max_val" : "max", infinity);
  if (!(min <= max) || (std::isinf(min) && std::isinf(max))) return std::nullopt;
  return FusedActivation{Activation::Clamp, min, max};
}

/// Writes the neighbouring calls that start at a tensor's first use as formulas of that tensor, `x`.
class FormulaReader {
 public:
  FormulaReader(const Draft& draft, VariableId x)
      : draft_(draft), flow_(draft.flow), texts_{{x, "x"}}, open_uses_(flow_.users(x).size()) {}

  /// False if the call is no function of the earlier ones.
  bool read(Position position) {
    const std::string_view name = draft_.free_name(position);
    const std::optional<VariableId> result = name.empty() ? std::nullopt : flow_.result_of(position);
    // The last call's text would not show one whose result has no use, such as a write through a view.
    if (!result || flow_.users(*result).empty()) return false;
    const Call& call = flow_.call(position);
    const std::optional<VariableId> first = call.args.empty() ? std::nullopt : flow_.tensor_of(call.args[0]);
    if (!first || !texts_.contains(*first)) return false;

    std::vector<std::string> parts;
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if ((i > 0 && writes_argument(call, i)) || !add_part(parts, call, i)) return false;
    }
    if (name == "add" || name == "mul") std::ranges::sort(parts);
    std::string text;
    if (const std::optional<FusedActivation> bounds = bounds_of(draft_, position)) {
      text = fmt::format("clamp({},{},{})", parts[0], bounds->min, bounds->max);
    } else {
      for (const std::string& part : parts)
        text.append(text.empty() ? fmt::format("{}(", name) : ",").append(part);
      text += ')';
    }
    if (text.size() > most_formula_letters) return false;
    if (flow_.facts(position).writes) texts_.erase(*first);
    texts_[last_ = *result] = std::move(text);
    open_uses_ += flow_.users(last_).size();
    calls.push_back(position);
    return true;
  }

  VariableId result() const { return last_; }
  /// Empty if a call outside the formula uses a part of it.
  std::string_view text() const {
    return open_uses_ == flow_.users(last_).size() ? std::string_view(texts_.at(last_)) : "";
  }

  std::vector<Position> calls;

 private:
  /// It leaves out options that ask for nothing.
  bool add_part(std::vector<std::string>& parts, const Call& call, std::size_t index) {
    const Operand& operand = call.args[index];
    const std::string& name = call.op.value().schema().arguments[index].name;
    if (const auto found = texts_.find(operand.variable); flow_.tensor_of(operand) && found != texts_.end()) {
      parts.push_back(found->second);
      --open_uses_;
    } else if (std::optional<double> number = draft_.number(operand)) {
      if (name == "dim" && *number >= 0)
        *number -= static_cast<double>(flow_.variable(call.args[0].variable).geometry.sizes.size());
      if (name != "alpha") parts.push_back(fmt::format("{}", static_cast<float>(*number)));
      return name != "alpha" || *number == 1;
    } else if (operand.kind != Operand::Kind::Literal) {
      return false;
    } else if (const ValueView& value = operand.literal; !value.is_none() && value != ValueView(false) &&
                                                         value != ValueView(ScalarType::Float32) &&
                                                         value != ValueView(MemoryFormat::Preserve)) {
      parts.push_back(value.to_string());
    }
    return true;
  }

  const Draft& draft_;
  const Dataflow& flow_;
  std::map<VariableId, std::string> texts_;
  std::size_t open_uses_;  ///< Of the variables so far, by calls that have not been read.
  VariableId last_ = 0;
};

/// Takes the longest that follows.
template <class Meaning, std::size_t count>
std::optional<Meaning> take_formula(Chain& chain, const Formula<Meaning> (&formulas)[count]) {
  const std::span<const Position> users = chain.draft().flow.users(chain.end());
  if (users.empty()) return std::nullopt;
  const Chain start = chain;
  FormulaReader reader(chain.draft(), chain.end());
  std::optional<Meaning> meaning;
  for (Position position = users[0]; reader.calls.size() < most_formula_calls && reader.read(position);
       ++position) {
    const auto* const found = std::ranges::find(formulas, reader.text(), &Formula<Meaning>::first);
    Chain longer = start;
    if (found == std::end(formulas) || !longer.take(reader.calls, reader.result())) continue;
    chain = std::move(longer);
    meaning = found->second;
  }
  return meaning;
}

}  // namespace

FusedActivation take_activation(Chain& chain) {
  if (const std::optional<Activation> kind = take_formula(chain, activations)) return {*kind};
  const std::optional<Position> next = chain.next();
  const std::optional<FusedActivation> bounds = next ? bounds_of(chain.draft(), *next) : std::nullopt;
  if (bounds) chain.take_next();
  return bounds.value_or(FusedActivation());
}

std::optional<Softmax> take_softmax(Chain& chain) { return take_formula(chain, softmaxes); }

}  // namespace opyard::detail::tracer::optimizer
