// Which source of calls an operator gets: the user's examples, else a description, else its schema.

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/registry/lookup.h>

#include "inspect/suite/placed_call.h"
#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/isolation.h"
#include "inspect/workbench/subject.h"

namespace opyard::workbench {
namespace {

bool is_described(const samples::Descriptions& descriptions, Operator op) {
  const auto found = std::ranges::find(descriptions, op.name(), &samples::Description::op);
  return found != descriptions.end() && !found->text.empty();
}

/// The operator of which `op` is the in-place or the `out=` form.
std::optional<Operator> functional_of(Operator op) {
  std::string name(op.name().substr(0, op.name().find('.')));
  if (name.ends_with('_')) name.pop_back();
  for (const Operator other : find_overloads(name)) {
    if (suite::out_form(other) == op || suite::in_place_form(other) == op) return other;
  }
  return std::nullopt;
}

/// A description that gives only dtypes or domains leaves the shapes to be guessed.
bool gives_shapes(const std::string& text) {
  return text.find('=') != std::string::npos || text.find("like ") != std::string::npos;
}

Sources described(samples::Descriptions descriptions, Operator op, const CheckOptions& options,
                  std::string origin) {
  const auto own = std::ranges::find(descriptions, op.name(), &samples::Description::op);
  if (own != descriptions.end() && (own->is_built_in || gives_shapes(own->text)))
    return {
        Sources::Kind::Description, std::move(origin), {described_source(descriptions, op, options.seed)}};
  samples::Description guess{.op = std::string(op.name()), .place = "the schema"};
  if (own != descriptions.end()) {
    described_source(descriptions, op, options.seed);  // For the errors, which should quote no guess.
    guess = *own;
    guess.text.erase(guess.text.find_last_not_of("; \t\r\n") + 1) += "; ";
  }
  Sources sources{Sources::Kind::Schema,
                  own == descriptions.end() ? "its schema" : origin + " and its schema"};
  for (const std::string& shapes : guess_descriptions(op)) {
    samples::Description whole = guess;
    whole.text += shapes;
    sources.all.push_back(described_source({whole}, op, options.seed));
  }
  return sources;
}

std::shared_ptr<const Source> source_of_example(const Subject& subject, const ExampleCall& example) {
  const std::vector<Argument>& arguments = subject.op.schema().arguments;
  if (example.args.size() > arguments.size())
    detail::fail<ArgumentError>("an example of {} has {} arguments, not {}", example.op, example.args.size(),
                                arguments.size());
  std::vector<Keyword> keywords;
  keywords.reserve(example.args.size());
  for (std::size_t i = 0; i < example.args.size(); ++i)
    keywords.push_back({arguments[i].name, static_cast<const ValueView&>(example.args[i])});
  const detail::BoundCall bound = detail::bind_call(exact_name(subject.op), {}, keywords);
  const Args args(bound.args.begin(), bound.args.end());
  Tensors tensors = tensors_in(args);
  // With no reference to refuse it, an index that a smaller size puts out of range would be blamed on the
  // kernel.
  const bool may_resize = subject.has_reference() || std::ranges::all_of(tensors, is_inexact, &Tensor::dtype);
  for (Tensor& tensor : tensors) tensor = tensor.device().is_cpu() ? tensor : dense_copy(tensor);
  return example_source(with_tensors(args, tensors), may_resize);
}

Sources sources_of(const Subject& subject, const samples::Descriptions& descriptions,
                   const std::vector<ExampleCall>& examples, const CheckOptions& options) {
  const Operator op = subject.op;
  Sources sources{Sources::Kind::Examples};
  for (const ExampleCall& example : examples) {
    if (find_operator(example.op) == op) sources.all.push_back(source_of_example(subject, example));
  }
  if (!sources.all.empty()) {
    sources.origin = fmt::format("{} {}{}", sources.all.size(), options.graph.empty() ? "example" : "call",
                                 sources.all.size() == 1 ? "" : "s") +
                     (options.graph.empty() ? "" : " in " + options.graph);
    return sources;
  }
  if (!options.inputs.empty()) {
    samples::Descriptions given{{.op = std::string(op.name()), .place = "--inputs", .text = options.inputs}};
    given.insert(given.end(), descriptions.begin(), descriptions.end());
    return described(given, op, options, "the given description");
  }
  if (is_described(descriptions, op)) return described(descriptions, op, options, "its description");
  for (const std::optional<Operator> other : {functional_of(op), subject.against}) {
    if (!other || !is_described(descriptions, *other) || !ArgumentMap(*other, op).mismatch().empty())
      continue;
    sources = described(descriptions, *other, options, fmt::format("the description of {}", other->name()));
    for (auto& source : sources.all) source = converted_source(source, *other, op);
    return sources;
  }
  return described({}, op, options, "");
}

std::vector<ExampleCall> examples_of(const Lineup& lineup, const CheckOptions& options,
                                     std::string& obstacle) {
  std::vector<ExampleCall> examples = options.examples;
  if (options.graph.empty()) return examples;
  const auto record = [&] { return calls_in_graph(options.graph, lineup); };
  // The model may call the plugins' own operators. It runs here only once it has run in a child.
  const std::optional<Death> death = options.isolate
                                         ? run_isolated(
                                               options, false,
                                               [&](const Child& child) {
                                                 child.enter(Phase::Kernel, options.timeout.value_or(120));
                                                 record();
                                               },
                                               [](std::string_view) {})
                                         : std::nullopt;
  if (death) {
    obstacle =
        fmt::format("{} did not run: {}. Check the kernels without it first.", options.graph, death->cause);
  } else {
    std::ranges::move(record(), std::back_inserter(examples));
  }
  return examples;
}

}  // namespace

void find_sources(Lineup& lineup, const CheckOptions& options) {
  std::string obstacle;
  const std::vector<ExampleCall> examples = examples_of(lineup, options, obstacle);
  const samples::Descriptions descriptions = samples::descriptions_of_registry();
  for (Subject& subject : lineup.subjects) {
    try {
      subject.sources = sources_of(subject, descriptions, examples, options);
    } catch (const Error& error) {
      // A fault in what the user gave is wrong usage. One in a plugin's description concerns only that
      // operator.
      if (!options.inputs.empty() || !options.examples.empty()) throw ArgumentError(error.what());
      subject.obstacle = error.what();
    }
    if (!obstacle.empty()) subject.obstacle = obstacle;
    if (!options.graph.empty() && subject.sources.kind != Sources::Kind::Examples)
      subject.sources.origin += ", since " + options.graph + " does not call it";
  }
}

}  // namespace opyard::workbench
