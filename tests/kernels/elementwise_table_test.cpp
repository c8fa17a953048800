// Runs every row of the element-wise table. The checks take the device, so any back end can run them.

#include "kernels/elementwise_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/samples.h"
#include "support/catch.h"

namespace opyard {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The shape of a result, and the shape and arrangement of the argument at each position.
struct Geometry {
  Shape result;
  std::array<Shape, 3> shapes = {result, result, result};
  std::array<Arrangement, 3> arrangements = {};
};

/// Each position's list has a length prime to the others', so a long tensor meets every pair of values.
Numbers values_for(char letter, std::size_t position, ScalarType dtype) {
  Numbers values{3, 1, -1, 2, 0, 7, -7, 100, -128, 127, 6, -2, 12};
  if (letter == 'M' || dtype == Bool) {
    values = {1, 0, 0, 1, 1};
  } else if (is_floating_point(dtype)) {
    values = {0.75, -2.5, 1,  0.5, -0.0, 0,   -1,    1.5,  3,      -0.3125, 7,    20,     -6,      nan,
              inf,  -inf, 89, -89, 710,  1e4, -1e10, 1e30, -1e-30, 1e-40,   3e38, -1e200, 1.7e308, 0x1p-12};
  } else if (letter == 'E') {
    values = {2, 0, 1, 3, 4};
  }
  if (letter == 'D' && !is_floating_point(dtype)) std::erase(values, 0);
  for (std::size_t i = 0; values.size() < std::array<std::size_t, 3>{29, 31, 37}[position]; ++i) {
    values.push_back(values[i]);
  }
  return values;
}

/// The arguments of one call, and each one's elements broadcast to the result.
struct Call {
  Call(const TableRow& of, ScalarType dtype, const Geometry& geometry, Device device)
      : row(of), promoted(dtype) {
    for (std::size_t i = 0; i < row.arguments.size(); ++i) {
      const char letter = row.arguments[i];
      if (letter == 'S') {
        const auto scalar = static_cast<std::int64_t>(2 + i);
        if (dtype == Bool && !row.overload.starts_with("sub")) promoted = Int64;
        args.emplace_back(scalar);
        numbers[i] = {static_cast<double>(scalar)};
        continue;
      }
      const Tensor tensor =
          sample(geometry.shapes[i], letter == 'M' ? Bool : dtype, geometry.arrangements[i]);
      copy_into(tensor, tensor_of(values_for(letter, i, dtype), geometry.shapes[i], tensor.dtype()));
      args.emplace_back(device.is_cpu() ? tensor : copy_to(tensor, device));
      numbers[i] = elements(tensor, geometry.result);
    }
  }

  Tensor run(const std::string& overload, const Tensor& out = {}) const {
    const std::vector<ValueView> views(args.begin(), args.end());
    std::vector<Keyword> keywords = row.keywords;
    if (out.defined()) keywords.push_back({"out", out});
    return call("aten::" + overload, views, keywords).to<Tensor>();
  }

  /// None if the call must be refused.
  std::optional<ScalarType> result_dtype() const {
    const bool floats = is_floating_point(promoted);
    switch (row.takes) {
      case Takes::Any: return promoted;
      case Takes::Numbers: return promoted != Bool ? std::optional(promoted) : std::nullopt;
      case Takes::Floats: return floats ? std::optional(promoted) : std::nullopt;
      case Takes::Bits: return floats ? std::nullopt : std::optional(promoted);
      case Takes::AsFloats: return floats ? promoted : Float32;
      case Takes::Predicate: return Bool;
    }
    return std::nullopt;
  }

  double expected(std::size_t index) const {
    const auto at = [&](const Numbers& list) { return list.empty() ? 0 : list[index % list.size()]; };
    return row.reference({at(numbers[0]), at(numbers[1]), at(numbers[2]), promoted});
  }

  const TableRow& row;
  ScalarType promoted;
  std::vector<Value> args;
  std::array<Numbers, 3> numbers;
};

Numbers read(const Tensor& tensor) { return elements(copy_to(tensor, DeviceType::CPU)); }

bool is_near(double got, double wanted, ScalarType dtype, bool cancels) {
  if (got == wanted || (std::isnan(got) && std::isnan(wanted))) return true;
  if (!is_floating_point(dtype) || std::isinf(wanted)) return false;
  // One unit in the last place of a half, and four of the others. An intermediate value may underflow.
  const double relative = dtype == Float64   ? 0x1p-50
                          : dtype == Float32 ? 0x1p-21
                          : dtype == Float16 ? 0x1p-10
                                             : 0x1p-7;
  const double tiny = dtype == Float64 ? 1e-300 : dtype == Float16 ? 0x1p-24 : 1e-35;
  return std::abs(got - wanted) <= relative * std::abs(wanted) + (cancels ? relative : tiny);
}

void check_values(const TableRow& row, ScalarType dtype, const Geometry& geometry, Device device) {
  CAPTURE(row.overload, row.arguments, to_string(dtype), geometry.result);
  const Call call(row, dtype, geometry, device);
  const std::optional<ScalarType> result_dtype = call.result_dtype();
  if (!result_dtype) {
    CHECK_ERROR(ArgumentError, call.run(row.overload), row.overload.substr(0, row.overload.find('.')),
                to_string(dtype));
    return;
  }
  const Tensor result = call.run(row.overload);
  REQUIRE(result.dtype() == *result_dtype);
  REQUIRE(result.device().type() == device.type());
  REQUIRE(shape_of(result) == geometry.result);
  const Numbers got = read(result);
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double wanted = stored_as(*result_dtype, call.expected(index));
    if (is_near(got[index], wanted, *result_dtype, row.cancels)) continue;
    FAIL_CHECK("element " << index << " is " << got[index] << ", not " << wanted);
    return;
  }
}

