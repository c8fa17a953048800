#include <cmath>
#include <set>

#include <opyard/library.h>

#include "harness/catch.h"
#include "inspect/samples/sampler.h"
#include "kernels/samples.h"

namespace opyard::samples {
namespace {

/// Operators with no built-in ones beside them, as a plugin has.
struct Operators {
  Operators() {
    library.def("f(Tensor self, Tensor? other=None, int dim=0, int[] list=[], float x=1.5) -> Tensor",
                [](const Tensor& self, OptionalTensor, std::int64_t, IntList list, double) {
                  if (list.empty()) throw ArgumentError("refused");
                  return make_tensor(list, self.dtype());
                });
    library.def("f_backward(Tensor grad, int[] sizes) -> Tensor");
  }

  Library library{"t"};
};

std::vector<Sample> drawn(const std::string& text, const Options& options = {},
                          DtypeSet set = dtypes::standard) {
  const Sampler sampler({{"t::f", "t.yaml:3", set, {}, text}}, "t::f");
  std::vector<Sample> all;
  for (std::uint64_t number = 0; number < 300; ++number) {
    if (const std::optional<Sample> sample = sampler.draw(number, options)) all.push_back(*sample);
  }
  return all;
}

/// The different values that an expression gives for `list`.
std::set<Shape> lists(const std::string& expression, const std::string& others = "any") {
  std::set<Shape> all;
  const std::string text = others + "; list = " + expression;
  for (const Sample& sample : drawn(text)) all.insert(sample.args[3].to<Shape>());
  return all;
}

std::string kind_of(const Tensor& tensor) {
  if (tensor.dim() == 0) return "0-dim";
  if (tensor.numel() == 0) return "empty";
  if (tensor.is_contiguous()) return "contiguous";
  if (std::ranges::count(tensor.strides(), 0) > 0) return "expanded";
  if (tensor.storage_offset() > 0) return "sliced";
  return tensor.dim() == 4 && tensor.stride(1) == 1 ? "channels-last" : "permuted";
}

TEST_CASE_METHOD(Operators, "expressions mean what they do in Python, with ranges and choices") {
  using Lists = std::set<Shape>;
  CHECK(lists("[1 + 2 * 3, (1 + 2) * 3, -7 // 2, -7 % 2, 5 - 2 - 1]") == Lists{{7, 9, -4, 1, 2}});
  CHECK(lists("[*a[1:], a[-3], *a[:-2], len(a), prod(a)]", "a = [4, 5, 6]") == Lists{{5, 6, 4, 4, 3, 120}});
  CHECK(lists("[n * 2 if n > 1 and n != 3 else 0 for n in [1, 2, 3]]") == Lists{{0, 4, 0}});
  CHECK(lists("[-1..0 | 7]") == Lists{{-1}, {0}, {7}});
  CHECK(lists("[1..2] * 2") == Lists{{1, 1}, {1, 2}, {2, 1}, {2, 2}});
  CHECK(lists("[n, n]", "n = 1..2") == Lists{{1, 1}, {2, 2}});
  CHECK(lists("[a, b]", "a, b = 1..2").size() == 4);
  CHECK(lists("[N - N]") == Lists{{0}});
  CHECK(lists("resized(self.shape, -1, size(self, 0))", "self = [2, 3]") == Lists{{2, 2}});
  CHECK(lists("[[1][1]] | [2..1] | [3]") == Lists{{3}});
}

TEST_CASE_METHOD(Operators, "the types alone give every dtype, and all kinds of strides") {
  std::set<ScalarType> seen;
  std::set<std::string> kinds;
  for (const Sample& sample : drawn("any", {}, dtypes::all)) {
    const Tensor& self = sample.args[0].tensor();
    seen.insert(self.dtype());
    kinds.insert(kind_of(self));
    const std::int64_t rank = std::max<std::int64_t>(self.dim(), 1);
    CHECK((sample.args[2].to<std::int64_t>() >= -rank && sample.args[2].to<std::int64_t>() < rank));
    CHECK(sample.args[4].to<double>() == 1.5);
  }
  CHECK(seen.size() == std::size(dtype_table));
  CHECK(kinds.size() == 7);
}

TEST_CASE_METHOD(Operators, "a seed and a number fix a sample") {
  const auto numbers = [](std::uint64_t seed) {
    return elements(drawn("self = [9]", {seed})[0].args[0].tensor());
  };
  CHECK(numbers(1) == numbers(1));
  CHECK(numbers(1) != numbers(2));
}

TEST_CASE_METHOD(Operators, "elements keep to their bounds, and smooth ones to their domain") {
  const auto spread = [](const std::string& text, bool smooth) {
    std::set<double> all;
    for (const Sample& sample : drawn(text, {.smooth = smooth})) {
      for (const double number : elements(sample.args[0].tensor())) all.insert(number);
    }
    return std::pair(*all.begin(), *all.rbegin());
  };
  CHECK(spread("self = tensor(low=1, high=2)", false) == std::pair(1.0, 2.0));
  CHECK(spread("within -1..1", false) == std::pair(-1.0, 1.0));
  CHECK(spread("self = index([9], 5, negative=True)", false) == std::pair(-5.0, 4.0));
  CHECK(spread("self in 1..7", false) == std::pair(-4.0, 7.0));
  const auto [low, high] = spread("self in 1..7", true);
  CHECK((low > 1 && low < 2 && high > 6 && high < 7));

  for (const Sample& sample : drawn("self = distinct([2, 5], 1, 5); other = tensor(constant=True)")) {
    const Numbers numbers = elements(sample.args[0].tensor());
    CHECK(std::set(numbers.begin(), numbers.begin() + 5).size() == 5);
    CHECK(sample.constant == std::vector{false, true, false, false, false});
  }
}

TEST_CASE_METHOD(Operators, "an operator that is like another has its names, and its results") {
  const Sampler sampler(
      {{.op = "t::f", .text = "self = [n]; n = 2; list = [n + 1] | []"},
       {.op = "t::f_backward",
        .text = "dtypes int8 int16; like f; n = 4;\n grad = result.shape; sizes = self.shape;"}},
      "t::f_backward");
  std::set<std::string> calls;
  for (std::uint64_t number = 0; number < 100; ++number) {
    const std::optional<Sample> sample = sampler.draw(number);
    if (sample && sample->args[0].tensor().is_contiguous()) calls.insert(sample->to_string());
  }
  CHECK(calls == std::set<std::string>{"t::f_backward(grad=int16[5], sizes=[4])",
                                       "t::f_backward(grad=int8[5], sizes=[4])"});
}

TEST_CASE_METHOD(Operators, "a faulty description is an error with its place") {
  const std::pair<const char*, const char*> faults[] = {
      {"", "not described"},
      {"self = [1, 2", "expected ']' at the end"},
      {"self = [1] dim = 0", "expected ';' at: dim = 0"},
      {"slef = [1]", "'slef' is no argument"},
      {"self = [n]", "'n' is neither an argument nor given a value"},
      {"self = self.shape", "'self' depends on itself"},
      {"self = zeros([1])", "no function 'zeros'"},
      {"self = index([1])", "expected index(shape, size, negative)"},
      {"self = [99999, 99999]", "too large"},
      {"dim = \"last\"", "'dim'"},
      {"like f", "`like` itself"},
      {"like g", "t::g"},
      {"dtypes real", "'real'"},
  };
  for (const auto& fault : faults)
    CHECK_ERROR(Error, drawn(fault.first), "t.yaml:3: the inputs of t::f", fault.second);
  CHECK_ERROR(Error, drawn("self = " + std::string(9999, '[')), "less nesting");
}

}  // namespace
}  // namespace opyard::samples
