// Every built-in derivative, on calls from the description of its operator's inputs.

#include <algorithm>
#include <sstream>

#include <opyard/registry/snapshot.h>
#include <opyard/value/leaves.h>

#include "harness/catch.h"
#include "harness/sampling.h"
#include "inspect/samples/sampler.h"
#include "kernels/samples.h"
#include "layers/autograd/finite_differences.h"

using namespace opyard;

namespace {

constexpr ScalarType float64 = ScalarType::Float64;

bool is_double(const Tensor& tensor) { return part_dtype(tensor.dtype()) == float64; }

/// A call, as a function of its float64 and complex128 tensors.
class Case {
 public:
  explicit Case(samples::Sample sample) : sample_(std::move(sample)) {}

  Tensors variables() const {
    Tensors found;
    with_tensors(Device(), [&](const Tensor& tensor, bool is_variable) {
      if (is_variable) found.push_back(tensor);
      return tensor;
    });
    return found;
  }

  /// The call of `form`, on the device of the variables. It writes to copies.
  Function function(Operator form) const {
    return [this, form](const Tensors& inputs) {
      const Device device = inputs[0].device();
      auto next = inputs.begin();
      const std::vector<Value> args = with_tensors(device, [&](const Tensor& tensor, bool is_variable) {
        return (is_variable ? *next++ : tensor.to(device)).clone();
      });
      manual_seed(1);
      std::vector<Value> values = detail::BoundCall{form, {args.begin(), args.end()}}.run();
      if (values.empty() && form != sample_.op) values = {args[0]};  // A list that it has written to.
      Tensors results;
      for (const Value& result : values)
        for_each_tensor(result, [&](const Tensor& tensor) { results.push_back(tensor); });
      for (Tensor& result : results) {
        if (form.has_tag("free_phase") && result.dim() == inputs[0].dim())
          result = real(result * result.conj());
      }
      return results;
    };
  }
  Function function() const { return function(sample_.op); }

  /// Whether the operator takes the call, and gives float64 numbers that are all moderate.
  bool has_slope() const {
    const Tensors inputs = variables();
    if (inputs.empty() || sample_.op.has_tag("uninitialized")) return false;
    try {
      Tensors results = function()(inputs);
      std::erase_if(results, [](const Tensor& result) { return !is_double(result); });
      const auto is_moderate = [](const Tensor& result) { return (abs(result) < 1e3).all().item<bool>(); };
      return !results.empty() && std::ranges::all_of(results, is_moderate);
    } catch (const ArgumentError&) {
      return false;
    }
  }

  /// Whether a formula on the way is for real numbers only, and says so.
  bool refuses_complex_gradient() const {
    try {
      gradient_of(function())(variables());
    } catch (const GradientError& error) {
      return std::string_view(error.what()).find("for real numbers only") != std::string_view::npos;
    }
    return false;
  }

  /// Whether the first tensor has the shape and the dtype of the result.
  bool fits_in_place() const {
    const Value& self = sample_.args[0];
    const Tensor first = self.tag() == Tag::Tensor ? self.tensor() : self.to<TensorList>()[0];
    const Tensor result = function()(variables())[0];
    return result.sizes() == first.sizes() && result.dtype() == first.dtype();
  }

 private:
  std::vector<Value> with_tensors(Device device,
                                  const std::function<Tensor(const Tensor&, bool)>& change) const {
    std::vector<Value> args;
    args.reserve(sample_.args.size());
    for (std::size_t i = 0; i < sample_.args.size(); ++i) {
      args.push_back(map_leaves(sample_.args[i], [&](const ValueView& item) -> Value {
        if (item.tag() != Tag::Tensor) return item.tag() == Tag::Device ? Value(device) : Value(item);
        const Tensor tensor = change(item.tensor(), !sample_.constant[i] && is_double(item.tensor()));
        // A step in any direction must leave it Hermitian.
        return sample_.hermitian[i] ? (tensor + tensor.mH()) / 2 : tensor;
      }));
    }
    return args;
  }

