// The strides, offsets and refusals of views, copies, factories and joins, through their C++ functions. The
// operator suite checks their elements at large.

#include <cmath>
#include <limits>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

#define CALL(...) #__VA_ARGS__, [](const Tensor& x) -> Tensor { return __VA_ARGS__; }

namespace opyard {
namespace {

using enum ScalarType;

constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

/// A call on the float32 matrix [[1, 2, 3], [4, 5, 6]], and what PyTorch gives for it.
struct Case {
  const char* text;
  Tensor (*call)(const Tensor& x);
  const char* layout;  ///< The dtype, sizes and strides, and for a view of `x` its offset.
  Numbers elements;
};

struct Refusal {
  const char* text;
  Tensor (*call)(const Tensor& x);
  const char* message;
};

void on_every_device(void (*body)(Device)) {
  Plugin sim = load_plugin(SIM_PLUGIN);
  for (const char* name : {"cpu", "meta", "sim:1"}) {
    CAPTURE(name);
    body(Device(name));
  }
  sim.unload();
}

bool has_elements(Device device) { return device.type() != DeviceType::Meta; }

TensorOptions on(const Tensor& x, std::optional<ScalarType> dtype = {}) {
  return {.dtype = dtype, .device = x.device()};
}

/// The elements of `source` on a device, arranged in memory as in a sample.
Tensor placed(const Tensor& source, Device device, Arrangement arrangement = {}) {
  const Tensor model = sample(shape_of(source), source.dtype(), arrangement);
  Tensor tensor = make_strided_tensor(source.sizes(), model.strides(), source.dtype(), device);
  copy_into(tensor, source);
  return tensor;
}

Tensor matrix(Device device) { return placed(tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}), device); }

Tensor fetched(const Tensor& tensor) { return copy_to(tensor, Device()); }

void check_case(const Case& row, Device device) {
  CAPTURE(row.text);
  const Tensor x = matrix(device);
  const Tensor result = row.call(x);
  std::string layout(to_string(result.dtype()));
  layout += ' ' + to_string(result.sizes()) + ' ' + to_string(result.strides());
  if (result.shares_storage_with(x)) layout += " at " + std::to_string(result.storage_offset());
  CHECK(layout == row.layout);
  CHECK(result.device() == device);
  if (!has_elements(device)) return;
  const Numbers got = elements(fetched(result));
  REQUIRE(got.size() == row.elements.size());
  for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == Approx(row.elements[i]).margin(1e-6));
}

