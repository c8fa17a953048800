#include <thread>

#include "core/plugin/c_api/relay.h"
#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

opyard_value boxed(int64_t integer) { return opyard_box_integer(OPYARD_INT, integer); }

/// Adds the number in its user data to the result of the next kernel.
opyard_status add_to_next(opyard_call* call) {
  opyard_value next{};
  const opyard_status status = call->host->call_next(call, nullptr, 0, &next, 1);
  if (status != OPYARD_OK) return status;
  return call->host->add_result(call, boxed(next.as.integer + *static_cast<int*>(call->user_data)));
}

const opyard_operator* handle(const char* name) {
  const opyard_operator* op = nullptr;
  REQUIRE(c_host().find_operator(name, &op) == OPYARD_OK);
  return op;
}

opyard_call_info info_of(opyard_call* call) {
  opyard_call_info info{};
  CHECK(call->host->describe_call(call, &info) == OPYARD_OK);
  return info;
}

}  // namespace

TEST_CASE("typed and boxed callers reach a C kernel") {
  const auto plugin =
      plugin_with("(Tensor x, int[] sizes, float a) -> (Tensor, float)", [](opyard_call* call) {
        const opyard_call_info info = info_of(call);
        CHECK(info.op == handle("c::f"));
        CHECK(info.arg_count == 3);
        CHECK(info.result_count == 2);
        call->host->add_result(call, call->args[0]);
        return call->host->add_result(call, opyard_box_float(call->args[1].size * call->args[2].as.real));
      });
  const Tensor x = counting({2});
  const auto [same, product] =
      find_operator("c::f").typed<std::tuple<Tensor, double>(const Tensor&, IntList, double)>()(x, {7, 8, 9},
                                                                                                0.5);
  CHECK(same.is_same(x));
  CHECK(product == 1.5);
  CHECK(call("c::f", {x, {7}, 2}).items()[1] == 2.0);
}

TEST_CASE("results are copied, so they may be literals and lists on the stack") {
  const auto plugin = plugin_with("(Tensor[] xs) -> (str, int[], Dict(str, Tensor))", [](opyard_call* call) {
    const int64_t numbers[] = {4, 5};
    const opyard_value entries[] = {opyard_box_array(OPYARD_STR, "last", 4),
                                    opyard_tensor_at(call->args[0], 1)};
    CHECK(opyard_tensor_at(call->args[0], 2).tag == OPYARD_NONE);
    call->host->add_result(call, opyard_box_array(OPYARD_STR, "text", 4));
    call->host->add_result(call, opyard_box_array(OPYARD_INT_LIST, numbers, 2));
    return call->host->add_result(call, opyard_box_array(OPYARD_DICT, entries, 2));
  });
  const Value results = call("c::f", {{counting({1}), counting({3})}});
  CHECK(results.to_string() == R"(("text", [4, 5], {"last": Tensor(float32[3], cpu)}))");
}

TEST_CASE("a C kernel need not return a written argument") {
  const auto plugin = plugin_with("(Tensor(a!) out) -> Tensor(a!)", [](opyard_call* call) {
    const int64_t sizes[] = {2, 3};
    call->host->add_result(call, {});
    return call->host->resize_tensor(call->args[0], sizes, 2);
  });
  const Tensor out = make_tensor({0});
  CHECK(call("c::f", {out}).to<Tensor>().is_same(out));
  CHECK(out.sizes() == IntList{2, 3});
}

TEST_CASE("a C kernel's status becomes the error of that class") {
  const auto plugin = plugin_with("(int status, bool explain) -> ()", [](opyard_call* call) {
    const auto status = static_cast<opyard_status>(call->args[0].as.integer);
    return call->args[1].as.integer != 0 ? call->host->fail(status, "it broke") : status;
  });
  CHECK_ERROR(ArgumentError, call("c::f", {2, true}), "it broke");
  CHECK_ERROR(LookupError, call("c::f", {3, true}), "it broke");
  CHECK_ERROR(DispatchError, call("c::f", {4, true}), "it broke");
  CHECK_ERROR(RegistrationError, call("c::f", {5, true}), "it broke");
  CHECK_ERROR(Error, call("c::f", {-7, true}), "it broke");
  CHECK_ERROR(Error, call("c::f", {-7, false}), "c::f: a C kernel returned status -7, with no message");
  c_host().fail(OPYARD_LOOKUP_ERROR, "long ago");
  CHECK_ERROR(ArgumentError, call("c::f", {2, false}), "with no message");
}

