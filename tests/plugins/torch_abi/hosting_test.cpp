// Loading and calling libraries on PyTorch's stable ABI, with no PyTorch.

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_folder.h"

namespace opyard {
namespace {

namespace fs = std::filesystem;

std::string fixture(const std::string& name) { return FIXTURES "/libhosted_" + name + ".so"; }
bool exists(const char* name) { return !find_overloads(name).empty(); }
std::int64_t number(const char* name) { return call(name).to<std::int64_t>(); }

TEST_CASE("a hosted library's operators are called, overridden and removed like any other's") {
  const Plugin plugin = load_plugin(fixture("kernels"));
  const Tensor x = tensor({1.0F, 2.0F});
  const auto identity = find_operator("hosted::identity").typed<Tensor(const Tensor&)>();
  CHECK(identity(x).is_same(x));
  {
    Library overrides("hosted", key("CPU"));
    overrides.impl("identity", [](Next<Tensor> next, const Tensor& given) { return next(given) * 2; });
    CHECK(equal(identity(x), x * 2));
  }
  CHECK(load_plugin(fixture("kernels")) == plugin);

  plugin.unload();
  CHECK_ERROR(LookupError, identity(x), "hosted::identity");
  plugin.reload();
  CHECK(identity(x).is_same(x));
}

TEST_CASE("dump_registry names the library and the line of each kernel") {
  const ProcessResult listed = run_process({DUMP_REGISTRY, "diff", "--plugin", fixture("kernels")});
  check_mentions(listed.out, {"+ hosted::place(Tensor x) -> (int, int)", "CUDA",
                              "fixture.cpp:", "in libhosted_kernels.so"});
}

TEST_CASE("a hosted kernel's calls back are dispatched, so they have gradients and are traced") {
  load_plugin(fixture("kernels"));
  const Tensor x = tensor({1.0F, 2.0F}).requires_grad_();
  call("hosted::negate", {x}).to<Tensor>().sum().backward();
  CHECK(equal(x.grad(), tensor({-1.0F, -1.0F})));

  const Graph graph =
      trace({{"x", ones({2})}}, [](TensorList in) { return call("hosted::negate", {in[0]}).to<Tensor>(); });
  CHECK(equal(graph.run({tensor({3.0F, 4.0F})})[0], tensor({-3.0F, -4.0F})));
}

TEST_CASE("an operator that takes a file's name is kept out of graphs") {
  load_plugin(fixture("kernels"));
  const auto save = [](TensorList in) { return call("hosted::save", {in[0], std::nullopt}).to<Tensor>(); };
  CHECK_ERROR(Error, trace({{"x", ones({2})}}, save), "hosted::save", "file");
  CHECK(find_operator("hosted::identity").tags().empty());
}

TEST_CASE("errors keep their messages") {
  load_plugin(fixture("kernels"));
  CHECK(message_of<Error>([] { call("hosted::refuse"); }) == "hosted::refuse: boxes should be a 2d tensor");
  CHECK_ERROR(Error, call("hosted::negate", {tensor({true})}), "hosted::negate: aten::neg", "bool");
  CHECK_ERROR(Error, call("hosted::absent"), "hosted::absent", "aten::teleport");
  CHECK_ERROR(Error, call("hosted::python"), "calls Python");
  CHECK_ERROR(ArgumentError, call("hosted::odd_dtype", {ones({1})}), "opyard has no dtype complex32");
}

TEST_CASE("a value that the ABI cannot pass is refused only when there is one") {
  load_plugin(fixture("kernels"));
  const Tensor x = ones({1});
  const std::vector list = {x, x};
  CHECK(call("hosted::scaled", {list, std::nullopt}).to<TensorList>().size() == 2);
  CHECK_ERROR(ArgumentError, call("hosted::scaled", {list, 2}), "hosted::scaled",
              "cannot pass a value of the type Scalar");
}

TEST_CASE("a kernel that reads a Meta tensor fails, and an undefined result is empty") {
  load_plugin(fixture("kernels"));
  CHECK(call("hosted::first", {full({1}, 7)}).to<std::int64_t>() == 7);
  CHECK_ERROR(Error, call("hosted::first", {full({1}, 7, {.device = DeviceType::Meta})}),
              "meta, which has none");
  // A kernel's first call takes the slow path.
  for (int i = 0; i < 2; ++i) CHECK(call("hosted::unset").to<Tensor>().sizes() == IntList{0});
  const Tensor x = ones({1});
  CHECK(call("hosted::unset_written", {x}).to<Tensor>().is_same(x));
  CHECK(call("hosted::unset_written", {std::nullopt}).to<Tensor>().numel() == 0);
}

TEST_CASE("an item that does not fit is an error") {
  load_plugin(fixture("kernels"));
  CHECK(call("hosted::item", {full({1}, -128)}).to<std::int64_t>() == -128);
  CHECK_ERROR(Error, call("hosted::item", {full({1}, 128)}), "128 does not fit in int8");
}

TEST_CASE("a tensor over a library's memory outlives the unload, and is freed once") {
  const Plugin plugin = load_plugin(fixture("kernels"));
  auto blob = call("hosted::blob").to<Tensor>();
  CHECK(number("hosted::live_blobs") == 1);
  plugin.unload();
  CHECK(blob.storage_offset() == 1);
  CHECK(equal(blob, tensor({6, 7}).to(ScalarType::Int32)));
  blob = {};
  plugin.reload();
  CHECK(number("hosted::live_blobs") == 0);
}

TEST_CASE("a library may register and withdraw after it has loaded") {
  const Plugin plugin = load_plugin(fixture("kernels"));
  CHECK((exists("hosted::withdrawn") && !exists("hosted::late")));
  call("hosted::swap");
  plugin.reload();
  CHECK((!exists("hosted::withdrawn") && exists("hosted::late")));
  plugin.unload();
  CHECK_FALSE(exists("hosted::late"));
  plugin.reload();
  CHECK((!exists("hosted::withdrawn") && exists("hosted::late")));
}

TEST_CASE("the process gains none of PyTorch's names") {
  load_plugin(fixture("kernels"));
  CHECK(dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr);
  CHECK(dlopen("libhosted_kernels.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr);
  CHECK(dlopen(fixture("kernels").c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr);
  CHECK(dlsym(RTLD_DEFAULT, "aoti_torch_library_def") == nullptr);
  CHECK_FALSE(call("hosted::has_future").to<bool>());
}

TEST_CASE("a library is hosted with those that it links, and shares statics with them alone") {
  load_plugin(fixture("kernels"));
  load_plugin(fixture("whole"));
  CHECK(number("part::count") == 1);
  CHECK(number("whole::count") == 3);
  CHECK(number("hosted::count") == 1);
}

TEST_CASE("a library that is reached through a plain one, or by dlopen, is hosted too") {
  load_plugin(fixture("indirect"));
  CHECK(number("indirect::through") == 1);
  CHECK(number("part::count") == 2);
  call("indirect::open");
  CHECK(exists("hosted::identity"));
  CHECK_ERROR(Error, call("indirect::open_bad"), "torch_teleport");
}

TEST_CASE("a plain dependency that was there first shares its statics, and may have any names") {
  REQUIRE(dlopen(fixture("plain").c_str(), RTLD_NOW) != nullptr);
  load_plugin(fixture("indirect"));
  CHECK(number("indirect::shared") == 2);
}

TEST_CASE("a library that cannot be hosted gives one line, and registers nothing") {
  const auto [fault, cause, remedy] = GENERATE(table<const char*, const char*, const char*>({
      {"function", "torch_teleport", "aoti_torch_cpu_levitate"},
      {"version", "targets the stable ABI of PyTorch 2.17", "TORCH_TARGET_VERSION"},
      {"classic", "classic C++ ABI, which only PyTorch can load: it uses c10::fail", "STABLE_TORCH_LIBRARY"},
      {"cuda", "libcudart.so.99", "pip install nvidia-cuda-runtime"},
      {"initialiser", "a static initialiser threw", "no licence was found"},
  }));
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::string message =
        message_of<PluginError>([name = fault] { load_plugin(fixture(std::string("bad_") + name)); });
    check_mentions(message, {cause, remedy});
    CHECK(std::ranges::count(message, '\n') == 0);
    CHECK_FALSE(exists("faulty::sound"));
  }
}

TEST_CASE("a refused registration also takes back the libraries that were loaded for it") {
  CHECK_ERROR(PluginError, load_plugin(fixture("bad_schema")), "unsound(Tensor x -> ()");
  CHECK((!exists("faulty::sound") && !exists("part::count")));
  load_plugin(fixture("whole"));
  CHECK(exists("part::count"));
}

TEST_CASE("the CUDA runtime is found where pip puts it, or where the wheel has its own") {
  const ScratchFolder site;
  const fs::path root = site.path() / "site [1]";
  const fs::path runtime =
      root / GENERATE("nvidia/cu99/lib/libcudart.so.99", "mine.libs/libcudart.0a1b2c3d.so.99");
  fs::create_directories(root / "mine/lib");
  fs::create_directories(runtime.parent_path());
  fs::copy_file(fixture("bad_cuda"), root / "mine/lib/_C.so");
  fs::copy_file(FIXTURES "/absent/libcudart.so.99", runtime);
  check_mentions(run_process({DUMP_REGISTRY, "diff", "--plugin", root / "mine/lib/_C.so"}).out,
                 {"+ faulty::sound"});
}

TEST_CASE("threads call a hosted kernel while it is reloaded") {
  const Plugin plugin = load_plugin(fixture("kernels"));
  const Tensor x = tensor({2.0F});
  double sum = 0;
  std::thread caller([&] {
    for (int i = 0; i < 500; ++i) sum += call("hosted::negate", {x}).to<Tensor>().item().to_double();
  });
  for (int i = 0; i < 10; ++i) plugin.reload();
  caller.join();
  CHECK(sum == -1000);
}

}  // namespace
}  // namespace opyard