std::vector<Case> moves() {
  return {
      {CALL(alias(x)), "float32 [2, 3] [3, 1] at 0", {1, 2, 3, 4, 5, 6}},
      {CALL(expand(unsqueeze(x, 1), {1, -1, 2, 3})),
       "float32 [1, 2, 2, 3] [6, 3, 0, 1] at 0",
       {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}},
      {CALL(expand(select(select(x, 0, 1), 0, 1), {1, 2})), "float32 [1, 2] [0, 0] at 4", {5, 5}},
      {CALL(permute(unsqueeze(x, 0), {2, -3, 1})), "float32 [3, 1, 2] [1, 6, 3] at 0", {1, 4, 2, 5, 3, 6}},
      {CALL(transpose(x, -1, 0)), "float32 [3, 2] [1, 3] at 0", {1, 4, 2, 5, 3, 6}},
      {CALL(squeeze(slice(x, 1, 1, 2))), "float32 [2] [3] at 1", {2, 5}},
      {CALL(squeeze(unsqueeze(x, -1), 2)), "float32 [2, 3] [3, 1] at 0", {1, 2, 3, 4, 5, 6}},
      {CALL(squeeze(unsqueeze(unsqueeze(x, 0), 0), {0, 2})),
       "float32 [1, 2, 3] [6, 3, 1] at 0",
       {1, 2, 3, 4, 5, 6}},
      {CALL(flatten(t(x))), "float32 [6] [1]", {1, 4, 2, 5, 3, 6}},
      {CALL(flatten(unsqueeze(x, 0), 0, 1)), "float32 [2, 3] [3, 1] at 0", {1, 2, 3, 4, 5, 6}},
      {CALL(select(x, 1, -1)), "float32 [2] [3] at 2", {3, 6}},
      {CALL(slice(x, 1, lowest, highest, 2)), "float32 [2, 2] [3, 2] at 0", {1, 3, 4, 6}},
      {CALL(slice(x, 1, 2, 1)), "float32 [2, 0] [3, 1] at 2", {}},
      {CALL(diagonal(x, 1)), "float32 [2] [4] at 1", {2, 6}},
      {CALL(diagonal(x, -1, 1, 0)), "float32 [2] [4] at 1", {2, 6}},
      {CALL(diagonal(x, 5)), "float32 [0] [4] at 0", {}},
      {CALL(split(x, 2, 1)[1]), "float32 [2, 1] [3, 1] at 2", {3, 6}},
      {CALL(split_with_sizes(x, {1, 0, 2}, -1)[2]), "float32 [2, 2] [3, 1] at 1", {2, 3, 5, 6}},
      {CALL(chunk(x, 2, 1)[0]), "float32 [2, 2] [3, 1] at 0", {1, 2, 4, 5}},
      {CALL(chunk(slice(x, 0, 0, 0), 3)[2]), "float32 [0, 3] [3, 1] at 0", {}},
      {CALL(unbind(x, 1)[1]), "float32 [2] [3] at 1", {2, 5}},
      {CALL(contiguous(x)), "float32 [2, 3] [3, 1] at 0", {1, 2, 3, 4, 5, 6}},
      {CALL(contiguous(t(x))), "float32 [3, 2] [2, 1]", {1, 4, 2, 5, 3, 6}},
      {CALL(contiguous(reshape(x, {1, 2, 3, 1}), MemoryFormat::ChannelsLast)),
       "float32 [1, 2, 3, 1] [6, 1, 2, 2]",
       {1, 2, 3, 4, 5, 6}},
      {CALL(_to_copy(t(x))), "float32 [3, 2] [1, 3]", {1, 4, 2, 5, 3, 6}},
      {CALL(copy(t(x), select(x, 1, 0))), "float32 [3, 2] [1, 3]", {1, 4, 1, 4, 1, 4}},
      {CALL(fill(t(x), 7)), "float32 [3, 2] [1, 3]", {7, 7, 7, 7, 7, 7}},
      {CALL(zero_(clone(x))), "float32 [2, 3] [3, 1]", {0, 0, 0, 0, 0, 0}},
      {CALL(zeros_like(t(x))), "float32 [3, 2] [1, 3]", {0, 0, 0, 0, 0, 0}},
      {CALL(ones_like(slice(x, 1, 0, 3, 2))), "float32 [2, 2] [2, 1]", {1, 1, 1, 1}},
      {CALL(full_like(x, 9)), "float32 [2, 3] [3, 1]", {9, 9, 9, 9, 9, 9}},
      {CALL(cat({x, slice(x, 1, 1)}, 1)), "float32 [2, 5] [5, 1]", {1, 2, 3, 2, 3, 4, 5, 6, 5, 6}},
      {CALL(cat({slice(select(x, 0, 0), 0, 0, 0), x, x}, -2)),
       "float32 [4, 3] [3, 1]",
       {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}},
      {CALL(stack({x, flip(x, {0})}, 2)),
       "float32 [2, 3, 2] [6, 2, 1]",
       {1, 4, 2, 5, 3, 6, 4, 1, 5, 2, 6, 3}},
      {CALL(flip(t(x), {0, 1})), "float32 [3, 2] [1, 3]", {6, 3, 5, 2, 4, 1}},
      {CALL(flip(select(select(x, 0, 1), 0, 1), {0})), "float32 [] []", {5}},
      {CALL(repeat(x, {2, 1, 2})), "float32 [2, 2, 6] [12, 6, 1]", {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6,
                                                                    1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}},
      {CALL(repeat(x, {0, 2})), "float32 [0, 6] [6, 1]", {}},
      {CALL(constant_pad_nd(x, {-1, 2, 1, 0}, 9)),
       "float32 [3, 4] [4, 1]",
       {9, 9, 9, 9, 2, 3, 9, 9, 5, 6, 9, 9}},
      {CALL(constant_pad_nd(x, {0, -1})), "float32 [2, 2] [2, 1]", {1, 2, 4, 5}},
      {CALL(select_scatter(x, select(x, 1, 0), 1, 2)), "float32 [2, 3] [3, 1]", {1, 2, 1, 4, 5, 4}},
      {CALL(slice_scatter(x, slice(x, 1, 1), 1, 0, std::nullopt, 2)),
       "float32 [2, 3] [3, 1]",
       {2, 2, 3, 5, 5, 6}},
      {CALL(tril(x)), "float32 [2, 3] [3, 1]", {1, 0, 0, 4, 5, 0}},
      {CALL(tril(t(x), -1)), "float32 [3, 2] [2, 1]", {0, 0, 2, 0, 3, 6}},
      {CALL(triu(stack({x, x}), 1)), "float32 [2, 2, 3] [6, 3, 1]", {0, 2, 3, 0, 0, 6, 0, 2, 3, 0, 0, 6}},
      {CALL(triu(x, 4)), "float32 [2, 3] [3, 1]", {0, 0, 0, 0, 0, 0}},
  };
}

