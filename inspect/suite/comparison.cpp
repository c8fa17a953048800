#include "inspect/suite/comparison.h"

#include <cmath>
#include <stdexcept>

#include <opyard/detail/format.h>

namespace opyard::suite {
namespace {

struct Precision {
  double epsilon;
  double negligible;  ///< An intermediate value this small may have underflowed.
};

Precision precision_of(ScalarType dtype) {
  switch (part_dtype(dtype)) {
    case ScalarType::Float64: return {0x1p-52, 1e-300};
    case ScalarType::Float32: return {0x1p-23, 1e-35};
    case ScalarType::Float16: return {0x1p-10, 0x1p-24};
    case ScalarType::BFloat16: return {0x1p-7, 1e-35};
    default: return {0, 0};
  }
}

bool is_near(double got, double wanted, Precision precision, const Options& options) {
  if (got == wanted || (std::isnan(got) && std::isnan(wanted))) return true;
  if (options.epsilons == 0 || std::isinf(wanted)) return false;
  const double allowed = options.epsilons * precision.epsilon * (std::abs(wanted) + options.scale);
  return std::abs(got - wanted) <= allowed + precision.negligible;
}

/// No operator computes in the dtypes that are only for storage, so their bytes stand for their elements.
Numbers numbers_of(const Tensor& tensor) {
  if (dtypes::standard.contains(part_dtype(tensor.dtype()))) return elements(tensor);
  const Tensor copy = make_tensor(tensor.sizes(), tensor.dtype());
  copy_into(copy, tensor);
  const auto* const bytes = static_cast<const std::uint8_t*>(copy.raw_data());
  return Numbers(bytes, bytes + copy.numel() * element_size(copy.dtype()));
}

}  // namespace

void compare_one(const Tensor& result, const Expected& expected, const Options& options) {
  require(result.dtype() == expected.dtype && shape_of(result) == expected.shape,
          fmt::format("it is {}{}, not {}{}", to_string(result.dtype()), to_string(result.sizes()),
                      to_string(expected.dtype), to_string(IntList(expected.shape))));
  if (expected.numbers.empty()) return;
  const Numbers got = numbers_of(copy_to(result, DeviceType::CPU));
  require(got.size() == expected.numbers.size(), "the reference has the wrong number of elements");
  const Precision precision = precision_of(expected.dtype);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == expected.numbers[i]) continue;
    const ScalarType dtype = part_dtype(expected.dtype);
    const double wanted =
        dtypes::standard.contains(dtype) ? stored_as(dtype, expected.numbers[i]) : expected.numbers[i];
    if (!is_near(got[i], wanted, precision, options)) {
      throw std::runtime_error(fmt::format("element {} is {}, not {}", i, got[i], wanted));
    }
  }
}

Expected same_as(const Tensor& tensor) { return {tensor.dtype(), shape_of(tensor), numbers_of(tensor)}; }

double epsilon_of(ScalarType dtype) { return precision_of(dtype).epsilon; }

Expected tabulated(ScalarType dtype, const Shape& shape, const std::function<double(const Shape&)>& element) {
  Expected expected{dtype, shape};
  for_each_index(shape, [&](const Shape& index) { expected.numbers.push_back(element(index)); });
  return expected;
}

Expected picked(const Tensor& source, const Shape& shape, const std::function<Shape(const Shape&)>& origin) {
  const Expected all = same_as(source);
  return tabulated(all.dtype, shape,
                   [&](const Shape& index) { return all.numbers.at(position_of(origin(index), all.shape)); });
}

void require(bool holds, std::string_view complaint) {
  if (!holds) throw std::runtime_error(std::string(complaint));
}

void in_context(std::string_view context, const std::function<void()>& body) {
  try {
    body();
  } catch (const DispatchError&) {
    throw;  // It names its operator and its key, and the suite may excuse it.
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", context, error.what()));
  }
}

void compare(const std::vector<Tensor>& results, const std::vector<Expected>& expected,
             const Options& options) {
  require(results.size() == expected.size(),
          fmt::format("{} results, not {}", results.size(), expected.size()));
  for (std::size_t i = 0; i < results.size(); ++i) {
    in_context(fmt::format("result {}", i), [&] { compare_one(results[i], expected[i], options); });
  }
}

}  // namespace opyard::suite
