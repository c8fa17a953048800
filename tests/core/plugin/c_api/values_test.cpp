#include "core/plugin/c_api/relay.h"
#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

constexpr opyard_device cpu{OPYARD_DEVICE_CPU, -1};

opyard_value lent(const Tensor& tensor) { return detail::raw(ValueView(tensor)); }

opyard_value device_value(std::int32_t type, std::int32_t index) {
  return {OPYARD_DEVICE, 0, {.device = {type, index}}};
}

}  // namespace

TEST_CASE("garbage from C is refused, at any depth") {
  const unsigned char flags[] = {1, 2};
  const void* const null_tensors[] = {nullptr};
  const opyard_value lone_key = opyard_box_integer(OPYARD_INT, 1);
  opyard_value cycle{};
  cycle = opyard_box_array(OPYARD_LIST, &cycle, 1);
  const std::pair<opyard_value, const char*> cases[] = {
      {{20}, "the unknown tag 20"},
      {opyard_box_array(OPYARD_COMPLEX, nullptr, 2), "not two doubles"},
      {opyard_box_array(OPYARD_COMPLEX, flags, 0), "not two doubles"},
      {opyard_box_integer(OPYARD_UINT, 1), "below 2^63"},
      {{0xFFFFFF08}, "the unknown tag 4294967048"},
      {opyard_box_integer(OPYARD_BOOL, 2), "neither 0 nor 1"},
      {opyard_box_integer(OPYARD_SCALAR_TYPE, 8), "the unknown dtype 8"},
      {opyard_box_integer(OPYARD_SCALAR_TYPE, 256 + 6), "the unknown dtype 262"},
      {opyard_box_integer(OPYARD_LAYOUT, -1), "the unknown layout -1"},
      {opyard_box_integer(OPYARD_MEMORY_FORMAT, 4), "the unknown memory format 4"},
      {device_value(21, 0), "the unknown device type 21"},
      {device_value(256, 0), "the unknown device type 256"},
      {device_value(-1, 0), "the unknown device type -1"},
      {device_value(1, 128), "the device index 128"},
      {{OPYARD_TENSOR}, "a null tensor"},
      {{OPYARD_OBJECT}, "a null object"},
      {opyard_box_array(OPYARD_STR, nullptr, 3), "a null string of size 3"},
      {opyard_box_array(OPYARD_INT_LIST, nullptr, 1), "a null list of size 1"},
      {opyard_box_array(OPYARD_BOOL_LIST, flags, 2), "neither 0 nor 1"},
      {opyard_box_array(OPYARD_TENSOR_LIST, null_tensors, 1), "a null tensor in a list"},
      {opyard_box_array(OPYARD_DICT, &lone_key, 1), "last key has no value"},
      {cycle, "nested more than 128 deep"},
  };

  const opyard_host& api = c_host();
  Library host("host");
  host.def("take(Any anything) -> ()", [](ValueView) { FAIL_CHECK("the kernel ran"); });
  const opyard_operator* take = nullptr;
  REQUIRE(api.find_operator("host::take", &take) == OPYARD_OK);
  for (const auto& entry : cases) {
    const char* fault = entry.second;
    const opyard_value nested = opyard_box_array(OPYARD_TUPLE, &entry.first, 1);
    opyard_value owned{};
    opyard_tensor_info info{};
    CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.retain(entry.first, &owned), fault);
    CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.describe_tensor(entry.first, &info), fault);
    CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(take, &nested, 1, nullptr, 0), "host::take",
                 "'anything'", fault);
    CHECK(owned.tag == OPYARD_NONE);
  }
}