/// The arguments of `row` lie differently, and all but its first tensor are broadcast.
Geometry mixed(const TableRow& row, std::int64_t rows, std::int64_t columns) {
  using enum Arrangement;
  const Shape full{rows, columns};
  if (row.arguments[0] == 'S') return {full, {full, full, full}, {WithGaps, WithGaps, WithGaps}};
  return {full, {full, Shape{columns}, Shape{rows, 1}}, {ColumnMajor, WithGaps, RowMajor}};
}

void check_every_dtype(Device device) {
  for (const TableRow& row : elementwise_table()) {
    for (const ScalarType dtype : all_dtypes) check_values(row, dtype, {{29 * 31}}, device);
  }
}

void check_shapes_and_strides(Device device) {
  for (const TableRow& row : elementwise_table()) {
    for (const ScalarType dtype : {Int8, Int64, BFloat16, Float32}) {
      for (const Shape& shape : {Shape{}, Shape{2, 0}, Shape{3}, Shape{64}, Shape{65}}) {
        check_values(row, dtype, {shape}, device);
      }
      check_values(row, dtype, mixed(row, 5, 3), device);
      check_values(row, dtype, mixed(row, 3, 67), device);
    }
  }
}

void check_forms(Device device) {
  for (const TableRow& row : elementwise_table()) {
    CAPTURE(row.overload, row.arguments);
    const std::string name = row.overload.substr(0, row.overload.find('.'));
    const Call call(row, row.takes == Takes::Bits ? Int32 : Float32, mixed(row, 3, 19), device);
    const Tensor result = call.run(row.overload);
    const Numbers expected = read(result);

    const Tensor out = make_tensor({0}, result.dtype(), device);
    CHECK(call.run(name, out).is_same(out));
    check_elements(copy_to(out, DeviceType::CPU), expected);

    if (row.arguments[0] != 'T' || find_overloads("aten::" + name + "_").empty()) continue;
    const auto self = call.args[0].to<Tensor>();
    CHECK(call.run(name + "_").is_same(self));
    check_elements(copy_to(self, DeviceType::CPU), expected);
  }
}

TEST_CASE("element-wise operators match their references in every dtype, on every instruction set") {
  on_every_target([] { check_every_dtype(DeviceType::CPU); });
}

TEST_CASE("element-wise operators take short, strided and broadcast tensors") {
  on_every_target([] { check_shapes_and_strides(DeviceType::CPU); });
}

TEST_CASE("element-wise operators are right at sizes that threads share") {
  for (const TableRow& row : elementwise_table()) {
    check_values(row, row.takes == Takes::Bits ? Int16 : Float32, mixed(row, 259, 261), DeviceType::CPU);
  }
}

TEST_CASE("in-place and out= forms give the results of element-wise operators") {
  check_forms(DeviceType::CPU);
}

TEST_CASE("Meta gives the dtype, shape, strides and errors of element-wise operators") {
  const auto outcome = [](const TableRow& row, ScalarType dtype, DeviceType device) -> std::string {
    try {
      const Tensor result = Call(row, dtype, mixed(row, 2, 3), device).run(row.overload);
      CHECK(result.device().type() == device);
      return std::string(to_string(result.dtype())) + to_string(result.sizes()) + to_string(result.strides());
    } catch (const ArgumentError& error) {
      return error.what();
    }
  };
  for (const TableRow& row : elementwise_table()) {
    for (const ScalarType dtype : all_dtypes) {
      CAPTURE(row.overload, to_string(dtype));
      CHECK(outcome(row, dtype, DeviceType::Meta) == outcome(row, dtype, DeviceType::CPU));
    }
  }
}

TEST_CASE("the simulated accelerator passes the element-wise table") {
  Plugin plugin = load_plugin(SIM_PLUGIN);
  const Device sim("sim:0");
  check_every_dtype(sim);
  check_shapes_and_strides(sim);
  check_forms(sim);
  plugin.unload();
}

}  // namespace
}  // namespace opyard