TEST_CASE("the message of an error that a C kernel handled explains no later failure") {
  const auto plugin = plugin_with("(int step) -> ()", [](opyard_call* call) -> opyard_status {
    const opyard_value handling = boxed(0);
    const opyard_operator* op = nullptr;
    switch (call->args[0].as.integer) {
      case 0: call->host->find_operator("c::optional", &op); return OPYARD_OK;
      case 1: return OPYARD_LOOKUP_ERROR;
      default:
        call->host->call_operator(handle("c::f"), &handling, 1, nullptr, 0);
        return OPYARD_LOOKUP_ERROR;
    }
  });
  call("c::f", {0});
  CHECK_ERROR(LookupError, call("c::f", {1}), "with no message");
  CHECK_ERROR(LookupError, call("c::f", {2}), "with no message");
  c_host().fail(OPYARD_LOOKUP_ERROR, "long ago");
  CHECK_ERROR(LookupError, call("c::f", {1}), "with no message");
}

TEST_CASE("a C kernel makes a view, at an offset from its source's first element") {
  const auto plugin = plugin_with("(Tensor(a) x, int offset) -> Tensor(a)", [](opyard_call* call) {
    const int64_t size = 2;
    const int64_t stride = 1;
    opyard_value view{};
    CHECK_STATUS(OPYARD_ARGUMENT_ERROR,
                 call->host->make_view_from(call->args[0], &size, nullptr, 1, 0, &view), "'strides' is null");
    opyard_status status =
        call->host->make_view_from(call->args[0], &size, &stride, 1, call->args[1].as.integer, &view);
    if (status == OPYARD_OK) status = call->host->add_result(call, view);
    call->host->release(&view);
    return status;
  });
  const Tensor tail = make_view(counting({5}), {4}, {1}, 1);
  const auto view = call("c::f", {tail, 2}).to<Tensor>();
  CHECK(view.shares_storage_with(tail));
  CHECK(floats(view) == std::vector<float>{3, 4});
  CHECK_ERROR(ArgumentError, call("c::f", {tail, 3}), "the storage has 20");
  CHECK_ERROR(ArgumentError, call("c::f", {tail, INT64_MAX}), "overflows");
}

TEST_CASE("C reads an operator's schema") {
  Library host("host");
  host.def("f(int n=1) -> int");
  opyard_value text{};
  REQUIRE(c_host().operator_schema(handle("host::f"), &text) == OPYARD_OK);
  CHECK(detail::adopt_value(text) == "host::f(int n=1) -> int");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, c_host().operator_schema(nullptr, &text), "'op' is null");
}

TEST_CASE("C registers a fallthrough for one operator, or for all") {
  Library host("host");
  host.layer("Strict", above(key("Tracer")));
  host.def("one() -> int", [] { return int64_t{1}; });
  host.def("two() -> int", [] { return int64_t{2}; });
  const auto passing = [](const char* name) {
    return RelayedPlugin([&](const opyard_host& api, opyard_library* library) {
      return api.add_fallthrough(library, name, "Strict");
    });
  };
  const IncludeKeys strict(key("Strict"));
  {
    const RelayedPlugin plugin = passing("host::one");
    CHECK(call("host::one") == 1);
    CHECK_ERROR(DispatchError, call("host::two"), "no kernel for Strict");
  }
  const RelayedPlugin plugin = passing(nullptr);
  CHECK(call("host::two") == 2);
}

TEST_CASE("an exception stops at the C frame, and goes on from its status") {
  Library host("host");
  host.def("refuse() -> ()", [] { throw ArgumentError("not today"); });
  host.def("throw_int() -> ()", [] { throw 1; });
  static bool resumed = false;
  const auto plugin = plugin_with("() -> ()", [](opyard_call* call) {
    const opyard_status status = call->host->call_operator(handle("host::refuse"), nullptr, 0, nullptr, 0);
    resumed = true;
    return status;
  });
  CHECK_ERROR(ArgumentError, call("c::f"), "not today");
  CHECK(resumed);
  CHECK_STATUS(OPYARD_ERROR, c_host().call_operator(handle("host::throw_int"), nullptr, 0, nullptr, 0),
               "no std::exception");
}

TEST_CASE("wrong results from a C kernel fail the call, even if it ignores the refusal") {
  static std::vector<opyard_value> results;
  const auto plugin = plugin_with("() -> int", [](opyard_call* call) -> opyard_status {
    for (const opyard_value& result : results) call->host->add_result(call, result);
    return OPYARD_OK;
  });
  const auto call_with = [](std::vector<opyard_value> values) {
    results = std::move(values);
    return call("c::f");
  };
  CHECK(call_with({boxed(1)}) == 1);
  CHECK_ERROR(DispatchError, call_with({}), "c::f", "returned 0 values, but the schema has 1");
  CHECK_ERROR(DispatchError, call_with({boxed(1), boxed(2)}), "c::f", "more values than the schema's 1");
  CHECK_ERROR(DispatchError, call_with({opyard_box_float(1)}), "returned float 1.0", "the schema says int");
  CHECK_ERROR(DispatchError, call_with({{OPYARD_TENSOR}, boxed(1)}), "c::f", "a null tensor as result 0");
  CHECK_ERROR(DispatchError, call_with({{256 + OPYARD_INT}}), "the unknown tag 258");
}