std::vector<Case> makes() {
  return {
      {CALL(as_strided(x, {2, 2}, {1, 2}, 1)), "float32 [2, 2] [1, 2] at 1", {2, 4, 3, 5}},
      {CALL(to(x, Float32)), "float32 [2, 3] [3, 1] at 0", {1, 2, 3, 4, 5, 6}},
      {CALL(to(t(x), Int32)), "int32 [3, 2] [1, 3]", {1, 4, 2, 5, 3, 6}},
      {CALL(cat({to(x, UInt8), to(x, Int32)})), "int32 [4, 3] [3, 1]", {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}},
      {CALL(cat({contiguous(reshape(x, {1, 2, 3, 1}), MemoryFormat::ChannelsLast)}, 2)),
       "float32 [1, 2, 3, 1] [6, 1, 2, 2]",
       {1, 2, 3, 4, 5, 6}},
      {CALL(fill_(empty_like(t(x)), 2)), "float32 [3, 2] [1, 3]", {2, 2, 2, 2, 2, 2}},
      {CALL(fill_(empty_strided({2, 2}, {1, 4}, on(x)), 2)), "float32 [2, 2] [1, 4]", {2, 2, 2, 2}},
      {CALL(fill_(expand(select(x, 1, 0), {2, 2}), 8)), "float32 [2, 2] [0, 3] at 0", {8, 8, 8, 8}},
      {CALL(zeros({2, 1}, on(x, Bool))), "bool [2, 1] [1, 1]", {0, 0}},
      {CALL(full({2}, 3, on(x))), "int64 [2] [1]", {3, 3}},
      {CALL(full({2}, true, on(x))), "bool [2] [1]", {1, 1}},
      {CALL(full({2}, -1, on(x, UInt8))), "uint8 [2] [1]", {255, 255}},
      {CALL(full({2}, 255.5, on(x, UInt8))), "uint8 [2] [1]", {255, 255}},
      {CALL(scalar_tensor(70000, on(x, ScalarType::Float16))), "float16 [] []", {INFINITY}},
      {CALL(scalar_tensor(3, on(x))), "float32 [] []", {3}},
      {CALL(eye(2, on(x))), "float32 [2, 2] [2, 1]", {1, 0, 0, 1}},
      {CALL(eye(2, 3, on(x, Int32))), "int32 [2, 3] [3, 1]", {1, 0, 0, 0, 1, 0}},
      {CALL(arange(3, on(x))), "int64 [3] [1]", {0, 1, 2}},
      {CALL(arange(0.5, 3, on(x))), "float32 [3] [1]", {0.5, 1.5, 2.5}},
      {CALL(arange(5, -2, -3, on(x, Int32))), "int32 [3] [1]", {5, 2, -1}},
      {CALL(linspace(0, 1, 5, on(x))), "float32 [5] [1]", {0, 0.25, 0.5, 0.75, 1}},
      {CALL(linspace(-2.5, 7, 4, on(x, Int64))), "int64 [4] [1]", {-2, 1, 4, 7}},
      {CALL(linspace(3, 9, 1, on(x))), "float32 [1] [1]", {3}},
      {CALL(logspace(0, 3, 4, 2.0, on(x))), "float32 [4] [1]", {1, 2, 4, 8}},
      {CALL(tril_indices(3, 2, 0, on(x))), "int64 [2, 5] [5, 1]", {0, 1, 1, 2, 2, 0, 0, 1, 0, 1}},
      {CALL(tril_indices(3, 3, -1, on(x, Int32))), "int32 [2, 3] [3, 1]", {1, 2, 2, 0, 0, 1}},
      {CALL(triu_indices(2, 3, 1, on(x))), "int64 [2, 3] [3, 1]", {0, 0, 1, 1, 2, 2}},
      {CALL(triu_indices(3, 2, -1, on(x))), "int64 [2, 5] [5, 1]", {0, 0, 1, 1, 2, 0, 1, 0, 1, 1}},
      {CALL(bartlett_window(4, on(x))), "float32 [4] [1]", {0, 0.5, 1, 0.5}},
      {CALL(bartlett_window(5, false, on(x))), "float32 [5] [1]", {0, 0.5, 1, 0.5, 0}},
      {CALL(blackman_window(4, on(x))), "float32 [4] [1]", {-0, 0.34, 1, 0.34}},
      {CALL(blackman_window(1, false, on(x))), "float32 [1] [1]", {1}},
      {CALL(hamming_window(4, on(x))), "float32 [4] [1]", {0.08, 0.54, 1, 0.54}},
      {CALL(hamming_window(3, false, on(x))), "float32 [3] [1]", {0.08, 1, 0.08}},
      {CALL(hamming_window(4, true, 0.6, on(x))), "float32 [4] [1]", {0.14, 0.6, 1.06, 0.6}},
      {CALL(hamming_window(4, true, 0.5, 0.25, on(x))), "float32 [4] [1]", {0.25, 0.5, 0.75, 0.5}},
      {CALL(hann_window(3, on(x, Float64))), "float64 [3] [1]", {0, 0.75, 0.75}},
      {CALL(hann_window(0, false, on(x))), "float32 [0] [1]", {}},
  };
}