TEST_CASE("a retained value outlives what it was made from, until it is released") {
  const opyard_host& api = c_host();
  bool deleted = false;
  float data = 0;
  opyard_value owned{};
  {
    const Tensor tensor = from_blob(&data, {1}, {}, [&](void*) { deleted = true; });
    const std::string text = "long enough to be on the heap";
    const opyard_value items[] = {lent(tensor), detail::raw(ValueView(text)),
                                  opyard_box_array(OPYARD_STR, nullptr, 0)};
    REQUIRE(api.retain(opyard_box_array(OPYARD_LIST, items, 3), &owned) == OPYARD_OK);
  }
  CHECK(detail::view_of(owned).to_string() ==
        R"([Tensor(float32[1], cpu), "long enough to be on the heap", ""])");
  CHECK_FALSE(deleted);
  api.release(&owned);
  CHECK(deleted);
  CHECK(owned.tag == OPYARD_NONE);

  api.release(&owned);
  api.release(nullptr);
  for (opyard_value garbage : {opyard_value{OPYARD_OBJECT}, opyard_box_array(77, &data, 1)}) {
    api.release(&garbage);
    CHECK(garbage.tag == OPYARD_NONE);
  }
}

TEST_CASE("a C kernel reads and returns complex numbers") {
  const RelayedPlugin plugin = plugin_with("(Scalar z) -> Scalar", [](opyard_call* call) {
    const auto* parts = static_cast<const double*>(call->args[0].as.pointer);
    const double swapped[] = {parts[1], parts[0]};
    return call->host->add_result(call, opyard_box_array(OPYARD_COMPLEX, swapped, 2));
  });
  CHECK(call("c::f", {Complex<double>(0.1, -2)}) == Value(Complex<double>(-2, 0.1)));
}

TEST_CASE("C sees a tensor as a DLTensor") {
  const opyard_host& api = c_host();
  const Tensor base = counting({12});
  const Tensor view = make_view(base, {2, 3}, {1, 4}, 1);
  opyard_tensor_info info{};
  REQUIRE(api.describe_tensor(lent(view), &info) == OPYARD_OK);
  CHECK(info.dl.data == base.data<float>() + 1);
  CHECK(info.dl.byte_offset == 0);
  CHECK(IntList(info.dl.shape, info.dl.ndim) == IntList{2, 3});
  CHECK(IntList(info.dl.strides, info.dl.ndim) == IntList{1, 4});
  CHECK(info.dl.device.device_type == kDLCPU);
  CHECK(info.dtype == OPYARD_DTYPE_FLOAT32);
  CHECK(info.is_contiguous == 0);
  CHECK(info.numel == 6);

  const Tensor meta = on_meta();
  REQUIRE(api.describe_tensor(lent(meta), &info) == OPYARD_OK);
  CHECK(info.dl.data == nullptr);
  CHECK(info.dl.device.device_type == kDLExtDev);
  CHECK(info.device.type == OPYARD_DEVICE_META);

  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.describe_tensor(opyard_box_float(2), &info), "not float 2.0");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.describe_tensor(lent(view), nullptr), "'info' is null");
}

TEST_CASE("C makes and copies tensors on any device") {
  const opyard_host& api = c_host();
  Library host("host");
  host.backend("Inverting", make_ref<InvertingBackend>());
  opyard_device device{};
  REQUIRE(api.find_device("inverting:1", &device) == OPYARD_OK);

  const int64_t sizes[] = {3, -1};
  opyard_value made{};
  REQUIRE(api.make_tensor(sizes, 1, OPYARD_DTYPE_FLOAT32, device, &made) == OPYARD_OK);
  const Value owner = detail::adopt_value(made);
  CHECK(owner.to_string() == "Tensor(float32[3], inverting:1)");
  CHECK(api.copy_into(made, lent(counting({3}))) == OPYARD_OK);
  CHECK(floats(copy_to(owner.tensor(), {})) == std::vector<float>{0, 1, 2});

  const opyard_status refused = OPYARD_ARGUMENT_ERROR;
  CHECK_STATUS(refused, api.copy_into(made, lent(counting({2}))), "shape [2]");
  CHECK_STATUS(refused, api.make_tensor(sizes, 2, OPYARD_DTYPE_INT8, cpu, &made), "negative size");
  CHECK_STATUS(refused, api.make_tensor(sizes, -1, OPYARD_DTYPE_INT8, cpu, &made), "dimensions, not -1");
  CHECK_STATUS(refused, api.make_tensor(sizes, 65, OPYARD_DTYPE_INT8, cpu, &made), "dimensions, not 65");
  CHECK_STATUS(refused, api.make_tensor(nullptr, 1, OPYARD_DTYPE_INT8, cpu, &made), "sizes are null");
  CHECK_STATUS(refused, api.make_tensor(sizes, 1, 262, cpu, &made), "the unknown dtype 262");
  CHECK_STATUS(refused, api.make_tensor(sizes, 1, OPYARD_DTYPE_INT8, {256, 0}, &made), "device type 256");
  CHECK_STATUS(refused, api.make_tensor(sizes, 1, OPYARD_DTYPE_INT8, cpu, nullptr), "'tensor' is null");
  CHECK_STATUS(OPYARD_LOOKUP_ERROR, api.find_device("abacus", &device), "no device 'abacus'");
  CHECK(made.as.pointer == detail::raw(owner).as.pointer);
}

