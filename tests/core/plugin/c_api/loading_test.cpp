#include <atomic>
#include <thread>

#include "core/plugin/c_api/relay.h"
#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

int64_t version() { return call("c_fixture::version").to<int64_t>(); }

Tensor blob(int& witness) {
  return call("c_fixture::blob", {reinterpret_cast<std::intptr_t>(&witness)}).to<Tensor>();
}

opyard_status do_nothing(opyard_call* /*call*/) { return OPYARD_OK; }

void count_destruction(void* counter) { ++*static_cast<int*>(counter); }

}  // namespace

TEST_CASE("a C plugin declares an int where the schema says float") {
  CHECK_ERROR(PluginError, load_plugin(fixture("c_wrong_signature")), "c_fixture::twice", "wrong_signature.c",
              "'int a' where the schema has 'float a'");
  CHECK_FALSE(is_mapped("libc_wrong_signature.so"));
  CHECK_ERROR(LookupError, find_operator("c_fixture::twice"), "libc_wrong_signature.so failed to load");
}

TEST_CASE("a plugin for a newer C ABI version is refused before it runs") {
  const std::string message = message_of<PluginError>([] { load_plugin(fixture("c_future_abi")); });
  check_mentions(message, {"needs version 3 of opyard's C ABI, and this is version 2"});
  CHECK(message.find('\n') == std::string::npos);
  CHECK_FALSE(is_mapped("libc_future_abi.so"));
}

TEST_CASE("a kernel for version 1 of the C ABI gets only the Scalars that it knows") {
  Plugin plugin = load_plugin(fixture("c_first_abi"));
  CHECK(call("first::as_float", {-3}).to<double>() == -3);
  CHECK_ERROR(ArgumentError, call("first::as_float", {Complex<double>(1, 2)}), "version 1", "1+2j");
  CHECK_ERROR(ArgumentError, call("first::as_float", {UINT64_MAX}), "version 1", "18446744073709551615");
  plugin.unload();
}

TEST_CASE("a C plugin is unloaded and reloaded while a tensor's deleter is in it") {
  const PluginFolder files;
  files.build("c_version1");
  const Plugin plugin = load_plugin(files.path);
  int first_deleter = 0;
  Tensor first = blob(first_deleter);

  files.build("c_version2");
  plugin.reload();
  CHECK(version() == 2);
  int second_deleter = 0;
  Tensor second = blob(second_deleter);
  plugin.unload();
  CHECK(find_overloads("c_fixture::version").empty());
  REQUIRE(plugin.holders().size() == 2);
  check_mentions(plugin.holders()[0], {"objects", "deleters"});
  CHECK(floats(first) == std::vector<float>{1, 10});
  CHECK(floats(second) == std::vector<float>{2, 20});

  first = {};
  CHECK(first_deleter == 1);
  CHECK(plugin.holders().size() == 1);
  CHECK(is_mapped(files.path));
  second = {};
  CHECK(second_deleter == 2);
  CHECK_FALSE(is_mapped(files.path));

  plugin.reload();
  CHECK(version() == 2);
  plugin.unload();
}

TEST_CASE("a backend in C allocates, copies and falls back, and its tensors keep it mapped") {
  Library host("host");
  host.def("first(Tensor x) -> float");
  host.impl("first", key("CPU"), [](const Tensor& x) -> double { return x.data<float>()[1]; });
  const Plugin plugin = load_plugin(fixture("c_version1"));
  Tensor x = copy_to(counting({2}), Device("tiny"));
  CHECK(x.device().to_string() == "tiny:0");
  CHECK(call("host::first", {x}) == 1.0);
  CHECK_ERROR(Error, make_tensor({1000}, x.dtype(), x.device()), "tiny has only 1 KiB");
  CHECK_ERROR(ArgumentError, DeviceGuard(Device("tiny:1")), "only device 0");

  plugin.unload();
  CHECK(is_mapped("libc_version1.so"));
  x = {};
  CHECK_FALSE(is_mapped("libc_version1.so"));
}