std::vector<Refusal> refusals() {
  return {
      {CALL(copy_(select(x, 0, 0), x)), "aten::copy_: 'src' has shape [2, 3]"},
      {CALL(copy_(as_strided(x, {2, 2}, {1, 1}), select(x, 1, 0))), "may share memory"},
      {CALL(fill_(to(x, UInt8), 256)), "'value' is 256, which does not fit uint8"},
      {CALL(full({2}, 65510, on(x, ScalarType::Float16))), "does not fit float16"},
      {CALL(clamp(to(x, ScalarType::Float16), 0, 65510)), "'max' is 65510, which does not fit float16"},
      {CALL(full({1}, NAN, on(x, Int32))), "'fill_value' is nan"},
      {CALL(scalar_tensor(item(x))), "aten::item: 'self' must have exactly one element"},
      {CALL(contiguous(x, MemoryFormat::ChannelsLast)), "needs 4 dimensions"},
      {CALL(as_strided(x, {2, 2}, {1, 2}, 3)), "aten::as_strided: a view of shape [2, 2]"},
      {CALL(empty_strided({2}, {-1}, on(x))), "aten::empty_strided: the strides [-1]"},
      {CALL(expand(x, {4, 3})), "only a size of 1 can change"},
      {CALL(expand(x, {-1, 2, 3})), "a new dimension needs a size"},
      {CALL(expand(x, {highest, 2, 3})), "overflows"},
      {CALL(permute(x, {0, -2})), "names dimension 0 twice"},
      {CALL(transpose(x, 0, lowest)), "out of the range -2 to 1"},
      {CALL(unsqueeze(ones(Shape(64, 1), on(x)), 0)), "the limit is 64"},
      {CALL(flatten(x, 1, 0)), "after 'end_dim'"},
      {CALL(select(x, 1, 3)), "'index' is 3"},
      {CALL(slice(x, 0, 0, 1, 0)), "'step' must be positive"},
      {CALL(slice(as_strided(x, {1}, {highest}, 1), 0, 1)), "overflows 64 bits"},
      {CALL(diagonal(x, 0, 1, -1)), "must differ"},
      {CALL(split(x, 0)[0]), "'split_size' is 0"},
      {CALL(split_with_sizes(x, {highest, highest, 4})[0]), "add up to 2"},
      {CALL(chunk(x, 0)[0]), "'chunks' must be positive"},
      {CALL(unbind(ones({}, on(x)))[0]), "at least one dimension"},
      {CALL(chunk(slice(x, 0, 0, 0), highest)[0]), "tensors, and the limit is"},
      {CALL(split(expand(x, {highest / 64, 2, 3}), 1)[0]), "tensors, and the limit is"},
      {CALL(unbind(expand(x, {highest / 64, 2, 3}))[0]), "tensors, and the limit is"},
      {CALL(eye(-1, on(x))), "-1 rows"},
      {CALL(arange(0, 3, -1, on(x))), "do not lead from 0 to 3"},
      {CALL(arange(lowest, highest, 1, on(x))), "overflows 64 bits"},
      {CALL(linspace(0, 1, -1, on(x))), "'steps' cannot be negative"},
      {CALL(tril_indices(highest, highest, 0, on(x))), "overflows 64 bits"},
      {CALL(hann_window(3, on(x, Int32))), "but it is int32"},
      {CALL(cat({x, t(x)})), "'tensors[1]' has shape [3, 2]"},
      {CALL(stack({x, t(x)})), "aten::stack: 'tensors[1]'"},
      {CALL(repeat(x, {2})), "'repeats' is [2]"},
      {CALL(repeat(x, {highest, 1})), "overflows 64 bits"},
      {CALL(constant_pad_nd(x, {-2, -2})), "cuts off more than there is"},
      {CALL(constant_pad_nd(x, {highest, 0})), "overflows 64 bits"},
      {CALL(select_scatter(x, x, 0, 0)), "the part that it replaces has shape [3]"},
      {CALL(flip(x, {1, -1})), "twice"},
      {CALL(tril(select(x, 0, 0))), "at least 2 dimensions"},
  };
}

