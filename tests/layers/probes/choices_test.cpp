// Saved choices, and picked kernels under autograd and the built-in operators' forms.

#include <cmath>
#include <random>
#include <thread>

#include <opyard/choices.h>
#include <opyard/layers/autograd.h>
#include <opyard/registry/choice.h>

#include "harness/catch.h"
#include "harness/process.h"
#include "harness/scratch_file.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

using Sizes = std::vector<int64_t>;

KernelChoice won_by(std::string kernel, Sizes shape, std::string op = "t::f") {
  return {std::move(op), "CPU", {{ScalarType::Float32, std::move(shape)}}, std::move(kernel)};
}

void use_choices(const std::vector<KernelChoice>& choices) {
  const ScratchFile file;
  save_choices(file.path(), choices);
  load_choices(file.path());
}

/// Kernels that return their names. "usual" is on top.
struct NamedKernels {
  explicit NamedKernels(const std::string& arguments = "Tensor x") {
    lib.def("f(" + arguments + ") -> str");
    for (const char* name : {"small", "large", "usual"}) add(name);
  }
  Registration add(const char* name, const char* at = "CPU", Predicate when = {}) {
    return lib.impl("f", key(at), [name](BoxedCall& boxed) { boxed.add_result(std::string(name)); },
                    {.name = name, .when = std::move(when)});
  }

  Library lib{"t"};
};

/// It has one element's memory, whatever its sizes.
Tensor shaped(const Sizes& sizes, ScalarType dtype = ScalarType::Float32) {
  return call("aten::expand", {make_tensor({}, dtype), IntList(sizes)}).to<Tensor>();
}

std::string runs_at(const Sizes& sizes, ScalarType dtype = ScalarType::Float32) {
  return call("t::f", {shaped(sizes, dtype)}).to<std::string>();
}

Tensor times(const Tensor& x, double factor) { return call("aten::mul", {x, factor}).to<Tensor>(); }

float gradient_of_f() {
  const Tensor x = counting({1});
  x.requires_grad_();
  call("t::f", {x}).to<Tensor>().backward();
  return x.grad().data<float>()[0];
}

}  // namespace

TEST_CASE("a file of format 1 chooses by the nearest shape, and only for its dtypes and key") {
  load_choices(SAMPLE_CHOICES);
  NamedKernels kernels;
  kernels.add("meta", "Meta");
  for (const Sizes& sizes : {Sizes{16}, {0}, {}, {255}, {3, 5}}) CHECK(runs_at(sizes) == "small");
  for (const Sizes& sizes : {Sizes{4096}, {257}, {1 << 30}, {64, 64, 2}}) CHECK(runs_at(sizes) == "large");
  CHECK(find_operator("t::f").typed<std::string(const Tensor&)>()(shaped({3})) == "small");
  CHECK(runs_at({16}, ScalarType::Float64) == "usual");
  CHECK(call("t::f", {on_meta({16})}).to<std::string>() == "meta");
  CHECK(call_kernel("t::f", "usual", {shaped({16})}).to<std::string>() == "usual");
  CHECK(call_kernel("t::f", "large", {shaped({16})}).to<std::string>() == "large");
  clear_choices();
  CHECK(runs_at({16}) == "usual");
}

