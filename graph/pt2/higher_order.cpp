// The NodeReader's part for `torch.ops.higher_order`. Control flow becomes blocks, and all else plain calls.

#include <algorithm>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>

#include "graph/pt2/nodes.h"

namespace opyard::detail::tracer::pt2 {
namespace {

/// Appends the operand, or if it is a list its items.
void spread(const Operand& operand, std::vector<Operand>& all) {
  if (operand.kind == Operand::Kind::Container) {
    for (const Operand& item : operand.items) spread(item, all);
  } else if (operand.kind == Operand::Kind::Literal && is_list(operand.literal)) {
    for (std::size_t i = 0; i < element_count(operand.literal); ++i)
      all.push_back({.literal = element_at(operand.literal, i)});
  } else {
    all.push_back(operand);
  }
}

std::vector<Operand> spread(std::span<const Operand> operands) {
  std::vector<Operand> all;
  for (const Operand& operand : operands) spread(operand, all);
  return all;
}

std::size_t length_of(const Operand& list) { return spread({&list, 1}).size(); }

/// The keywords by which `auto_functionalized_v2` says what part of which tensor each written argument is.
class WrittenViews {
 public:
  WrittenViews(const std::vector<NamedOperand>& keywords, Builder& builder) : builder_(builder) {
    for (const NamedOperand& keyword : keywords) unread_.emplace(keyword.name, keyword.operand);
  }

  std::optional<Operand> take(const std::string& name) {
    auto found = unread_.extract(name);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }

  bool is_unread(std::string_view name) const { return unread_.contains(name); }

  Operand argument(const std::string& name, std::span<const Operand> bases) {
    const std::optional<Operand> length = take('_' + name + "_length");
    if (!length) return view('_' + name, bases);
    if (length->literal.is_none()) return {};
    Operand list{.kind = Operand::Kind::Container, .container = Tag::List};
    for (std::int64_t i = 0; i < length->literal.to<std::int64_t>(); ++i)
      list.items.push_back(view(fmt::format("_{}_{}", name, i), bases));
    return list;
  }

 private:
  Operand need(const std::string& name) {
    std::optional<Operand> found = take(name);
    if (!found) fail<Error>("it lacks the argument '{}'", name);
    return *found;
  }

  Operand view(const std::string& prefix, std::span<const Operand> bases) {
    const Value index = need(prefix + "_base_index").literal;
    if (index.is_none()) return {};
    if (static_cast<std::size_t>(index.to<std::int64_t>()) >= bases.size())
      fail<Error>("{} has no base", prefix);
    const Operand& base = bases[index.to<std::int64_t>()];
    if (!builder_.is_tensor(base)) fail<Error>("{} has no base", prefix);
    const Variable part{.name = prefix, .dtype = builder_.variable(base).dtype, .symbolic_shape = "[...]"};
    take(prefix + "_alias");
    if (const std::optional<Operand> dim = take(prefix + "_slice_dim")) {
      return builder_.compute(
          "aten::slice.Tensor",
          {{"", base}, {"", *dim}, {"", need(prefix + "_slice_start")}, {"", need(prefix + "_slice_end")}},
          part);
    }
    if (const std::optional<Operand> size = take(prefix + "_size")) {
      return builder_.compute(
          "aten::as_strided",
          {{"", base}, {"", *size}, {"", need(prefix + "_stride")}, {"", need(prefix + "_storage_offset")}},
          part);
    }
    return base;
  }