TEST_CASE("a backend in C selects its devices, and may decline composite kernels") {
  struct State {
    std::int32_t current = 0;
    bool destroyed = false;
  } state;
  opyard_backend backend{
      .allocate = [](const opyard_host*, void*, size_t, opyard_device, void**) -> opyard_status {
        return 42;
      },
      .deallocate = [](const opyard_host*, void*, void*, size_t, opyard_device) {},
      .copy = [](const opyard_host*, void*, void*, opyard_device, const void*, opyard_device,
                 size_t) -> opyard_status { return OPYARD_ERROR; },
      .current_device = [](const opyard_host*, void* self) { return static_cast<State*>(self)->current; },
      .select_device = [](const opyard_host* host, void* self, std::int32_t index) -> opyard_status {
        if (index > 3) return host->fail(OPYARD_LOOKUP_ERROR, "there are four");
        static_cast<State*>(self)->current = index;
        return OPYARD_OK;
      },
      .user_data = &state,
      .destroy = [](void* self) { static_cast<State*>(self)->destroyed = true; }};
  const Load load = [&](const opyard_host& host, opyard_library* library) {
    return host.add_backend(library, "Quad", &backend, OPYARD_SKIP_EXPLICIT_COMPOSITES);
  };
  {
    const RelayedPlugin plugin(load);
    const DeviceGuard guard(Device("quad:3"));
    const Tensor empty = make_tensor({0}, ScalarType::Float32, Device("quad"));
    CHECK(empty.device().index() == 3);
    CHECK_ERROR(LookupError, DeviceGuard(Device("quad:4")), "there are four");
    CHECK_ERROR(Error, make_tensor({1}, empty.dtype(), empty.device()), "allocate returned status 42");

    Library host("host", key("CompositeExplicitAutograd"));
    host.def("f(Tensor x) -> ()", [](const Tensor&) {});
    CHECK_ERROR(DispatchError, call("host::f", {empty}), "no kernel for Quad");
    CHECK_FALSE(state.destroyed);
  }
  CHECK(state.current == 0);
  CHECK(state.destroyed);

  backend.select_device = nullptr;
  CHECK_ERROR(PluginError, RelayedPlugin(load), "both current_device and select_device");
  backend.copy = nullptr;
  CHECK_ERROR(PluginError, RelayedPlugin(load), "'copy' is null");
}

TEST_CASE("a refused registration fails the load, even if the plugin ignores it") {
  const auto refusal = [](const Load& registration) {
    const std::string message = message_of<PluginError>([&] {
      const RelayedPlugin plugin([&](const opyard_host& host, opyard_library* library) {
        host.define(library, "c::f() -> ()", 0);
        CHECK(registration(host, library) != OPYARD_OK);
        return OPYARD_OK;
      });
    });
    CHECK(find_overloads("c::f").empty());
    return message;
  };
#define CHECK_REFUSED(expression, text)                                                           \
  check_mentions(refusal([&](const opyard_host& host, [[maybe_unused]] opyard_library* library) { \
                   return expression;                                                             \
                 }),                                                                              \
                 {text})

  const opyard_kernel good{.run = do_nothing, .signature = "() -> ()"};
  const opyard_kernel unsigned_kernel{.run = do_nothing};
  const opyard_kernel no_function{.signature = "() -> ()"};
  const opyard_kernel bad_signature{.run = do_nothing, .signature = "(float"};
  CHECK_REFUSED(host.define(library, nullptr, 0), "'schema' is null");
  CHECK_REFUSED(host.define(library, "c::g(", 0), "c::g(");
  CHECK_REFUSED(host.define(library, "g() -> ()", 0), "needs a namespace");
  CHECK_REFUSED(host.define(library, "c::g() -> ()", 6), "unknown bits 0x6");
  CHECK_REFUSED(host.define(nullptr, "c::g() -> ()", 0), "with the library that it is given");
  CHECK_REFUSED(host.add_kernel(library, nullptr, "CPU", &good), "'name' is null");
  CHECK_REFUSED(host.add_kernel(library, "c::f", "C P U", &good), "C P U");
  CHECK_REFUSED(host.add_kernel(library, "c::f", "CPU", nullptr), "'kernel' is null");
  CHECK_REFUSED(host.add_kernel(library, "c::f", "CPU", &no_function), "'run' is null");
  CHECK_REFUSED(host.add_kernel(library, "c::f", "CPU", &unsigned_kernel), "must state the signature");
  CHECK_REFUSED(host.add_kernel(library, "c::f", "CPU", &bad_signature), "(float");
  CHECK_REFUSED(host.add_fallback(library, nullptr, &unsigned_kernel), "'key' is null");
  CHECK_REFUSED(host.add_fallback(library, "CPU", &good), "with no signature");
  CHECK_REFUSED(host.add_backend(library, "X", nullptr, 0), "'backend' is null");
}

