#include "inspect/samples/sampler.h"

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/value/leaves.h>

#include "inspect/samples/evaluation.h"

namespace opyard::samples {
namespace {

std::string context_of(const Description& description) {
  return fmt::format("{}: the inputs of {}", description.place, description.op);
}

bool mentions(const Expression& expression, const std::string& name) {
  return (expression.kind == Expression::Kind::Name && expression.word == name) ||
         std::ranges::any_of(expression.parts, [&](const Expression& part) { return mentions(part, name); });
}

/// A misspelt argument would otherwise keep its default, and nobody would notice.
void check_used(const std::string& name, const std::vector<DescribedOperator>& chain) {
  for (const auto& [op, recipe, is_built_in] : chain) {
    if (std::ranges::count(op.schema().arguments, name, &Argument::name) > 0) return;
    for (const Recipe::Binding& binding : recipe.bindings) {
      if (mentions(binding.value, name)) return;
    }
  }
  throw Error(fmt::format("'{}' is no argument, and nothing uses it", name));
}

std::vector<DescribedOperator> chain_of(const Descriptions& descriptions, const Description& first) {
  std::vector<DescribedOperator> chain;
  const Description* next = &first;
  try {
    while (true) {
      if (next->text.empty())
        throw Error("they are not described. If its types say all, write `inputs: any`");
      if (chain.size() > descriptions.size()) throw Error("it is `like` itself");
      chain.push_back({find_operator(next->op), parse_recipe(next->text), next->is_built_in});
      const std::string& like = chain.back().recipe.like;
      if (like.empty()) break;
      const bool is_qualified = like.find("::") != std::string::npos;
      next = &find_description(descriptions,
                               next->op.substr(0, is_qualified ? 0 : next->op.find("::") + 2) + like);
    }
    next = &first;
    for (const Recipe::Binding& binding : chain[0].recipe.bindings) check_used(binding.name, chain);
    for (const Recipe::Domain& domain : chain[0].recipe.domains) check_used(domain.name, chain);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", context_of(*next), error.what()));
  }
  return chain;
}

}  // namespace

std::string describe(const ValueView& value) {
  if (value.tag() == Tag::Tensor) {
    const Tensor& tensor = value.tensor();
    return fmt::format("{}{}{}", to_string(tensor.dtype()), to_string(tensor.sizes()),
                       tensor.is_contiguous() ? "" : " by " + to_string(tensor.strides()));
  }
  if (value.tag() != Tag::TensorList && value.tag() != Tag::List) return value.to_string();
  std::string items;
  for_each_leaf(value, [&](const ValueView& item) { items += (items.empty() ? "" : ", ") + describe(item); });
  return "[" + items + "]";
}

std::string Sample::to_string() const {
  std::string text;
  for (std::size_t i = 0; i < args.size(); ++i) {
    text += fmt::format("{}{}={}", i == 0 ? "" : ", ", op.schema().arguments[i].name, describe(args[i]));
  }
  return fmt::format("{}({})", op.name(), text);
}

Sampler::Sampler(const Descriptions& descriptions, std::string_view op) {
  const Description& description = find_description(descriptions, op);
  context_ = context_of(description);
  chain_ = chain_of(descriptions, description);
  const std::vector<Argument>& arguments = find_operator(op).schema().arguments;
  is_in_place_ = !arguments.empty() && arguments[0].type.writes();
  for (const char letter : op) name_hash_ = name_hash_ * 1099511628211 + static_cast<unsigned char>(letter);
  dtype_set_ = chain_[0].recipe.dtypes.value_or(description.dtypes);
  // These two come twice, since only their results are precise enough to show a small fault.
  for (const ScalarType dtype : {ScalarType::Float32, ScalarType::Float64}) {
    if (dtype_set_.contains(dtype)) dtypes_.push_back(dtype);
  }
  for (const DtypeInfo& row : dtype_table) {
    if (dtype_set_.contains(row.dtype)) dtypes_.push_back(row.dtype);
  }
  if (dtypes_.empty()) throw Error(context_ + ": there is no dtype");
}

Sampler::~Sampler() = default;

std::optional<Sample> Sampler::draw(std::uint64_t number, const Options& options) const {
  const ScalarType smooth_dtype = options.complex ? ScalarType::Complex128 : ScalarType::Float64;
  const ScalarType dtype =
      options.dtype.value_or(options.smooth ? smooth_dtype : dtypes_[number % dtypes_.size()]);
  const std::uint64_t seed = name_hash_ + options.seed * 0xd1342543de82ef95 + number * 0x2545f4914f6cdd1d;
  // An expanded tensor cannot be written, and its equal elements are ties.
  Evaluation evaluation(chain_, Draw(seed, options.smooth, options.size, options.steering), dtype,
                        !is_in_place_ && !options.smooth && options.size == 0 && options.steering == nullptr);
  try {
    Sample sample{chain_[0].op, dtype, evaluation.arguments_of(chain_[0].op)};
    for (const Value& argument : sample.args) {
      sample.constant.push_back(evaluation.is_constant(argument));
      sample.hermitian.push_back(evaluation.is_hermitian(argument));
    }
    return sample;
  } catch (const NoCall&) {
    return std::nullopt;
  } catch (const Error& error) {
    if (options.steering != nullptr && dynamic_cast<const TooLarge*>(&error) != nullptr) return std::nullopt;
    throw Error(fmt::format("{}: {}", context_, error.what()));
  }
}

}  // namespace opyard::samples