TEST_CASE("cached choices agree with a search of all the measured shapes") {
  const NamedKernels kernels("Tensor x, Tensor? absent, Tensor[] rest");
  std::mt19937 random(1);
  const auto size = [&] {
    return static_cast<int64_t>(std::exp2(std::uniform_real_distribution(0.0, 9.0)(random)));
  };
  std::vector<KernelChoice> choices;
  for (int i = 0; i < 12; ++i) {
    choices.push_back(won_by(i % 2 == 0 ? "small" : "large", {size(), size()}));
    choices.back().tensors.push_back({ScalarType::Int64, {7}});
  }
  use_choices(choices);
  const Tensor rest = shaped({7}, ScalarType::Int64);
  int wrong = 0;
  for (int i = 0; i < 20000; ++i) {
    const Sizes sizes{size(), size()};
    const auto distance = [&](const KernelChoice& choice) {
      const auto gap = [&](int dim) {
        return std::log2(sizes[dim]) - std::log2(choice.tensors[0].shape[dim]);
      };
      return std::hypot(gap(0), gap(1));
    };
    const auto ran = call("t::f", {shaped(sizes), std::nullopt, {rest}}).to<std::string>();
    const double least = distance(*std::ranges::min_element(choices, {}, distance));
    const auto is_right = [&](const KernelChoice& choice) {
      return choice.kernel == ran && distance(choice) < least + 1e-9;
    };
    wrong += std::ranges::any_of(choices, is_right) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(call("t::f", {shaped({4, 4}), rest, {rest}}).to<std::string>() == "usual");
}

TEST_CASE("a size of -1 plays no part, and leading dimensions count as one") {
  const NamedKernels kernels;
  use_choices({won_by("small", {-1, 8}), won_by("large", {-1, 16})});
  CHECK(runs_at({100000, 11}) + runs_at({1, 12}) + runs_at({9, 9, 4}) + runs_at({64}) ==
        "smalllargesmalllarge");
  use_choices({won_by("small", {8, -1}), won_by("large", {16, -1})});
  CHECK(runs_at({11, 100000}) + runs_at({12, 1}) + runs_at({4, 4, 2}) == "smalllargelarge");
}

TEST_CASE("saving keeps the choices for other dtypes") {
  const ScratchFile file;
  KernelChoice other = won_by("small", {4});
  other.tensors[0].dtype = ScalarType::Float16;
  save_choices(file.path(), std::vector{other, won_by("small", {4})});
  save_choices(file.path(), std::vector{won_by("large", {8})});
  const std::vector<KernelChoice> read = read_choices(file.path());
  REQUIRE(read.size() == 2);
  CHECK((read[0].tensors[0].dtype == ScalarType::Float16 && read[1].kernel == "large"));
}

TEST_CASE("neighbouring sizes can have different winners") {
  const NamedKernels kernels;
  use_choices({won_by("small", {1024}), won_by("large", {1025}), won_by("small", {1026})});
  for (int round = 0; round < 2; ++round)
    CHECK(runs_at({1024}) + runs_at({1025}) + runs_at({1027}) == "smalllargesmall");
}

TEST_CASE("a chosen kernel that is absent, ambiguous or declines gives way to the usual stack") {
  NamedKernels kernels;
  use_choices({won_by("late", {4}), won_by("small", {400})});
  CHECK(runs_at({4}) == "usual");
  const Registration late =
      kernels.add("late", "CompositeExplicitAutograd",
                  [](std::span<const ValueView> args) { return args[0].tensor().numel() > 2; });
  CHECK(runs_at({4}) == "late");
  CHECK(runs_at({2}) == "usual");
  late.remove();
  CHECK(runs_at({4}) == "usual");
  kernels.add("small");
  kernels.add("newest");
  CHECK(runs_at({400}) == "newest");
}

TEST_CASE("saving and loading keep the choices for other operators") {
  const ScratchFile file;
  const std::vector<KernelChoice> first{won_by("small", {4}), won_by("quote \" and \n", {}, "t::g")};
  save_choices(file.path(), first);
  save_choices(file.path(), std::vector{won_by("large", {8})});
  const std::vector<KernelChoice> read = read_choices(file.path());
  REQUIRE(read.size() == 2);
  CHECK((read[0].kernel == first[1].kernel && read[1].kernel == "large" &&
         read[1].tensors[0].shape == Sizes{8}));

  const NamedKernels kernels;
  load_choices(file.path());
  use_choices({won_by("other", {4}, "t::g")});
  CHECK(runs_at({4}) == "large");
  use_choices({won_by("small", {4})});
  CHECK(runs_at({8}) == "small");

  std::vector<std::thread> savers;
  for (const char* op : {"t::a", "t::b", "t::c", "t::d"})
    savers.emplace_back([&file, op] { save_choices(file.path(), std::vector{won_by("k", {1}, op)}); });
  for (std::thread& saver : savers) saver.join();
  CHECK(read_choices(file.path()).size() == 6);
}

TEST_CASE("a bad file of choices is refused whole, and is not overwritten") {
  const NamedKernels kernels;
  use_choices({won_by("large", {4})});
  const auto with_second = [](const std::string& op, const std::string& at, const std::string& tensor) {
    return R"({"format": "opyard-choices", "version": 1, "choices": [{"op": "t::f", "key": "CPU", "tensors": [)"
           R"({"dtype": "float32", "shape": [4]}], "kernel": "small"}, {"op": ")" +
           op + R"(", "key": ")" + at + R"(", "tensors": [)" + tensor + R"(], "kernel": "k"}]})";
  };
  const std::pair<std::string, std::string_view> faults[] = {
      {with_second("t::g", "CPU", "").substr(0, 90), "cannot read choices from"},
      {"[1]", R"(it lacks "format": "opyard-choices")"},
      {R"({"format": "opyard-choices", "version": 2})", "it has version 2, and this opyard reads version 1"},
      {with_second("t::g", "CPU", R"({"dtype": "float31", "shape": []})"), "choices[1].tensors[0].dtype"},
      {with_second("t::g", "CPU", R"({"dtype": "bool", "shape": [-2]})"), "choices[1].tensors[0].shape"},
      {with_second("g", "CPU", ""), "'g' is not an operator's full name"},
      {with_second("t::g", "cpu", ""), "the key 'cpu' is spelt CPU"},
      {with_second("t::g", "Autograd", ""), "a choice is for a backend or a layout"},
  };
  for (const auto& [text, complaint] : faults) {
    const ScratchFile file(text);
    CHECK_ERROR(Error, load_choices(file.path()), file.path(), complaint);
    CHECK_ERROR(Error, save_choices(file.path(), {}), complaint);
    CHECK(file.content() == text);
    CHECK(runs_at({4}) == "large");
  }
  const ScratchFile from_windows("\xEF\xBB\xBF" + with_second("t::g", "CPU", "") + "\r\n");
  load_choices(from_windows.path());
  CHECK(runs_at({4}) == "small");
}