TEST_CASE("C kernels stack by priority and predicate, and call the next one down") {
  Library host("host");
  host.def("f(int n) -> int");
  host.impl("f", key("CPU"), [](int64_t n) { return n; });
  int ten = 10;
  int hundred = 100;
  const RelayedPlugin plugin([&](const opyard_host& api, opyard_library* library) {
    const auto is_odd = [](const opyard_host*, void*, const opyard_operator*, const opyard_value* args,
                           size_t count) { return count == 1 && args[0].as.integer % 2 == 1; };
    const auto negate = [](opyard_call* call) {
      const opyard_value negated = boxed(-call->args[0].as.integer);
      return call->host->call_next(call, &negated, 1, nullptr, 0);
    };
    const char* signature = "(int n) -> int";
    const opyard_kernel kernels[] = {{add_to_next, signature, "odd", 2, is_odd, &hundred},
                                     {negate, signature, "negate", 1},
                                     {add_to_next, signature, "always", 0, nullptr, &ten}};
    for (const opyard_kernel& kernel : kernels) api.add_kernel(library, "host::f", "CPU", &kernel);
    return OPYARD_OK;
  });
  CHECK(call("host::f", {2}) == 8);
  CHECK(call("host::f", {3}) == 107);
}

TEST_CASE("a C fallback sees every operator, and redispatches") {
  Library host("host");
  host.def("twice(int n) -> int", [](int64_t n) { return 2 * n; });
  host.def("name() -> str", [] { return std::string("plain"); });
  std::vector<std::string> seen;
  const RelayedPlugin plugin([&](const opyard_host& api, opyard_library* library) {
    const auto trace = [](opyard_call* call) {
      static_cast<decltype(seen)*>(call->user_data)->emplace_back(info_of(call).name);
      opyard_value room[2] = {};
      CHECK_STATUS(OPYARD_ARGUMENT_ERROR, call->host->redispatch(call, nullptr, 0, room, 2), "room for 2");
      const opyard_value garbage{99};
      CHECK_STATUS(OPYARD_ARGUMENT_ERROR, call->host->redispatch(call, &garbage, 1, nullptr, 0), "tag 99");
      return call->host->redispatch(call, nullptr, 0, nullptr, 0);
    };
    const opyard_kernel kernel{.run = trace, .user_data = &seen};
    return api.add_fallback(library, "Tracer", &kernel);
  });
  const IncludeKeys tracing(key("Tracer"));
  CHECK(call("host::twice", {4}) == 8);
  CHECK(call("host::name") == "plain");
  CHECK(seen == std::vector<std::string>{"host::twice", "host::name"});
}

TEST_CASE("C calls through a handle that it keeps") {
  const opyard_host& api = c_host();
  std::optional<Library> host(std::in_place, "host");
  const auto define = [&] {
    host->def("sum(int a, int[2] more=5) -> int",
              [](int64_t a, IntList more) { return a + more[0] + more[1]; });
  };
  define();
  const opyard_operator* op = handle("host::sum");
  opyard_value value = boxed(1);
  REQUIRE(api.call_operator(op, &value, 1, &value, 1) == OPYARD_OK);
  CHECK(value.as.integer == 11);

  const opyard_value real = opyard_box_float(1);
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(op, &real, 1, &value, 1), "'a' expects int");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(op, nullptr, 0, &value, 1), "'a' is missing");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(op, nullptr, 1, &value, 1), "'args' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(op, &value, 1, nullptr, 1), "'results' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(op, &value, 1, &value, 0), "room for 0");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_operator(nullptr, &value, 1, &value, 1), "'op' is null");
  CHECK_STATUS(OPYARD_LOOKUP_ERROR, api.find_operator("host::sun", &op), "host::sum");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.find_operator(nullptr, &op), "'name' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.add_result(nullptr, value), "'call' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.call_next(nullptr, nullptr, 0, nullptr, 0), "'call' is null");
  CHECK(value.as.integer == 11);

  host.reset();
  CHECK_STATUS(OPYARD_LOOKUP_ERROR, api.call_operator(op, &value, 1, &value, 1), "host::sum was removed");
  host.emplace("host");
  define();
  REQUIRE(api.call_operator(op, &value, 1, &value, 1) == OPYARD_OK);
  CHECK(value.as.integer == 21);
}

TEST_CASE("each thread has its own message", "[threads]") {
  const opyard_host& api = c_host();
  api.fail(OPYARD_ERROR, "mine");
  std::string before = "unread";
  std::string after;
  std::thread([&] {
    before = api.last_error();
    api.fail(OPYARD_ERROR, "theirs");
    api.fail(OPYARD_ARGUMENT_ERROR, api.last_error());
    after = api.last_error();
  }).join();
  CHECK(before == "");
  CHECK(after == "theirs");
  CHECK(api.last_error() == std::string("mine"));
}