  samples::Sample sample_;
};

/// Whether its name holds one of the words of OPYARD_TEST_OPERATORS, if that is set.
bool is_chosen(const std::string& name) {
  const char* const list =
      std::getenv("OPYARD_TEST_OPERATORS");  // NOLINT(concurrency-mt-unsafe): none is set.
  if (list == nullptr) return true;
  std::istringstream words(list);
  for (std::string word; words >> word;) {
    if (name.find(word) != std::string::npos) return true;
  }
  return false;
}

using Visitor = std::function<void(const Case&, const samples::Description&)>;

/// Visits up to `wanted` calls that have a slope, and says how many it found.
std::int64_t visit_cases(const samples::Sampler& sampler, const samples::Description& description,
                         bool is_complex, std::int64_t wanted, const Visitor& visit) {
  // An operator that does not list the dtype most likely refuses it.
  const bool is_listed = !is_complex || description.dtypes.contains(ScalarType::Complex128);
  std::int64_t visited = 0;
  const auto most_draws = [&] { return wanted * (!is_listed ? 1 : visited > 0 ? 120 : 20); };
  for (std::int64_t number = 0; visited < wanted && number < most_draws(); ++number) {
    const std::optional<samples::Sample> sample =
        sampler.draw(number, {.seed = test_seed(), .smooth = true, .complex = is_complex});
    if (!sample) continue;
    INFO(sample->to_string());
    const Case row(*sample);
    if (!row.has_slope()) continue;
    ++visited;
    if (!is_complex || !row.refuses_complex_gradient()) CHECK_NOTHROW(visit(row, description));
  }
  return visited;
}

/// Visits some real and some complex calls of each operator, unless it says that it has no gradient.
void for_each_case(const Visitor& visit) {
  const samples::Descriptions descriptions = samples::descriptions_of_registry();
  const std::int64_t wanted = number_in_environment("OPYARD_TEST_CALLS", 12);
  const Snapshot snapshot = take_snapshot();
  for (const samples::Description& description : descriptions) {
    if (!is_chosen(description.op)) continue;
    INFO(description.op);
    const auto& kernels =
        std::ranges::find(snapshot.operators, description.op, &Snapshot::Operator::name)->kernels;
    if (std::ranges::any_of(kernels, &Snapshot::Kernel::fallthrough)) continue;
    const samples::Sampler sampler(descriptions, description.op);
    const std::int64_t in_complex = visit_cases(sampler, description, true, (wanted + 1) / 2, visit);
    if (description.dtypes == dtypes::complex) {
      CHECK(in_complex > 0);
      continue;
    }
    const std::int64_t visited = visit_cases(sampler, description, false, wanted, visit);
    // A composite operator may have no slope at all, but one with a derivative must, unless its results
    // are random: they need not follow their gradient for one seed.
    const bool is_random = find_operator(description.op).has_tag("nondeterministic_seeded");
    if (visited > 0 || (!is_random && std::ranges::count(kernels, "Autograd", &Snapshot::Kernel::key) > 0))
      CHECK(visited == wanted);
  }
}

Tensor numbers(const Numbers& values) { return tensor_of(values, {std::ssize(values)}, float64); }

Tensor indices(const Numbers& values) { return numbers(values).to(ScalarType::Int64); }

template <class Body>
void check_twice(const Tensors& inputs, const Body& body) {
  const Function function = [&](const Tensors& x) { return Tensors{body(x)}; };
  check_gradients(function, inputs);
  check_gradients(gradient_of(function), inputs);
}

}  // namespace

TEST_CASE("every derivative agrees with finite differences, in place too") {
  for_each_case([](const Case& row, const samples::Description& description) {
    check_gradients(row.function(), row.variables());
    for (const std::string& name : description.forms) {
      const Operator form = find_operator(name);
      if (form.schema().arguments[0].type.writes() && row.fits_in_place())
        check_gradients(row.function(form), row.variables());
    }
  });
}

TEST_CASE("the gradient of every derivative agrees with finite differences") {
  for_each_case(
      [](const Case& row, const auto&) { check_gradients(gradient_of(row.function()), row.variables()); });
}

TEST_CASE("a backend that is added at run time gets every derivative") {
  load_plugin(SIM_PLUGIN);
  for_each_case([](const Case& row, const auto&) {
    const Function gradient = gradient_of(row.function());
    Tensors variables = row.variables();
    const Tensors expected = gradient(variables);
    for (Tensor& variable : variables) variable = variable.to(Device("sim:1"));
    const Tensors found = gradient(variables);
    for (std::size_t i = 0; i < found.size(); ++i) {
      CHECK(found[i].device() == Device("sim:1"));
      CHECK(allclose(found[i].cpu(), expected[i]));
    }
  });
}

TEST_CASE("powers and products have their gradients at zero") {
  using X = const Tensors&;
  check_twice({numbers({0, 0, 0, -1.5})}, [](X x) { return pow(x[0], indices({0, 1, 2, 3})); });
  check_twice({numbers({0.5, 1.25, 1.5})}, [](X x) { return pow(indices({0, 1, 3}), x[0]) + pow(0, x[0]); });
  check_twice({numbers({0.5, 1.25}), numbers({0, 1})}, [](X x) { return pow(x[0], x[1]); });
  for (const int exponent : {0, 1, 2})
    check_twice({numbers({0, -2})}, [=](X x) { return pow(x[0], exponent); });
  for (const Numbers& factors : {Numbers{2, 0, 3}, Numbers{0, 2, 0, 3, -1}})
    check_twice({numbers(factors)}, [](X x) { return prod(x[0]); });
  check_twice({numbers({2, 3, 0}), numbers({0, 2, 3, 0, 0, 2, 1.5})},
              [](X x) { return scatter_reduce(x[0], 0, indices({0, 0, 0, 1, 1, 1, 2}), x[1], "prod"); });
}

TEST_CASE("of several writes to one element, the one that stays has the gradient") {
  using X = const Tensors&;
  const Tensors inputs{numbers({1, 2, 3}), numbers({0.5, -1, 1.5})};
  check_twice(inputs, [](X x) { return index_put(x[0], {indices({0, 0, -1})}, x[1]); });
  check_twice(inputs, [](X x) { return scatter(x[0], 0, indices({0, 0, 2}), x[1]); });
}
