#include "core/dispatcher/signature_check.h"

#include <opyard/detail/fail.h>

#include "core/value/type_check.h"

namespace opyard::detail {
namespace {

std::string argument_mismatch(std::span<const Parameter> parameters, const Slot& slot) {
  if (slot.schema.variadic_arguments || slot.schema.variadic_returns)
    return "a schema with '...' is boxed only";
  if (parameters.size() > slot.argument_count) {
    return fmt::format("it has {} arguments, but the schema has {}", parameters.size(), slot.argument_count);
  }
  for (std::size_t i = 0; i < slot.argument_count; ++i) {
    const Argument& argument = slot.argument(i);
    if (i >= parameters.size()) {
      if (!argument.default_value) return fmt::format("it lacks argument '{}'", argument.name);
    } else if (!carries(parameters[i].type, argument.type)) {
      return fmt::format("argument '{}' is {} in the schema, but {} in the signature", argument.name,
                         argument.type.spelling(), spelling(parameters[i].type));
    }
  }
  return {};
}

std::string result_mismatch(const Signature& signature, const Slot& slot) {
  if (signature.results.size() != slot.result_count) {
    return fmt::format("it has {} results, but the schema has {}", signature.results.size(),
                       slot.result_count);
  }
  for (std::size_t i = 0; i < slot.result_count; ++i) {
    const Parameter& result = signature.results[i];
    if (!carries(result.type, slot.result(i).type)) {
      return fmt::format("result {} is {} in the schema, but {} in the signature", i,
                         slot.result(i).type.spelling(), spelling(result.type));
    }
    if (result.passing == Passing::Value) continue;
    if (slot.returned[i] < 0) {
      return fmt::format(
          "result {} is a reference, but the schema does not mark it as a written argument, as in "
          "(Tensor(a!) self) -> Tensor(a!)",
          i);
    }
    const auto source = static_cast<std::size_t>(slot.returned[i]);
    if (source >= signature.arguments.size() || signature.arguments[source].passing < result.passing) {
      return fmt::format("result {} refers to argument '{}', which must then be such a reference too", i,
                         slot.argument(source).name);
    }
  }
  return {};
}

template <class Spell>
std::string join(std::span<const Parameter> parameters, const Spell& spell) {
  std::string text;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    text.append(i > 0 ? ", " : "").append(spell(parameters[i], i));
  return text;
}

}  // namespace

std::string mismatch(const Signature& signature, const Slot& slot) {
  const std::string fault = argument_mismatch(signature.arguments, slot);
  return fault.empty() ? result_mismatch(signature, slot) : fault;
}

std::string to_string(const Signature& signature) {
  const auto numbered = [](const Parameter& parameter, std::size_t i) {
    return fmt::format("{} _{}", spelling(parameter.type), i);
  };
  const std::string results = join(signature.results, numbered);
  return fmt::format("({}) -> {}", join(signature.arguments, numbered),
                     signature.results.size() == 1 ? results : fmt::format("({})", results));
}

std::string infer_schema(std::string_view name, const Signature& signature) {
  std::size_t written = 0;
  const std::string arguments = join(signature.arguments, [&](const Parameter& parameter, std::size_t i) {
    if (parameter.passing == Passing::Reference) return fmt::format("Tensor(a{}!) _{}", written++, i);
    return fmt::format("{} _{}", spelling(parameter.type), i);
  });
  std::size_t returned = 0;
  const std::string results = join(signature.results, [&](const Parameter& result, std::size_t /*i*/) {
    if (result.passing == Passing::Value || returned == written) return spelling(result.type);
    return fmt::format("Tensor(a{}!)", returned++);
  });
  if (returned != 0 && returned != written) {
    fail<RegistrationError>(
        "{}: which of its Tensor& arguments it returns cannot be inferred. Write the schema out.", name);
  }
  return fmt::format("{}({}) -> ({})", name, arguments, results);
}

}  // namespace opyard::detail
