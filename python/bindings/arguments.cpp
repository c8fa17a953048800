#include "python/bindings/arguments.h"

#include <algorithm>
#include <cmath>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/ops/literal.h>
#include <opyard/value/leaves.h>

namespace opyard::python {
namespace {

/// A Conversion takes no context, so the arguments that are being bound wait here.
constinit thread_local std::span<const ValueView> being_bound;

DtypeCategory category(ScalarType dtype) { return dtype_info(dtype).category; }

/// The dtype that holds it exactly.
ScalarType exact_dtype(Scalar number) {
  if (number.is_int()) return number.exceeds_int64() ? ScalarType::UInt64 : ScalarType::Int64;
  if (number.is_bool()) return ScalarType::Bool;
  return number.is_float() ? ScalarType::Float64 : ScalarType::Complex128;
}

/// PyTorch passes the 2 of `x * 2` as the Tensor of `mul.Tensor`. Such a number may raise the category of the
/// result, to that category's default dtype, but never its width.
std::optional<Value> number_as_tensor(ValueView value, const Type& type) {
  if (type.kind != TypeKind::Tensor || type.writes() || !value.is_in(tag_sets::numbers)) return std::nullopt;
  const Tensor* peer = nullptr;
  for (const ValueView& other : being_bound) {
    if (other.tag() != Tag::Tensor) continue;
    if (peer == nullptr || category(other.tensor().dtype()) > category(peer->dtype())) peer = &other.tensor();
  }
  if (peer == nullptr) return std::nullopt;

  const auto number = value.to<Scalar>();
  const ScalarType own = exact_dtype(number);
  if (category(own) > category(peer->dtype())) return tensor(number);
  return tensor(number, {.dtype = peer->dim() == 0 ? peer->dtype() : own});
}

bool is_written(const detail::BoundCall& call, const Argument& argument) {
  if (argument.type.writes()) return true;
  if (!argument.name.starts_with("running_") || !call.op.has_tag("updates_running_stats")) return false;
  const std::vector<Argument>& all = call.op.schema().arguments;
  const auto training = std::ranges::find(all, "training", &Argument::name);
  if (training == all.end()) return true;
  const ValueView& value = call.args[training - all.begin()];
  return value.tag() != Tag::Bool || value.to<bool>();
}

}  // namespace

Arguments::Arguments(std::string_view op, const nb::tuple& args, const nb::dict& kwargs)
    : names_(nullptr), own_names_(nb::tuple(kwargs.keys())) {
  names_ = own_names_.ptr();
  const std::size_t total = args.size() + kwargs.size();
  for (const nb::handle object : args) add(op, object, total);
  for (const nb::handle object : kwargs.values()) add(op, object, total);
}

void Arguments::add(std::string_view op, nb::handle object, std::size_t total) {
  try {
    Value value = to_argument(object, copies_);
    values_.push_back(value);
    if (!value.is_in(tag_sets::immediate)) owned_.push_back(std::move(value));
  } catch (const ArgumentError& error) {
    const std::size_t positional = total - keyword_count();
    const std::size_t i = values_.size();
    if (i < positional) detail::fail<ArgumentError>("{}: argument {}: {}", op, i + 1, error.what());
    detail::fail<ArgumentError>("{}: argument '{}': {}", op, text_in(PyTuple_GetItem(names_, i - positional)),
                                error.what());
  }
}

std::vector<Keyword> Arguments::keywords() const {
  std::vector<Keyword> keywords;
  keywords.reserve(keyword_count());
  for (const ValueView& value : values().last(keyword_count()))
    keywords.push_back({text_in(PyTuple_GetItem(names_, keywords.size())), value});
  return keywords;
}

detail::BoundCall Arguments::without_lost_writes(detail::BoundCall bound) const {
  if (!has_copies()) return bound;
  for (std::size_t i = 0; const Argument& argument : bound.op.schema().arguments) {
    for_each_tensor(bound.args[i++], [&](const Tensor& tensor) {
      const auto is_it = [&](const Tensor& copy) { return copy.is_same(tensor); };
      if (std::ranges::none_of(copies_, is_it) || !is_written(bound, argument)) return;
      detail::fail<ArgumentError>(
          "{}: argument '{}' is written, but the array is read-only, reversed, misaligned or lazily negated, "
          "so no tensor can share its memory. Pass a writable copy.",
          bound.op.name(), argument.name);
    });
  }
  return bound;
}

detail::BoundCall Arguments::bind(std::string_view name) const {
  being_bound = values();
  return without_lost_writes(detail::bind_call(name, values().first(values_.size() - keyword_count()),
                                               keywords(), number_as_tensor));
}

detail::BoundCall Arguments::bind(Operator op) const {
  being_bound = values();
  detail::Binding binding = detail::bind(op.schema(), values().first(values_.size() - keyword_count()),
                                         keywords(), number_as_tensor);
  if (!binding.fault.empty()) {
    detail::fail<ArgumentError>("{}: {}\n  Its schema: {}", op.name(), binding.fault,
                                op.schema().to_string());
  }
  return without_lost_writes({op, std::move(binding.values), std::move(binding.converted)});
}

std::optional<detail::BoundCall> Arguments::bind_keeping_numbers(std::string_view name) const {
  const auto is_narrow_peer = [](const ValueView& value) {
    if (value.tag() != Tag::Tensor || value.tensor().dim() != 0) return false;
    const ScalarType dtype = value.tensor().dtype();
    return dtype != ScalarType::Float32 && element_size(dtype) < sizeof(double);
  };
  if (!name.starts_with("aten::") || std::ranges::none_of(values(), is_narrow_peer)) return std::nullopt;
  const auto positional = values().first(values_.size() - keyword_count());
  const auto fits_as_it_is = [&](Operator op) {
    return detail::bind(op.schema(), positional, keywords(), nullptr).fault.empty();
  };
  const std::string_view base = name.substr(0, name.find('.'));
  if (std::ranges::any_of(find_overloads(name), fits_as_it_is) ||
      std::ranges::none_of(find_overloads(base), fits_as_it_is)) {
    return std::nullopt;
  }
  // Only a call that the named overload takes, given tensors for its numbers.
  const detail::Conversion any_number = [](ValueView value, const Type& type) -> std::optional<Value> {
    return number_as_tensor(value.tag() == Tag::Int ? ValueView(0) : value, type);
  };
  being_bound = values();
  detail::bind_call(name, positional, keywords(), any_number);
  return without_lost_writes(detail::bind_call(base, positional, keywords()));
}

bool is_brief(Operator op, std::span<const ValueView> args) {
  constexpr double most_elements = 16384;
  // Nothing is known of what a plugin's operator does.
  if (!op.name().starts_with("aten::")) return false;
  double elements = 0;
  bool on_cpu = true;
  bool has_tensor = false;
  bool has_number = false;
  const auto count = [&](const Tensor& tensor) {
    if (!tensor.defined()) return;
    has_tensor = true;
    on_cpu &= tensor.device().is_cpu();
    elements += static_cast<double>(tensor.numel());
  };
  for (const ValueView& value : args) {
    if (value.tag() == Tag::Tensor) {
      count(value.tensor());
    } else if (value.tag() == Tag::IntList) {
      // These may be the sizes of the result.
      double product = 1;
      for (const std::int64_t size : detail::unbox_array<std::int64_t>(value))
        product *= std::max(1.0, static_cast<double>(size));
      elements += product;
    } else if (value.tag() == Tag::Device) {
      on_cpu &= value.to<Device>().is_cpu();
    } else if (value.is_in(tag_sets::immediate)) {
      has_number |= value.tag() == Tag::Int || value.tag() == Tag::Float;
    } else {
      for_each_tensor(value, count);
    }
  }
  // The numbers of `arange` or `eye` give the size of the result.
  return on_cpu && elements <= most_elements && (has_tensor || !has_number);
}

}  // namespace opyard::python
