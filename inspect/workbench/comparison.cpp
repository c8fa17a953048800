#include "inspect/workbench/comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>

#include "inspect/samples/draw.h"
#include "inspect/workbench/guarded_memory.h"
#include "inspect/workbench/tolerance.h"

namespace opyard::workbench {
namespace {

/// The answers that tell rounding from a mistake. They cost about ten more calls, so they wait to be needed.
class Evidence {
 public:
  Evidence(const Comparison& comparison, const Answer& wanted) : comparison_(&comparison), wanted_(&wanted) {}

  /// The numbers of one output in the wide answer, and in each nearby one.
  Witnesses of(std::size_t output) {
    if (!is_gathered_) gather();
    Witnesses witnesses;
    const auto numbers = [&](const std::optional<Answer>& answer) {
      const bool fits = answer && answer->size() == wanted_->size() && (*answer)[output].tensor.defined() &&
                        (*answer)[output].tensor.sizes() == (*wanted_)[output].tensor.sizes();
      return fits ? numbers_in((*answer)[output].tensor) : Numbers();
    };
    witnesses.wide = numbers(wide_);
    for (const auto& [steps, answer] : nearby_) {
      if (Numbers found = numbers(answer); !found.empty())
        witnesses.nearby.push_back({steps, std::move(found)});
    }
    for (const std::optional<Answer>& answer : without_nan_) {
      if (Numbers found = numbers(answer); !found.empty()) witnesses.without_nan.push_back(std::move(found));
    }
    return witnesses;
  }

 private:
  void gather() {
    is_gathered_ = true;
    const Args& args = *comparison_->args;
    if (const std::optional<Args> wide = widened(args)) wide_ = comparison_->answer_for(*wide);
    if (std::ranges::none_of(tensors_in(args), is_inexact, &Tensor::dtype)) return;
    for (const double stand_in : {50, -50}) {
      if (comparison_->values != Values::NaN) break;
      without_nan_.push_back(comparison_->answer_for(with_floats(
          args, [&](double number, double /*epsilon*/) { return std::isnan(number) ? stand_in : number; })));
    }
    std::uint64_t seed = 0;
    for (const double steps : {1, 1, 2, 4}) {
      ++seed;
      // Each is paired with its opposite, so that whatever is on the edge of a jump gets across once.
      for (const double sign : {1, -1})
        nearby_.emplace_back(steps, comparison_->answer_for(moved(args, sign * steps, seed)));
    }
  }

  /// Each float goes up or down by a few units in its last place.
  static Args moved(const Args& args, double steps, std::uint64_t seed) {
    samples::Draw draw(seed, false);
    return with_floats(args, [&](double number, double epsilon) {
      const double fraction = draw.fraction();
      return number * (1 + steps * epsilon * (fraction < 0.5 ? -1 - 2 * fraction : 2 * fraction));
    });
  }

  static Args with_floats(const Args& args,
                          const std::function<double(double number, double epsilon)>& change) {
    Tensors tensors = tensors_in(args);
    for (Tensor& tensor : tensors) {
      if (!is_inexact(tensor.dtype())) continue;
      const double epsilon = precision_of(tensor.dtype()).epsilon;
      Numbers numbers = numbers_in(dense_copy(tensor));
      for (double& number : numbers) number = change(number, epsilon);
      tensor = tensor_with(numbers, tensor.sizes(), tensor.dtype());
    }
    return with_tensors(args, tensors);
  }