  Builder& builder_;
  std::unordered_map<std::string_view, Operand> unread_;
};

}  // namespace

const NodeReader::HigherOrderOperator* NodeReader::find_higher_order(std::string_view target) {
  static constexpr std::string_view for_branches[] = {"aten::is_nonzero", "aten::clone"};
  static constexpr std::string_view for_slices[] = {"aten::unbind.int", "aten::stack"};
  static constexpr std::string_view for_casts[] = {"aten::_to_copy"};
  static constexpr std::string_view for_copies[] = {"aten::clone"};
  static constexpr HigherOrderOperator all[] = {
      {"wrap_with_set_grad_enabled", 1, 1, &NodeReader::read_grad_mode},
      {"wrap_with_autocast", 1, 4, &NodeReader::read_autocast, for_casts},
      {"invoke_subgraph", 1, 1, &NodeReader::read_subgraph},
      {"cond", 2, 2, &NodeReader::read_cond, for_branches},
      {"while_loop", 2, 2, &NodeReader::read_while_loop, for_branches},
      {"scan", 1, 3, &NodeReader::read_scan, for_slices},
      {"map_impl", 1, 2, &NodeReader::read_map, for_slices},
      {"with_effects", 0, 1, &NodeReader::read_with_effects},
      {"auto_functionalized", 0, 0, &NodeReader::read_functionalized, for_copies},
      {"auto_functionalized_v2", 0, 0, &NodeReader::read_functionalized, for_copies},
  };
  constexpr std::string_view prefix = "torch.ops.higher_order.";
  if (!target.starts_with(prefix)) return nullptr;
  const auto* const found = std::ranges::find(all, target.substr(prefix.size()), &HigherOrderOperator::name);
  return found == std::end(all) ? nullptr : found;
}

void NodeReader::read_higher_order(const HigherOrderOperator& kind, JsonView node, Scope& scope) {
  HigherOrderCall call{.scope = scope, .results = node["outputs"].items()};
  for (const JsonView& input : node["inputs"].items()) {
    const JsonView member = input["arg"].only_member();
    if (member.name() == "as_graph") {
      call.graphs.push_back(member["graph"]);
    } else if (member.name() == "as_operator") {
      call.target = member.text();
    } else if (input["name"].text().empty()) {
      call.positional.push_back(scope.read(input["arg"]));
    } else {
      call.keywords.push_back({input["name"].text(), scope.read(input["arg"])});
    }
  }
  // Each takes either graphs or an operator, and only an operator has keywords.
  if (call.graphs.size() != kind.graphs || call.positional.size() < kind.least_positional ||
      (kind.graphs == 0 ? call.target.empty() : !call.keywords.empty()))
    fail<Error>("its arguments are not those that opyard knows");
  (this->*kind.read)(call);
}

/// The graph's calls take the place of this one. It is given the arguments after the first `skipped`.
void NodeReader::add_inline(HigherOrderCall& call, std::size_t skipped) {
  Scope inner = open(call.graphs[0]);
  const std::vector<JsonView> inputs = inner.graph()["inputs"].items();
  if (inputs.size() != call.positional.size() - skipped)
    fail<Error>("its graph takes another number of inputs");
  for (std::size_t i = 0; i < inputs.size(); ++i) inner.bind(inputs[i], call.positional[skipped + i]);
  read_nodes(inner);
  const std::vector<Operand> outputs = inner.read_outputs();
  for (std::size_t i = 0; i < call.results.size(); ++i) {
    if (i < outputs.size()) call.scope.bind(call.results[i], outputs[i]);
  }
}

void NodeReader::read_grad_mode(HigherOrderCall& call) {
  const bool outer = std::exchange(builder_.context.no_grad, !call.positional[0].literal.to<bool>());
  add_inline(call, 1);
  builder_.context.no_grad = outer;
}

/// Its arguments begin with a device type, a dtype, whether it is on, and whether it caches.
void NodeReader::read_autocast(HigherOrderCall& call) {
  const bool outer = builder_.context.autocast;
  // One that is off may be for another device. Where autocast cast nothing, neither does the builder.
  builder_.context.autocast |= call.positional[2].literal != ValueView(false);
  add_inline(call, 4);
  builder_.context.autocast = outer;
}

/// Its first argument is a name.
void NodeReader::read_subgraph(HigherOrderCall& call) { add_inline(call, 1); }

void NodeReader::add_control(HigherOrderCall& call, Call made) {
  made.args = spread(call.positional);
  for (const JsonView& graph : call.graphs) {
    Block block;
    Block* const outer = std::exchange(builder_.context.block, &block);
    Scope inner = open(graph);
    for (const JsonView& input : graph["inputs"].items())
      block.inputs.push_back(inner.define(input).variable);
    read_nodes(inner);
    block.outputs = inner.read_outputs();
    builder_.context.block = outer;
    made.blocks.push_back(std::move(block));
  }
  for (const JsonView& result : call.results) spread(call.scope.define(result), made.results);
  builder_.add(std::move(made));
}

void NodeReader::read_cond(HigherOrderCall& call) { add_control(call, {.kind = Call::Kind::Cond}); }

void NodeReader::read_while_loop(HigherOrderCall& call) {
  add_control(call, {.kind = Call::Kind::WhileLoop, .carried = length_of(call.positional[0])});
}

void NodeReader::read_scan(HigherOrderCall& call) {
  add_control(call, {.kind = Call::Kind::Scan,
                     .carried = length_of(call.positional[0]),
                     .sliced = length_of(call.positional[1])});
}

void NodeReader::read_map(HigherOrderCall& call) {
  add_control(call, {.kind = Call::Kind::Scan, .sliced = length_of(call.positional[0])});
}

/// Its first argument and result are a token, which only keeps calls in their order.
void NodeReader::read_with_effects(HigherOrderCall& call) {
  std::vector<NamedOperand> args;
  for (const Operand& operand : std::span(call.positional).subspan(1)) args.push_back({"", operand});
  args.insert(args.end(), call.keywords.begin(), call.keywords.end());
  if (call.results.empty()) fail<Error>("it gives no token");
  call.scope.bind(call.results[0], {});
  std::vector<Operand> results;
  for (const JsonView& result : std::span(call.results).subspan(1))
    results.push_back(call.scope.define(result));
  builder_.add_call(operator_of(call.target), std::move(args), std::move(results));
}

/// An operator that writes to arguments is given copies. Those follow its own results, or one None.
void NodeReader::read_functionalized(HigherOrderCall& call) {
  const Operator op = operator_of(call.target);
  const auto copy_all = [&](Operand tensors) {
    for (Operand& item :
         tensors.kind == Operand::Kind::Container ? std::span(tensors.items) : std::span(&tensors, 1)) {
      if (builder_.is_tensor(item)) {
        item = builder_.compute("aten::clone", {{"", item}}, builder_.variable(item));
      } else if (item.kind != Operand::Kind::Literal || !item.literal.is_none()) {
        fail<Error>("it writes to what is no tensor");
      }
    }
    return tensors;
  };
  WrittenViews views(call.keywords, builder_);
  const std::optional<Operand> bases = views.take("_all_bases");
  std::vector<Operand> copies = bases ? copy_all(*bases).items : std::vector<Operand>();
  std::vector<NamedOperand> args;
  for (const Argument& argument : op.schema().arguments) {
    if (!argument.type.writes()) continue;
    if (!bases) copies.push_back(copy_all(views.take(argument.name).value_or(Operand())));
    args.push_back({argument.name, bases ? views.argument(argument.name, copies) : copies.back()});
  }
  for (const NamedOperand& keyword : call.keywords) {
    if (views.is_unread(keyword.name)) args.push_back(keyword);
  }

  const std::size_t own = std::max<std::size_t>(op.schema().returns.size(), 1);
  if (call.results.size() != own + copies.size())
    fail<Error>("its results are not those of {}", op.schema().to_string());
  std::vector<Operand> results;
  for (const JsonView& result : std::span(call.results).first(own))
    results.push_back(call.scope.define(result));
  builder_.add_call(op, std::move(args), std::move(results));
  for (std::size_t i = 0; i < copies.size(); ++i) call.scope.bind(call.results[own + i], copies[i]);
}

}  // namespace opyard::detail::tracer::pt2
