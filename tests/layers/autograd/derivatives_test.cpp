// Every built-in derivative, from the calls in derivative_cases.txt.

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include <opyard/registry/snapshot.h>
#include <opyard/value/leaves.h>

#include "harness/catch.h"
#include "kernels/samples.h"
#include "layers/autograd/finite_differences.h"
#include "support/json_writer.h"
#include "tools/call_op/invoke.h"

using namespace opyard;

namespace {

/// The JSON of the tensor that `kind[inside]` stands for.
std::string tensor_json(char kind, const std::string& inside, unsigned seed) {
  if (kind == 'f') return R"({"dtype":"float64","data":[)" + inside + "]}";
  Shape shape;
  std::istringstream sizes(inside);
  for (std::string size; std::getline(sizes, size, ',');) shape.push_back(std::stoll(size));
  Numbers numbers = elements(uniform(shape, ScalarType::Float64, -1, 1, seed));
  for (double& n : numbers) {
    const double size = 0.3 + 1.5 * std::abs(n);
    n = kind == 'u' ? 0.8 * n : kind == 'p' ? size : kind == 'g' ? size + 1 : std::copysign(size, n);
  }
  return R"({"dtype":"float64","shape":[)" + inside + R"(],"data":)" + json_array(numbers, json_real) + "}";
}

/// One line of the table, bound to its operator.
class Case {
 public:
  explicit Case(const std::string& line)
      : request_(tools::request_from_words(words_of(line))), call_(tools::bind_request(request_, {})) {}

  Operator op() const { return call_.op; }
  const Tensor& first() const { return call_.args[0].tensor(); }

  Tensors variables() const {
    Tensors found;
    with_tensors([&](const Tensor& tensor, bool is_variable) {
      if (is_variable) found.push_back(tensor);
      return tensor;
    });
    return found;
  }

  /// The call of `form`, as a function of the variables, on their device. It writes to copies.
  Function function(Operator form) const {
    return [this, form](const Tensors& inputs) {
      auto next = inputs.begin();
      const std::vector<Value> args = with_tensors([&](const Tensor& tensor, bool is_variable) {
        return (is_variable ? *next++ : tensor.to(inputs[0].device())).clone();
      });
      manual_seed(1);
      Tensors results;
      for (const Value& result : detail::BoundCall{form, {args.begin(), args.end()}}.run())
        for_each_tensor(result,
                        [&](const Tensor& tensor) { results.push_back(tensor.to(inputs[0].device())); });
      return results;
    };
  }

 private:
  static std::vector<std::string> words_of(const std::string& line) {
    std::vector<std::string> words;
    std::istringstream stream(line);
    unsigned seed = 0;
    for (std::string word; stream >> word; words.push_back(word)) {
      for (std::size_t at = 0; (at = word.find('[', at + 1)) != std::string::npos;) {
        if (std::string_view("xpugf").find(word[at - 1]) == std::string::npos) continue;
        const std::size_t end = word.find(']', at);
        word.replace(at - 1, end - at + 2,
                     tensor_json(word[at - 1], word.substr(at + 1, end - at - 1), ++seed));
      }
    }
    return words;
  }

  std::vector<Value> with_tensors(const std::function<Tensor(const Tensor&, bool)>& change) const {
    std::vector<Value> args;
    for (std::size_t i = 0; i < call_.args.size(); ++i) {
      const bool is_statistic = op().schema().arguments[i].name.starts_with("running_");
      args.push_back(map_leaves(call_.args[i], [&](const ValueView& item) -> Value {
        if (item.tag() != Tag::Tensor) return item;
        return change(item.tensor(), !is_statistic && item.tensor().dtype() == ScalarType::Float64);
      }));
    }
    return args;
  }