  const Comparison* comparison_;
  const Answer* wanted_;
  bool is_gathered_ = false;
  std::optional<Answer> wide_;
  std::vector<std::optional<Answer>> without_nan_;
  std::vector<std::pair<double, std::optional<Answer>>> nearby_;
};

bool element_holds(const Tensor& dense, std::int64_t position, std::initializer_list<Poison> poisons) {
  return std::ranges::any_of(poisons, [&](Poison poison) {
    return holds(poison, dense.raw_data(), element_size(dense.dtype()), position);
  });
}

bool is_unset(const Tensor& dense, std::int64_t position) {
  return element_holds(dense, position, {Poison::Unset, Poison::OtherUnset});
}

/// Of equal elements, a sort that is not stable may give any one's index.
bool points_at_its_value(const Comparison& comparison, const Answer& got, std::size_t output,
                         std::int64_t position) {
  const Tensors inputs = tensors_in(*comparison.args);
  const Tensor& indices = got[output].tensor;
  const Tensor& values = got[0].tensor;
  const std::vector<Argument>& arguments = comparison.op.schema().arguments;
  const auto stable = std::ranges::find(arguments, "stable", &Argument::name);
  if (output != 1 || indices.dtype() != ScalarType::Int64 || inputs.empty() || !values.defined() ||
      values.sizes() != indices.sizes() || values.dtype() != inputs[0].dtype() ||
      inputs[0].dim() != indices.dim() || comparison.op.has_tag("reduction") ||
      (stable != arguments.end() && (*comparison.args)[stable - arguments.begin()] == true))
    return false;
  const Tensor& input = inputs[0];
  const std::size_t size = element_size(input.dtype());
  const std::int64_t* const all = indices.data<std::int64_t>();
  for (std::int64_t along = 0; along < input.dim(); ++along) {
    std::int64_t offset = 0;
    std::int64_t rest = position;
    bool fits = true;
    for (std::int64_t dim = input.dim(); dim-- > 0; rest /= indices.size(dim)) {
      const std::int64_t own = rest % indices.size(dim);
      const std::int64_t index = dim == along ? all[position] : own;
      fits = fits && index >= 0 && index < input.size(dim);
      offset += fits ? index * input.stride(dim) : 0;
      // No index may come twice in a line.
      const std::int64_t step = indices.stride(dim);
      if (dim == along && own > 0) fits = fits && all[position - step] != index;
    }
    if (fits && std::memcmp(static_cast<const char*>(input.raw_data()) + offset * size,
                            static_cast<const char*>(values.raw_data()) + position * size, size) == 0)
      return true;
  }
  return false;
}

/// Random numbers need only be alike in their mean and in that of their squares.
std::optional<Mismatch> compare_distributions(const Output& got, const Output& wanted,
                                              std::string_view wanted_from) {
  const Numbers a = numbers_in(got.tensor);
  const Numbers b = numbers_in(wanted.tensor);
  for (std::int64_t i = 0; i < got.tensor.numel() && element_size(got.tensor.dtype()) > 2; ++i) {
    if (is_unset(got.tensor, i) && !is_unset(wanted.tensor, i))
      return Mismatch{"unwritten",
                      fmt::format("element {} of {} was never written", index_text(got.tensor, i), got.name)};
  }
  const auto count = static_cast<double>(a.size());
  for (int power = 1; power <= 2 && count >= 4000; ++power) {
    double mean_a = 0;
    double mean_b = 0;
    double variance = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double x = power == 1 ? a[i] : a[i] * a[i];
      const double y = power == 1 ? b[i] : b[i] * b[i];
      mean_a += x / count;
      mean_b += y / count;
      variance += (x - y) * (x - y) / (count * count);
    }
    // Some operators draw one number for a whole channel, so far fewer may be independent than there are.
    if (std::abs(mean_a - mean_b) > 7 * std::sqrt(variance) + 0.02 * std::abs(mean_b) &&
        got.tensor.dim() == 1) {
      return Mismatch{"values",
                      fmt::format("the mean {}of {} is {:.4g}, but {} gives {:.4g}",
                                  power == 2 ? "square " : "", got.name, mean_a, wanted_from, mean_b)};
    }
  }
  return std::nullopt;
}

Mismatch describe_difference(const Output& got, const Output& wanted, const Shape& wrong,
                             std::string_view wanted_from) {
  const auto unset = std::ranges::find_if(wrong, [&](std::int64_t at) { return is_unset(got.tensor, at); });
  const std::int64_t first = wrong[0];
  const auto place = [&](std::int64_t at) {
    return got.tensor.dim() == 0 ? got.name
                                 : fmt::format("element {} of {}", index_text(got.tensor, at), got.name);
  };
  const std::string count =
      got.tensor.numel() == 1 ? "" : fmt::format(" ({} of {} differ)", wrong.size(), got.tensor.numel());
  if (unset != wrong.end() && (element_size(got.tensor.dtype()) > 1 || unset == wrong.begin()))
    return {"unwritten",
            fmt::format("{} was never written, or comes from memory that was not{}", place(*unset), count)};
  if (element_size(got.tensor.dtype()) > 1 && element_holds(got.tensor, first, {Poison::Gap})) {
    return {"values",
            fmt::format("{} comes from memory between the elements of an argument{}. Is a stride ignored?",
                        place(first), count)};
  }
  return {"values", fmt::format("{} is {}, but {} gives {}{}", place(first), element_text(got.tensor, first),
                                wanted_from, element_text(wanted.tensor, first), count)};
}

/// Whether rounding or conversion is free to give anything here.
bool is_undefined(const Comparison& comparison, ScalarType result) {
  const bool has_floats = std::ranges::any_of(tensors_in(*comparison.args), is_inexact, &Tensor::dtype);
  const bool is_extraordinary = comparison.values >= Values::Large;
  if (is_inexact(result)) return is_extraordinary && !has_floats;
  // A float that is out of range, or no number, may become any narrow integer.
  return has_floats && comparison.values >= Values::Huge && result != ScalarType::Bool &&
         result != ScalarType::Int64;
}

void keep_magnitudes(Numbers& numbers, std::int64_t parts) {
  for (auto part = numbers.begin(); part != numbers.end(); part += parts)
    std::fill_n(part, parts, parts == 2 ? std::sqrt(part[0] * part[0] + part[1] * part[1]) : std::abs(*part));
}

/// The positions of the elements that differ by too much.
Shape wrong_elements(const Answer& got, const Answer& wanted, std::size_t output,
                     const Comparison& comparison, Evidence& evidence) {
  const Tensor& a = got[output].tensor;
  const Tensor& b = wanted[output].tensor;
  Numbers given = numbers_in(a);
  Numbers due = numbers_in(b);
  const std::int64_t parts = is_complex(a.dtype()) ? 2 : 1;
  if (comparison.op.has_tag("free_phase")) {
    keep_magnitudes(given, parts);
    keep_magnitudes(due, parts);
  }
  Tolerance tolerance(comparison, a.dtype(), due);
  const std::size_t size = element_size(a.dtype());
  const auto is_excused = [&](std::int64_t i) {
    if (size > 1 && is_unset(a, i / parts)) return false;
    if (!tolerance.has_witnesses()) tolerance.hear(evidence.of(output));
    return tolerance.excuses(i, given[i]) || points_at_its_value(comparison, got, output, i / parts);
  };
  Shape wrong;
  for (std::int64_t i = 0; i < std::ssize(given); ++i) {
    const std::int64_t at = i / parts;
    const bool is_same = is_inexact(a.dtype())
                             ? tolerance.is_near(given[i], due[i])
                             : std::memcmp(static_cast<const char*>(a.raw_data()) + at * size,
                                           static_cast<const char*>(b.raw_data()) + at * size, size) == 0;
    // What the reference leaves unset, any kernel may.
    if (is_same || (!comparison.is_own && size > 1 && is_unset(b, at)) || is_excused(i)) continue;
    if (wrong.empty() || wrong.back() != at) wrong.push_back(at);
  }
  return wrong;
}

}  // namespace

