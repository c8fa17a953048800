#include "core/registry/validation.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>

#include "core/dispatcher/signature_check.h"

namespace opyard::detail {
namespace {

constexpr std::size_t max_named_kernels = 5;

/// Whether a kernel that handles one handles the other: `int` and `SymInt`, or `int[2]` and `int[]`.
bool carried_alike(const Type& a, const Type& b) {
  return a.kind == b.kind && (a.kind != TypeKind::Object || a.name == b.name) &&
         std::ranges::equal(a.elements, b.elements, carried_alike);
}

/// Why a kernel that knows the first `known` arguments of `expected` cannot serve `schema`; empty if it can.
std::string difference(const Schema& expected, std::size_t known, const Schema& schema) {
  if (known > schema.arguments.size()) {
    return fmt::format("it takes argument '{}'", expected.arguments[schema.arguments.size()].name);
  }
  for (std::size_t i = 0; i < schema.arguments.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    if (i >= known) {
      if (!argument.default_value || schema.variadic_arguments)
        return fmt::format("it lacks argument '{}'", argument.name);
    } else if (const Argument& old = expected.arguments[i]; old.name != argument.name ||
                                                            !carried_alike(old.type, argument.type) ||
                                                            (old.type.writes() && !argument.type.writes())) {
      return fmt::format("it takes '{}' where the schema has '{}'", to_string(old), to_string(argument));
    }
  }
  if (expected.variadic_arguments != schema.variadic_arguments) return "only one of them takes '...'";
  if (expected.variadic_returns != schema.variadic_returns ||
      !std::ranges::equal(expected.returns, schema.returns, carried_alike, &Argument::type,
                          &Argument::type)) {
    return "its results differ";
  }
  return {};
}

std::string fault_of(const KernelRecord& kernel, const Slot& slot) {
  if (kernel.is_fallthrough() || kernel.written_for == &slot.schema) return {};
  if (kernel.data.signature != nullptr) {
    if (std::string fault = mismatch(*kernel.data.signature, slot); !fault.empty()) return fault;
  }
  if (kernel.written_for == nullptr) return {};
  return difference(*kernel.written_for, std::min(kernel.arity(), kernel.written_for->arguments.size()),
                    slot.schema);
}

std::string definition_text(const DefinitionRecord& definition) {
  return fmt::format("\n  {}: {}{}", definition.origin.brief(), definition.slot->schema.to_string(),
                     definition.mixes_devices ? ", mixing devices" : "");
}

bool reads_as_zero_by_mistake(const Literal& literal) {
  const std::size_t x = literal.text.find_first_of("xX");
  if (literal.kind == Literal::Kind::Int && x != std::string::npos && x > 0 && literal.text[x - 1] == '0') {
    return literal.text.find_first_not_of('0', x + 1) != std::string::npos;
  }
  return std::ranges::any_of(literal.items, reads_as_zero_by_mistake);
}

}  // namespace

void validate(const OperatorEntry& op) {
  if (op.definitions.empty()) return;
  const DefinitionRecord& first = *op.definitions.front();
  for (const DefinitionRecord* other : op.definitions) {
    if (other->slot == first.slot && other->mixes_devices == first.mixes_devices) continue;
    fail<RegistrationError>(
        "{} is defined already, with another schema.{}{}\n  Use the same schema, or another overload name.",
        op.name, definition_text(first), definition_text(*other));
  }

  std::string faults;
  std::size_t count = 0;
  for (const KernelRecord* kernel : op.kernels) {
    const std::string fault = fault_of(*kernel, *first.slot);
    if (fault.empty() || ++count > max_named_kernels) continue;
    faults += fmt::format("{}the {} kernel ({}) does not fit its schema: {}.", count > 1 ? "\n  And " : "",
                          kernel->key.name(), kernel->origin.brief(), fault);
  }
  if (count > max_named_kernels) faults += fmt::format("\n  And {} more.", count - max_named_kernels);
  if (count > 0) fail<RegistrationError>("{}: {}{}", op.name, faults, definition_text(first));
}

void validate(std::span<const KeyRecord* const> keys) {
  for (const KeyRecord* key : keys) {
    const KeyRecord* first = *std::ranges::find(keys, key->bit, &KeyRecord::bit);
    if (first == key) continue;
    fail<RegistrationError>("{} cannot be added ({}): it has been added already ({})", bit_name(key->bit),
                            key->origin.brief(), first->origin.brief());
  }
}

void validate(const Schema& schema) {
  for (const Argument& argument : schema.arguments) {
    if (!argument.default_value || !reads_as_zero_by_mistake(*argument.default_value)) continue;
    fail<RegistrationError>("{}: write the default of '{}' in decimal. PyTorch reads a hexadecimal one as 0.",
                            schema.name, argument.name);
  }
}

}  // namespace opyard::detail