TEST_CASE("a load function's failure is the cause, and a retry works") {
  opyard_status status = OPYARD_ERROR;
  const char* message = "no licence";
  const Load load = [&](const opyard_host& host, opyard_library* library) {
    host.define(library, "c::f(Tensor x, Tensor y) -> ()", OPYARD_MIXES_DEVICES);
    const opyard_kernel kernel{.run = do_nothing, .signature = "(Tensor x, Tensor y) -> ()"};
    host.add_kernel(library, "c::f", "Meta", &kernel);
    return message != nullptr ? host.fail(status, message) : status;
  };
  CHECK_ERROR(PluginError, RelayedPlugin(load), "libc_relay.so: no licence");
  CHECK_ERROR(LookupError, find_operator("c::f"), "failed to load: no licence");
  message = nullptr;
  CHECK_ERROR(PluginError, RelayedPlugin(load), "its load function returned status 1, with no message");
  status = OPYARD_OK;
  const RelayedPlugin plugin(load);
  CHECK(call("c::f", {counting({2}), on_meta()}).is_none());
}

TEST_CASE("a C plugin sets and reads tags") {
  const char* const given[] = {"pointwise", "c::own", nullptr};
  std::size_t count = 3;
  const Load load = [&](const opyard_host& host, opyard_library* library) {
    return host.define_tagged(library, "c::f(Tensor x) -> Tensor", 0, given, count);
  };
  CHECK_ERROR(PluginError, RelayedPlugin(load), "'tags[i]' is null");
  count = 2;
  const RelayedPlugin plugin(load);

  const opyard_host& host = c_host();
  const opyard_operator* op = nullptr;
  REQUIRE(host.find_operator("c::f", &op) == OPYARD_OK);
  bool answer = false;
  CHECK((host.has_tag(op, "pointwise", &answer) == OPYARD_OK && answer));
  CHECK((host.has_tag(op, "view", &answer) == OPYARD_OK && !answer));
  CHECK(host.has_tag(op, nullptr, &answer) == OPYARD_ARGUMENT_ERROR);

  opyard_value tags{};
  REQUIRE(host.operator_tags(op, &tags) == OPYARD_OK);
  REQUIRE((tags.tag == OPYARD_LIST && tags.size == 2));
  const opyard_value first = *static_cast<const opyard_value*>(tags.as.pointer);
  CHECK(std::string_view(static_cast<const char*>(first.as.pointer), first.size) == "c::own");
  host.release(&tags);
}

TEST_CASE("a library is of no use after its load") {
  opyard_library* kept = nullptr;
  const RelayedPlugin plugin([&](const opyard_host&, opyard_library* library) {
    kept = library;
    return OPYARD_OK;
  });
  CHECK_STATUS(OPYARD_REGISTRATION_ERROR, c_host().define(kept, "c::late() -> ()", 0), "during its load");
}

TEST_CASE("user data is destroyed once, whether its kernel is refused or removed") {
  int destroyed = 0;
  opyard_kernel kernel{.run = do_nothing,
                       .signature = "() -> ()",
                       .when = [](const opyard_host*, void*, const opyard_operator*, const opyard_value*,
                                  size_t) { return true; },
                       .user_data = &destroyed,
                       .destroy = count_destruction};
  const Load load = [&](const opyard_host& host, opyard_library* library) {
    host.define(library, "c::f() -> ()", 0);
    return host.add_kernel(library, "c::f", "CPU", &kernel);
  };
  {
    const RelayedPlugin plugin(load);
    call("c::f");
    CHECK(destroyed == 0);
  }
  CHECK(destroyed == 1);
  kernel.signature = "() -> int";
  CHECK_ERROR(PluginError, RelayedPlugin(load), "its results differ");
  CHECK(destroyed == 2);
  kernel.run = nullptr;
  CHECK_ERROR(PluginError, RelayedPlugin(load), "'run' is null");
  CHECK(destroyed == 3);
}

TEST_CASE("a C plugin is rebuilt and reloaded while threads call it", "[threads]") {
  const PluginFolder files;
  files.build("c_version1");
  const Plugin plugin = load_plugin(files.path);
  std::atomic<int> calls = 0;
  std::atomic<int> wrong = 0;
  {
    const auto work = [&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++calls) {
        int deleter = 0;
        const auto built = static_cast<int>(floats(blob(deleter))[0]);
        const int64_t seen = version();
        if (deleter != built || (seen != 1 && seen != 2)) ++wrong;
      }
    };
    const std::jthread callers[] = {std::jthread(work), std::jthread(work)};
    for (int round = 0; round < 100 || calls < 100; ++round) {
      files.build(round % 2 == 0 ? "c_version2" : "c_version1");
      plugin.reload();
    }
  }
  CHECK(wrong == 0);
  plugin.unload();
  CHECK(plugin.holders().empty());
  CHECK_FALSE(is_mapped(files.path));
}