TEST_CASE("views, copies, factories and joins give PyTorch's elements, strides and aliasing") {
  on_every_device([](Device device) {
    for (const Case& row : moves()) check_case(row, device);
    for (const Case& row : makes()) check_case(row, device);
  });
}

TEST_CASE("bad sizes, dimensions and values are refused with the reason") {
  on_every_device([](Device device) {
    for (const Refusal& row : refusals()) {
      CAPTURE(row.text);
      CHECK_ERROR(ArgumentError, row.call(matrix(device)), row.message);
    }
  });
}

TEST_CASE("copy_ converts between all dtypes, to and from a device") {
  on_every_device([](Device device) {
    const Tensor away = matrix(device);
    if (!has_elements(device)) {
      CHECK_ERROR(ArgumentError, copy_(matrix(Device()), away), "meta has no elements");
      CHECK_ERROR(ArgumentError, _local_scalar_dense(away), "no value to read");
      return;
    }
    for (const ScalarType from : all_dtypes) {
      for (const ScalarType to : all_dtypes) {
        CAPTURE(to_string(from), to_string(to));
        const Tensor source = sample({37}, from);
        const Tensor target = placed(sample({3, 37}, to), device, Arrangement::WithGaps);
        CHECK(copy_(target, source).is_same(target));
        check_elements(copy_(empty({3, 37}, {.dtype = Float64}), target),
                       elements(tensor_of(elements(source), {3, 37}, to)));
      }
    }
    CHECK(item(select(select(away, 0, 1), 0, 2)) == Scalar(6.0));
    CHECK(item(full({1}, highest, on(away))) == Scalar(highest));
    CHECK(item(full({}, true, on(away))) == Scalar(true));
  });
}

TEST_CASE("copy_ reads all of an overlapping source first, and leaves gaps alone") {
  on_every_device([](Device device) {
    if (!has_elements(device)) return;
    const Tensor square = placed(tensor_of({1, 2, 3, 4}, {2, 2}), device);
    check_elements(fetched(copy_(square, t(square))), {1, 3, 2, 4});
    const Tensor line = flatten(matrix(device));
    copy_(slice(line, 0, 1), slice(line, 0, 0, -1));
    check_elements(fetched(line), {1, 1, 2, 3, 4, 5});
    copy_(slice(line, 0, 1, 6, 2), slice(line, 0, 2, 5));
    check_elements(fetched(line), {1, 2, 2, 3, 4, 4});
  });
}

}  // namespace
}  // namespace opyard