  tools::Request request_;
  detail::BoundCall call_;
};

void for_each_case(const std::function<void(const Case&)>& visit) {
  std::ifstream table(CASES);
  REQUIRE(table.is_open());
  for (std::string line; std::getline(table, line);) {
    if (line.empty() || line[0] == '#') continue;
    INFO(line);
    CHECK_NOTHROW(visit(Case(line)));
  }
}

/// That whose arguments are spelt alike, if there is one.
std::optional<Operator> in_place_form(Operator op) {
  const std::string base(op.name().substr(0, op.name().find('.')));
  const auto spelling = [](const Argument& argument) { return argument.type.spelling(); };
  for (const Operator form : find_overloads(base + "_")) {
    if (std::ranges::equal(form.schema().arguments, op.schema().arguments, {}, spelling, spelling))
      return form;
  }
  return {};
}

Tensors column_major(Tensors tensors) {
  for (Tensor& tensor : tensors)
    tensor = arranged(shape_of(tensor), tensor.dtype(), Arrangement::ColumnMajor).copy_(tensor);
  return tensors;
}

Tensors moved_to(Tensors tensors, Device device) {
  for (Tensor& tensor : tensors) tensor = tensor.to(device);
  return tensors;
}

/// Whether a floating-point result may vary smoothly with a tensor argument.
bool is_differentiable(const Snapshot::Operator& op) {
  static const std::set<std::string> discrete = {"all", "any", "argmax",  "argmin", "eq",
                                                 "ge",  "gt",  "isinf",   "isnan",  "le",
                                                 "lt",  "ne",  "nonzero", "isin",   "detach"};
  const auto has_tensor = [](const Argument& value) { return value.type.spelling().starts_with("Tensor"); };
  const Schema schema = parse_schema(op.schema.value());
  if (std::ranges::none_of(schema.arguments, has_tensor) || std::ranges::none_of(schema.returns, has_tensor))
    return false;
  if (schema.arguments.back().name == "out") return false;
  std::string base = op.name.substr(0, op.name.find('.')).substr(std::string_view("aten::").size());
  if (base.ends_with('_')) base.pop_back();
  if (discrete.contains(base) || base.starts_with("logical_") || base.starts_with("bitwise_") ||
      base.starts_with("__"))
    return false;
  return std::ranges::none_of(op.kernels, [](const auto& kernel) { return kernel.fallthrough; });
}

}  // namespace

TEST_CASE("every differentiable operator has a case") {
  std::set<std::string_view> covered;
  for_each_case([&](const Case& row) {
    covered.insert(row.op().name());
    covered.insert(in_place_form(row.op()).value_or(row.op()).name());
  });
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    INFO(op.name);
    CHECK(covered.contains(op.name) == is_differentiable(op));
  }
}

TEST_CASE("every derivative agrees with finite differences, in place and on column-major tensors too") {
  for_each_case([](const Case& row) {
    const Tensors inputs = row.variables();
    const Function function = row.function(row.op());
    check_gradients(function, inputs);
    check_gradients(function, column_major(inputs));
    const std::optional<Operator> form = in_place_form(row.op());
    if (!form) return;
    // In place, the first tensor must be the one that has the shape and the dtype of the result.
    const Tensor result = function(inputs)[0];
    if (result.sizes() == row.first().sizes() && result.dtype() == row.first().dtype())
      check_gradients(row.function(*form), inputs);
  });
}

TEST_CASE("the gradient of every derivative agrees with finite differences") {
  for_each_case(
      [](const Case& row) { check_gradients(gradient_of(row.function(row.op())), row.variables()); });
}

TEST_CASE("a backend that is added at run time gets every derivative") {
  load_plugin(SIM_PLUGIN);
  for_each_case([](const Case& row) {
    const Function gradient = gradient_of(row.function(row.op()));
    const Tensors expected = gradient(row.variables());
    const Tensors found = gradient(moved_to(row.variables(), Device("sim:1")));
    for (std::size_t i = 0; i < found.size(); ++i) {
      CHECK(found[i].device() == Device("sim:1"));
      CHECK(allclose(found[i].cpu(), expected[i]));
    }
  });
}