TEST_CASE("C exchanges tensors through DLPack without a copy") {
  const opyard_host& api = c_host();
  const Tensor original = counting({2, 2});
  DLManagedTensor* managed = nullptr;
  REQUIRE(api.to_dlpack(lent(original), &managed) == OPYARD_OK);
  CHECK(managed->dl_tensor.data == original.raw_data());
  opyard_value tensor{};
  REQUIRE(api.from_dlpack(managed, 0, &tensor) == OPYARD_OK);
  CHECK(detail::adopt_value(tensor).to<Tensor>().raw_data() == original.raw_data());
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.from_dlpack(nullptr, 0, &tensor), "is null");
}

TEST_CASE("C exchanges tensors in the versioned struct, and copies one that is read-only") {
  const opyard_host& api = c_host();
  const Tensor original = counting({3});
  const std::uint64_t flags = GENERATE(0UL, DLPACK_FLAG_BITMASK_READ_ONLY);
  DLManagedTensorVersioned* managed = nullptr;
  REQUIRE(api.to_dlpack_versioned(lent(original), flags, &managed) == OPYARD_OK);
  CHECK(managed->flags == flags);

  opyard_value tensor{};
  const opyard_status refused = OPYARD_ARGUMENT_ERROR;
  CHECK_STATUS(refused, api.from_dlpack_versioned(managed, 0, 2, &tensor), "unknown bits");
  CHECK_STATUS(refused, api.from_dlpack_versioned(managed, 0, 0, nullptr), "'tensor' is null");
  CHECK_STATUS(refused, api.to_dlpack_versioned(lent(original), 0, nullptr), "'managed' is null");
  if (flags != 0)
    CHECK_STATUS(refused, api.from_dlpack_versioned(managed, 0, OPYARD_NEVER_COPY, &tensor), "read-only");
  REQUIRE(api.from_dlpack_versioned(managed, 0, 0, &tensor) == OPYARD_OK);
  const auto back = detail::adopt_value(tensor).to<Tensor>();
  CHECK(floats(back) == floats(original));
  CHECK((back.raw_data() == original.raw_data()) == (flags == 0));
}

TEST_CASE("C wraps its own memory, which stays its own if that fails") {
  const opyard_host& api = c_host();
  Library host("host");
  host.backend("Inverting", make_ref<InvertingBackend>());
  const auto backend = static_cast<std::int32_t>(Device("inverting").type());
  float data = 0;
  int deletions = 0;
  const auto count = [](void* counter) { ++*static_cast<int*>(counter); };
  const DLTensor memory{&data, {kDLExtDev, 1}, 0, {kDLFloat, 32, 1}};

  opyard_value tensor{};
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.wrap_tensor(&memory, 0, count, &deletions, &tensor), "kDLExtDev");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.wrap_tensor(&memory, 256 + backend, count, &deletions, &tensor),
               "unknown device type");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.wrap_tensor(nullptr, 0, count, &deletions, &tensor), "'memory'");
  REQUIRE(api.wrap_tensor(&memory, backend, count, &deletions, &tensor) == OPYARD_OK);
  CHECK(detail::view_of(tensor).to_string() == "Tensor(float32[], inverting:1)");
  CHECK(deletions == 0);
  api.release(&tensor);
  CHECK(deletions == 1);
}