std::optional<Mismatch> compare_types(const Answer& got, const Answer& wanted, std::string_view wanted_from) {
  if (got.size() != wanted.size())
    return Mismatch{
        "shape", fmt::format("it gives {} values, but {} gives {}", got.size(), wanted_from, wanted.size())};
  const auto type_of = [](const Output& output) {
    return output.tensor.defined() ? type_text(output.tensor) : output.text;
  };
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (type_of(got[i]) == type_of(wanted[i])) continue;
    return Mismatch{got[i].tensor.defined() || wanted[i].tensor.defined() ? "shape" : "values",
                    fmt::format("{} is {}, but {} gives {}", got[i].name, type_of(got[i]), wanted_from,
                                type_of(wanted[i]))};
  }
  return std::nullopt;
}

std::optional<Mismatch> compare(const Answer& got, const Answer& wanted, const Comparison& comparison) {
  if (std::optional<Mismatch> mismatch = compare_types(got, wanted, comparison.wanted_from)) return mismatch;
  if (comparison.op.has_tag("uninitialized")) return std::nullopt;
  Evidence evidence(comparison, wanted);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Tensor& tensor = got[i].tensor;
    if (!tensor.defined() || have_same_bytes(tensor, wanted[i].tensor) ||
        is_undefined(comparison, tensor.dtype()))
      continue;
    if (comparison.is_random) {
      if (std::optional<Mismatch> mismatch = compare_distributions(got[i], wanted[i], comparison.wanted_from))
        return mismatch;
    } else if (const Shape wrong = wrong_elements(got, wanted, i, comparison, evidence); !wrong.empty()) {
      return describe_difference(got[i], wanted[i], wrong, comparison.wanted_from);
    }
  }
  return std::nullopt;
}

std::optional<Args> widened(const Args& args) {
  const auto wide = [](ScalarType dtype) {
    return is_complex(dtype)          ? ScalarType::Complex128
           : is_floating_point(dtype) ? ScalarType::Float64
                                      : dtype;
  };
  Tensors tensors = tensors_in(args);
  bool is_changed = false;
  for (Tensor& tensor : tensors) {
    if (wide(tensor.dtype()) == tensor.dtype()) continue;
    tensor = tensor_with(numbers_in(dense_copy(tensor)), tensor.sizes(), wide(tensor.dtype()));
    is_changed = true;
  }
  Args changed = with_tensors(args, tensors);
  for (Value& argument : changed) {
    if (argument.tag() != Tag::ScalarType) continue;
    const auto dtype = argument.to<ScalarType>();
    argument = wide(dtype);
    is_changed |= wide(dtype) != dtype;
  }
  return is_changed ? std::optional(changed) : std::nullopt;
}

}  // namespace opyard::workbench
