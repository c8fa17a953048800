#include "graph/optimizer/chain.h"

#include <algorithm>

#include "graph/optimizer/no_ops.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// A longer one would gain no more, and take quadratic time to gather.
constexpr std::size_t longest_chain = 64;

/// Negative if it overflows, or has a negative size.
std::int64_t count_of_elements(IntList sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count)) return -1;
  }
  return count;
}

bool is_plain_clone(const Call& call, std::initializer_list<MemoryFormat> formats) {
  if (aten_name(call) != "clone") return false;
  const std::optional<ValueView> given = literal_of(call, "memory_format");
  return given == ValueView() ||
         std::ranges::any_of(formats, [&](MemoryFormat x) { return given == ValueView(x); });
}

}  // namespace

bool Reshaping::accepts(const Draft& draft, Position position) {
  const Dataflow& flow = draft.flow;
  if (draft.free_name(position).empty()) return false;
  const Call& call = flow.call(position);
  if (is_plain_clone(call, {MemoryFormat::Preserve, MemoryFormat::Contiguous})) return true;
  const std::optional<VariableId> result = flow.result_of(position);
  return is_among(aten_name(call), {"view", "_unsafe_view", "reshape", "expand"}) && result &&
         count_of_elements(flow.variable(*result).geometry.sizes) ==
             count_of_elements(flow.variable(call.args[0].variable).geometry.sizes);
}

bool Reshaping::apply(Dims& sizes, std::span<const Value> values) const {
  const std::int64_t count = count_of_elements(sizes);
  for (const Call* call : calls_) {
    if (aten_name(*call) == "clone") continue;
    std::optional<Dims> given = sizes_in(call->args[1], values);
    if (!given || count <= 0) return false;
    Dims& wanted = *given;
    if (aten_name(*call) == "expand") {
      if (wanted.size() != sizes.size()) return false;
      for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
        if (wanted[dim] != -1 && wanted[dim] != sizes[dim]) return false;
      }
      continue;
    }
    if (const std::size_t open = std::ranges::find(wanted, -1) - wanted.begin(); open < wanted.size()) {
      wanted[open] = 1;
      wanted[open] = count / std::max<std::int64_t>(count_of_elements(wanted), 1);
    }
    if (count_of_elements(wanted) != count) return false;
    sizes = wanted;
  }
  return true;
}

std::optional<Dims> sizes_in(const Operand& list, std::span<const Value> values) {
  if (list.literal.tag() == Tag::IntList) {
    const auto sizes = list.literal.to<IntList>();
    return sizes.size() <= max_dims ? std::optional(Dims(sizes)) : std::nullopt;
  }
  if (list.kind != Operand::Kind::Container || list.items.size() > max_dims) return std::nullopt;
  Dims sizes;
  for (const Operand& item : list.items) {
    const Value& size = item.kind == Operand::Kind::Variable ? values[item.variable] : item.literal;
    if (size.tag() != Tag::Int) return std::nullopt;
    sizes.push_back(size.to<std::int64_t>());
  }
  return sizes;
}

const Tensor* plain_floats(const Value& value) {
  if (value.tag() != Tag::Tensor) return nullptr;
  const Tensor& tensor = value.tensor();
  return is_plain_cpu(tensor) && tensor.dtype() == ScalarType::Float32 && tensor.numel() > 0 ? &tensor
                                                                                             : nullptr;
}

bool try_call(Operator op, std::span<const ValueView> args, std::span<Value> results) try {
  op.call_boxed(args, results);
  return true;
} catch (const Error&) {
  return false;
}

Chain::Chain(const Draft& draft, Position first, VariableId result) : draft_(&draft), end_(result) {
  take({&first, 1}, result);
}

bool Chain::is_check(Position position) const {
  return draft_->free_name(position) == "_assert_tensor_metadata" && is_no_op(draft_->flow, position);
}

std::optional<Position> Chain::last_user() const {
  const std::span<const Position> users = draft_->flow.users(end_);
  if (users.empty() || calls_.size() + users.size() > longest_chain ||
      !std::ranges::all_of(users.first(users.size() - 1), [&](Position user) { return is_check(user); }))
    return std::nullopt;
  return users.back();
}

std::optional<Position> Chain::next() const {
  const Dataflow& flow = draft_->flow;
  const Position user = last_user().value_or(flow.size());
  if (draft_->free_name(user).empty() || !has_no_other_write({&user, 1})) return std::nullopt;
  const std::optional<VariableId> result = flow.result_of(user);
  // It may write only to the end itself, which is no `out`.
  const bool may_write = !flow.facts(user).writes || (flow.tensor_of(flow.call(user).args[0]) == end_ &&
                                                      writes_argument(flow.call(user), 0));
  return result && flow.variable(*result).dtype == ScalarType::Float32 && may_write ? std::optional(user)
                                                                                    : std::nullopt;
}

bool Chain::take(std::span<const Position> calls, VariableId end) {
  if (!has_no_other_write(calls)) return false;
  calls_.insert(calls_.end(), calls.begin(), calls.end());
  end_ = end;
  const std::optional<Position> user = next();
  if (user &&
      (is_no_op(draft_->flow, *user) || is_plain_clone(draft_->flow.call(*user), {MemoryFormat::Preserve})))
    take_next();
  return true;
}

void Chain::take_next() {
  const std::span<const Position> users = draft_->flow.users(end_);
  take(users, draft_->flow.result_of(users.back()).value());
}

std::optional<Position> Chain::before(VariableId argument) const {
  const Dataflow& flow = draft_->flow;
  const std::optional<Position> producer = flow.producer(argument);
  if (!producer || draft_->free_name(*producer).empty() || flow.facts(*producer).writes ||
      flow.users(argument).size() != 1 || flow.result_of(*producer) != argument ||
      calls_.size() >= longest_chain)
    return std::nullopt;
  return producer;
}

bool Chain::take_earlier(Position position) {
  if (!has_no_other_write({&position, 1})) return false;
  calls_.push_back(position);
  return true;
}

bool Chain::has_no_other_write(std::span<const Position> added) const {
  Position first = added.front();
  Position last = first;
  std::uint32_t own = 0;
  for (const std::span<const Position> part : {std::span(calls_), added}) {
    for (const Position position : part) {
      first = std::min(first, position);
      last = std::max(last, position);
      own += draft_->flow.facts(position).writes ? 1 : 0;
    }
  }
  return draft_->flow.writes_in(first, last) == own;
}

}  // namespace opyard::detail::tracer::optimizer