TEST_CASE("OPYARD_CHOICES steers a program that links only the core, and the trace shows it") {
  const auto run = [](const std::string& path) {
    return run_process({CHOICES_PROGRAM}, {.environment = {"OPYARD_CHOICES=" + path, "OPYARD_TRACE=t::f"}});
  };
  CHECK(run("").out == "large");
  const ProcessResult chosen = run(SAMPLE_CHOICES);
  CHECK(chosen.out == "small");
  check_mentions(chosen.err, {"t::f @ CPU [small, "});
  CHECK(chosen.err.find("large") == std::string::npos);

  const ScratchFile damaged("{");
  for (const std::string& path : {damaged.path(), damaged.path() + ".absent"}) {
    const ProcessResult refused = run(path);
    CHECK((refused.status == 1 && refused.out.empty()));
    check_mentions(refused.err, {"OPYARD_CHOICES: ", path});
  }
}

TEST_CASE("a hidden composite that is picked or chosen has its gradient") {
  Library lib("t");
  lib.def("f(Tensor x) -> Tensor");
  lib.impl("f", [](const Tensor& x) { return times(x, 2); }, {.name = "twice"});
  lib.impl("f", [](const Tensor& x) { return times(x, 3); }, {.name = "thrice"});
  const Operator op = find_operator("t::f");
  {
    const UseKernel use(op, "twice");
    CHECK(gradient_of_f() == 2);
  }
  CHECK(gradient_of_f() == 3);

  lib.impl("f", key("CPU"), [](const Tensor& x) { return times(x, 4); }, {.name = "cpu"});
  CHECK_ERROR(Error, gradient_of_f(), "t::f");
  use_choices({won_by("twice", {1})});
  CHECK(gradient_of_f() == 2);
  const UseKernel outer(op, "thrice");
  CHECK(gradient_of_f() == 3);
  {
    const UseKernel inner(op, "cpu");
    CHECK_ERROR(Error, gradient_of_f(), "t::f");
  }
  lib.impl("f", key("Autograd"), [](const Tensor& x) { return times(x, 5); });
  CHECK(gradient_of_f() == 5);
}

TEST_CASE("the in-place and out= forms follow the functional operator's kernel") {
  Library lib("aten");
  lib.impl("neg", key("CompositeImplicitAutograd"), [](const Tensor& x) { return times(x, 10); },
           {.name = "hidden"});
  const auto results = [] {
    const Tensor out = make_tensor({2});
    call("aten::neg", {counting({2})}, {{"out", out}});
    return std::vector{floats(call("aten::neg", {counting({2})}).to<Tensor>())[1],
                       floats(call("aten::neg_", {counting({2})}).to<Tensor>())[1], floats(out)[1]};
  };
  CHECK(results() == std::vector<float>(3, -1));
  use_choices({won_by("hidden", {2}, "aten::neg")});
  CHECK(results() == std::vector<float>(3, 10));
  const UseKernel use(find_operator("aten::neg"), "builtin");
  CHECK(results() == std::vector<float>(3, -1));
}
