// A library that is written on PyTorch's own stable headers, and uses all of them. The tests compile it for
// the oldest target that has lists, and for the newest.

#include <numeric>
#include <sstream>

#include <torch/csrc/stable/cpu.h>
#include <torch/csrc/stable/cpublas.h>
#include <torch/csrc/stable/device.h>
#include <torch/csrc/stable/generator.h>
#include <torch/csrc/stable/inference_mode.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/pyobject.h>
#include <torch/csrc/stable/tensor.h>

#define IS_NEWEST (TORCH_FEATURE_VERSION >= TORCH_VERSION_2_16_0)

namespace {

namespace boxing = torch::stable::detail;
using namespace torch::stable;
using std::int64_t;
using std::optional;
using std::string;
using std::vector;
using torch::headeronly::MemoryFormat;

#if IS_NEWEST
constexpr const char* describe_name = "newest::describe";
using Size = SymInt;
int64_t value_of(const Size& size) { return size.guard_int(__FILE__, __LINE__); }
#else
constexpr const char* describe_name = "oldest::describe";
using Size = int64_t;
int64_t value_of(Size size) { return size; }
#endif

/// Leaves its arguments where they are, as its results.
void echo(StableIValue* /*stack*/, uint64_t /*arguments*/, uint64_t /*results*/) {}

string describe(const Tensor& x, const optional<Tensor>& maybe, double real, bool flag, const string& text,
                ScalarType dtype, Layout layout, MemoryFormat format, Device device,
                const vector<vector<int64_t>>& rows, const vector<Size>& sizes,
                const optional<vector<string>>& words) {
  std::ostringstream out;
  out << x.dim() << x.numel() << x.size(-1) << x.stride(0) << x.sizes()[0] << x.strides()[1]
      << x.is_contiguous() << x.is_cpu() << x.is_cuda() << x.storage_offset() << x.element_size()
      << x.scalar_type() << static_cast<int>(x.layout()) << x.get_device_index() << x.defined()
      << Tensor().defined() << x.const_data_ptr<float>()[1] << maybe.has_value() << real << flag << text
      << dtype << static_cast<int>(layout) << static_cast<int>(format) << static_cast<int>(device.type())
      << device.index() << Device("cuda:1").index();
  for (const auto& row : rows) out << '|' << std::accumulate(row.begin(), row.end(), int64_t{0});
  for (const Size& size : vector(sizes)) out << '|' << value_of(size);  // A copy counts references.
  for (const string& word : words.value_or(vector<string>{"none"})) out << '|' << word;
  return out.str();
}

void relay(StableIValue* stack, uint64_t /*arguments*/, uint64_t /*results*/) {
  STABLE_TORCH_ERROR_CODE_CHECK(call_dispatcher(describe_name, "", stack));
}

/// `x` is 3 by 4, and `index` has two numbers below 3.
vector<Tensor> operators(Tensor x, const Tensor& index) {
  const auto fresh = [&] { return clone(x); };
  const Tensor whole = to(x, ScalarType::Long);
  const Tensor mask = to(whole, ScalarType::Bool);
  const Tensor square = matmul(x, transpose(x, 0, 1));
  Tensor zeroed = fresh();
  Tensor copied = empty_like(x);
  Tensor summed = new_empty(x, {4});
  Tensor product = empty({3, 3});
  Tensor products = empty_strided({1, 3, 3}, {9, 1, 3});
  return {
      fill_(fresh(), 1.5),
      narrow(x, 1, 1, 2),
      new_zeros(x, {2}, ScalarType::Int),
      pad(x, {1, 0}, "constant", 7),
      amax(x, 1),
      amax(x, {0, 1}, true),
      zero_(zeroed),
      copy_(copied, x),
      flatten(x),
      squeeze(unsqueeze(x, 1), 1),
      select(x, 0, -1),
      slice(x, 1, 1, std::nullopt, 2),
      reshape(transpose(x, 0, 1), {-1}),
      view(x, {2, 6}),
      view(x, ScalarType::Int),
      contiguous(permute(x, {1, 0})),
      to(x, Device(DeviceType::CPU)),
      sum(x),
      sum_out(summed, x, {{0}}),
      subtract(x, flip(x, {0}), 0.5),
      full({2}, 2.5),
      full({}, 3, ScalarType::Byte, Layout::Strided, Device(DeviceType::CPU), false),
      bitwise_and(whole, select(index, 0, 0)),
      bitwise_or(whole, select(index, 0, 0)),
      bitwise_left_shift(whole, select(index, 0, 0)),
      bitwise_right_shift(whole, select(index, 0, 0)),
      index_select(x, 0, index),
      floor_divide(x, full({}, 2)),
      std::get<0>(sort(x)),
      std::get<1>(sort(whole, optional(true), 0, true)),
      masked_select(x, mask),
      mm_out(product, square, square),
      bmm_out(products, unsqueeze(square, 0), unsqueeze(square, 0)),
      roll(x, {1}, {1}),
      repeat_interleave(index),
      repeat_interleave(index, index),
      repeat_interleave(x, 2, 0),
      nonzero(mask),
      expand(index, {3, 2}),
      all(mask),
      all(mask, 1),
      all(mask, optional<IntHeaderOnlyArrayRef>({0, 1})),
      median(x),
      std::get<1>(median(x, 1)),
      index_fill_(fresh(), 0, index, full({}, 9)),
      full({}, (equal(x, fresh()) ? 1 : 0) + (is_pinned(x) ? 2 : 0)),
      clone(from_blob(x.data_ptr(), {2, 2}, {1, 4}, x.device(), x.scalar_type(), 1)),
#if IS_NEWEST
      index_fill_(fresh(), 1, index, 4.0),
      add(x, x, 2.0),
      from_blob(new float[2]{1, 2}, {2}, {1}, x.device(), ScalarType::Float,
                [kept = x](void* data) { delete[] static_cast<float*>(data); }),
#endif
  };
}

Tensor read_shorts(const string& path, int64_t count) {
  return from_file(path, false, count, ScalarType::Short);
}

/// Each thread sums into its own place. The body throws at the index `fault`.
int64_t parallel_sum(int64_t count, int64_t grain, int64_t fault) {
  vector<int64_t> sums(get_num_threads());
  parallel_for(3, count, grain, [&](int64_t from, int64_t to) {
    uint32_t thread = 0;
    torch_get_thread_idx(&thread);
    STD_TORCH_CHECK(fault < from || fault >= to, "index ", fault, " is cursed");
    for (int64_t i = from; i < to; ++i) sums.at(thread) += i;
  });
  return std::accumulate(sums.begin(), sums.end(), int64_t{0});
}

Tensor misuse(const Tensor& x) { return view(x, {5, 7}); }

#if IS_NEWEST
/// Of 4 by 4 matrices, with `a` and `b` in bfloat16.
vector<Tensor> products(const Tensor& a, const Tensor& b, const Tensor& c) {
  using torch::headeronly::BFloat16;
  using torch::headeronly::TransposeType;
  const Tensor wide_a = to(a, ScalarType::Float);
  vector<Tensor> results = {clone(c), clone(c), clone(c)};
  cpublas::brgemm(2, 3, 4, 4, 4, 4, true, a.const_data_ptr<BFloat16>(), b.const_data_ptr<BFloat16>(),
                  results[0].mutable_data_ptr<float>(), false);
  cpublas::brgemm(4, 4, 3, 4, 4, 4, false, wide_a.const_data_ptr<float>(), c.const_data_ptr<float>(),
                  results[1].mutable_data_ptr<float>());
  cpublas::brgemm_release(false);
  cpublas::gemm_no_downcast_stub(DeviceType::CPU, ScalarType::BFloat16, TransposeType::Transpose,
                                 TransposeType::NoTranspose, 3, 2, 4, 2, a.data_ptr(), 4, b.data_ptr(), 4,
                                 0.5, results[2].data_ptr(), 4);
  return results;
}

/// `b` is 4 by 3, in the VNNI layout.
Tensor packed_product(const Tensor& a, const Tensor& b) {
  Tensor c = empty({2, 3}, ScalarType::Int);
  cpublas::brgemm(2, 3, 4, 4, 3, 3, false, a.const_data_ptr<uint8_t>(), b.const_data_ptr<int8_t>(),
                  c.mutable_data_ptr<int32_t>());
  return c;
}

string surroundings(const Tensor& x) {
  std::ostringstream out;
  out << *cpu::get_cpu_capability<string>("architecture") << *cpu::get_cpu_capability<bool>("avx2")
      << *cpu::get_cpu_capability<bool>("avx512_f") << cpu::get_cpu_capability<int64_t>("wings").has_value()
      << x.has_storage() << x.is_conj() << x.is_neg() << InferenceMode::is_enabled();
  const InferenceMode inference;
  out << InferenceMode::is_enabled() << aoti_torch_grad_mode_is_enabled();
  return out.str();
}

Tensor draw(const Tensor& x, const optional<Generator>& generator) {
  STD_TORCH_CHECK(!generator || generator->device().is_cpu());
  StableIValue stack[] = {boxing::from(clone(x)), boxing::from(0.0), boxing::from(1.0),
                          boxing::from(generator)};
  STABLE_TORCH_ERROR_CODE_CHECK(call_dispatcher("aten::uniform_", "", stack));
  return boxing::to<Tensor>(stack[0]);
}

bool to_python(const Tensor& x) { return tensor_to_pyobject(x) != nullptr; }
#endif

void define(boxing::StableLibrary& m) {
  const auto add = [&](const string& name, const string& signature,
                       void (*kernel)(StableIValue*, uint64_t, uint64_t)) {
    m.def((name + signature).c_str());
    m.impl(name.c_str(), kernel);
  };
  const string described =
      "(Tensor x, Tensor? maybe, float real, bool flag, str text, ScalarType dtype, Layout layout, "
      "MemoryFormat format, Device device, int[][] rows, SymInt[] sizes, str[]? words) -> str";
  add("describe", described, TORCH_BOX(&describe));
  add("relay", described, relay);
  add("echo",
      "(Tensor[] a, Tensor?[] b, float[] c, bool[] d, str[] e, int? f, SymInt g, int[]? h) -> (Tensor[], "
      "Tensor?[], float[], bool[], str[], int?, SymInt, int[]?)",
      echo);
  add("operators", "(Tensor x, Tensor index) -> Tensor[]", TORCH_BOX(&operators));
  add("read", "(str path, int count) -> Tensor", TORCH_BOX(&read_shorts));
  add("parallel_sum", "(int count, int grain, int fault) -> int", TORCH_BOX(&parallel_sum));
  add("misuse", "(Tensor x) -> Tensor", TORCH_BOX(&misuse));
#if IS_NEWEST
  add("products", "(Tensor a, Tensor b, Tensor c) -> Tensor[]", TORCH_BOX(&products));
  add("packed_product", "(Tensor a, Tensor b) -> Tensor", TORCH_BOX(&packed_product));
  add("surroundings", "(Tensor x) -> str", TORCH_BOX(&surroundings));
  add("to_python", "(Tensor x) -> bool", TORCH_BOX(&to_python));
  m.def("draw(Tensor x, Generator? generator) -> Tensor",
        {at::Tag::nondeterministic_seeded, at::Tag::view_copy});
  m.impl("draw", TORCH_BOX(&draw));
  m.set_python_module("absent");
#endif
}

}  // namespace

#if IS_NEWEST
STABLE_TORCH_LIBRARY(newest, m) { define(m); }
#else
STABLE_TORCH_LIBRARY(oldest, m) { define(m); }
#endif
