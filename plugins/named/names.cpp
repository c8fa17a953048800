// The operators that give, read and take names. All are composites over built-in operators, so they work on
// every backend, and gradients pass through them.

#include "named/names.h"

#include <algorithm>
#include <cctype>

#include <opyard/aten/ops/alias.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/unsqueeze.h>

namespace opyard::plugins::named {
namespace {

using std::int64_t;

struct Attached final : Object {
  explicit Attached(Names list) : names(std::move(list)) {}
  Names names;
};

/// In a list of names, it stands for the dimensions that the list leaves out.
const Name ellipsis = "...";

bool is_identifier(std::string_view name) {
  const auto is_word = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_word);
}

void check_spelling(const Names& names) {
  for (const Name& name : names) {
    OPYARD_CHECK(!name || is_identifier(*name), "{} cannot name a dimension. Use an identifier, or None.",
                 ValueView(*name).to_string());
  }
  check_distinct(names);
}

Names checked(const Tensor& self, const Names& names) {
  OPYARD_CHECK(std::ssize(names) == self.dim(), "'self' has shape {}, so it needs {} names, but got {}",
               self.sizes(), self.dim(), text_of(names));
  check_spelling(names);
  return names;
}

/// A view of all of `self`.
Tensor with_names(const Tensor& self, const Names& names) {
  const ExcludeKeys unnamed(named_key());
  Tensor view = alias(self);
  set_names(view, names);
  return view;
}

Tensor rename(const Tensor& self, const std::optional<Names>& names) {
  return with_names(self, checked(self, names.value_or(Names(self.dim()))));
}

Tensor rename_in_place(const Tensor& self, const std::optional<Names>& names) {
  set_names(self, checked(self, names.value_or(Names(self.dim()))));
  return self;
}

Tensor refine_names(const Tensor& self, Names names) {
  const Names own = names_of(self);
  const auto gap = std::ranges::find(names, ellipsis);
  if (gap != names.end() && names.size() <= own.size() + 1) {
    const auto first = own.begin() + (gap - names.begin());
    const auto last = own.end() - (names.end() - gap - 1);
    names.insert(names.erase(gap), first, last);
  }
  checked(self, names);
  for (std::size_t dim = 0; dim < own.size(); ++dim) {
    OPYARD_CHECK(!own[dim] || own[dim] == names[dim],
                 "'self' has the names {}, and {} would change its '{}'. Use rename.", text_of(own),
                 text_of(names), *own[dim]);
  }
  return with_names(self, names);
}

/// A view with the dimensions in the order of `names`, and one of size 1 for each name that `self` lacks.
Tensor align_to(const Tensor& self, const Names& names) {
  OPYARD_CHECK(std::ranges::count(names, Name()) == 0 && std::ranges::count(names, ellipsis) <= 1,
               "the order {} must name every dimension, with at most one \"...\" for the rest",
               text_of(names));
  const Names own = names_of(self);
  std::vector<int64_t> rest;
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (std::ranges::count(names, own[dim]) == 0) rest.push_back(dim);
  }
  OPYARD_CHECK(rest.empty() || std::ranges::count(names, ellipsis) != 0,
               "'self' has the names {}, and the order {} has no place for its dimension {}", text_of(own),
               text_of(names), rest[0]);

  const ExcludeKeys unnamed(named_key());
  Tensor widened = self;
  std::vector<int64_t> order;
  Names aligned;
  for (const Name& name : names) {
    if (name == ellipsis) {
      order.insert(order.end(), rest.begin(), rest.end());
      for (const int64_t dim : rest) aligned.push_back(own[dim]);
      continue;
    }
    const auto found = std::ranges::find(own, name);
    if (found == own.end()) widened = unsqueeze(widened, -1);
    order.push_back(found == own.end() ? widened.dim() - 1 : found - own.begin());
    aligned.push_back(name);
  }
  check_spelling(aligned);
  Tensor view = permute(widened, order);
  set_names(view, aligned);
  return view;
}

Tensor align_as(const Tensor& self, const Tensor& other) { return align_to(self, names_of(other)); }

int64_t position_of(const Names& names, const ValueView& name) {
  const auto found = std::ranges::find(names, Name(name.to<std::string>()));
  OPYARD_CHECK(found != names.end(), "'self' has no dimension {}. Its names are {}.", name.to_string(),
               text_of(names));
  return found - names.begin();
}

/// Calls the operator `by_position`, which has the same arguments but for numbers in the place of names.
Kernel by_name(const char* by_position) {
  return [by_position](BoxedCall& call) {
    const Names names = names_of(call.arg(0).tensor());
    std::vector<ValueView> args(call.args().begin(), call.args().end());
    std::vector<int64_t> dims;
    for (ValueView& arg : args) {
      if (arg.tag() == Tag::Str) arg = position_of(names, arg);
      if (arg.tag() != Tag::List) continue;
      for (const ValueView& name : arg.items()) dims.push_back(position_of(names, name));
      arg = IntList(dims);
    }
    std::vector<Value> results(call.op().schema().returns.size());
    find_operator(by_position).call_boxed(args, results);
    for (Value& result : results) call.add_result(std::move(result));
  };
}

struct Overload {
  std::string_view name;
  std::string_view signature;
  const char* by_position;
};

constexpr std::string_view totals =
    "(Tensor self, Dimname[1] dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor";
constexpr std::string_view extremes =
    "(Tensor self, Dimname dim, bool keepdim=False) -> (Tensor values, Tensor indices)";
constexpr std::string_view one_dim = "(Tensor self, Dimname dim, bool keepdim=False) -> Tensor";
constexpr std::string_view scans = "(Tensor self, Dimname dim, *, ScalarType? dtype=None) -> Tensor";

constexpr Overload overloads[] = {
    {"aten::sum.dim_DimnameList", totals, "aten::sum.dim_IntList"},
    {"aten::mean.names_dim", totals, "aten::mean.dim"},
    {"aten::prod.dim_Dimname",
     "(Tensor self, Dimname dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor",
     "aten::prod.dim_int"},
    {"aten::var.names_dim", "(Tensor self, Dimname[1] dim, bool unbiased=True, bool keepdim=False) -> Tensor",
     "aten::var.dim"},
    {"aten::max.names_dim", extremes, "aten::max.dim"},
    {"aten::min.names_dim", extremes, "aten::min.dim"},
    {"aten::any.dimname", one_dim, "aten::any.dim"},
    {"aten::all.dimname", one_dim, "aten::all.dim"},
    {"aten::cumsum.dimname", scans, "aten::cumsum"},
    {"aten::softmax.Dimname", scans, "aten::softmax.int"},
    {"aten::log_softmax.Dimname", scans, "aten::log_softmax.int"},
    {"aten::select.Dimname", "(Tensor(a) self, Dimname dim, int index) -> Tensor(a)", "aten::select.int"},
    {"aten::transpose.Dimname", "(Tensor(a) self, Dimname dim0, Dimname dim1) -> Tensor(a)",
     "aten::transpose.int"},
};

}  // namespace

Key named_key() {
  static const Key named = key("Named");
  return named;
}

Names names_of(const Tensor& tensor) {
  const auto* const attached = dynamic_cast<const Attached*>(tensor.attachment(named_key()));
  if (attached == nullptr) return Names(tensor.dim());
  OPYARD_CHECK(std::ssize(attached->names) == tensor.dim(),
               "a tensor with the names {} has been resized to {}. Rename it.", text_of(attached->names),
               tensor.sizes());
  return attached->names;
}

void set_names(const Tensor& tensor, const Names& names) {
  const bool has_any = std::ranges::any_of(names, &Name::has_value);
  tensor.set_attachment(named_key(), has_any ? make_ref<Attached>(names) : nullptr);
  tensor.set_key(named_key(), has_any);
}

void check_distinct(const Names& names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    OPYARD_CHECK(!*name || std::find(names.begin(), name, *name) == name,
                 "the result would have the names {}, with '{}' twice. Rename or align first.",
                 text_of(names), **name);
  }
}

std::string text_of(const Names& names) {
  std::string text = "[";
  for (const Name& name : names) text.append(text.size() > 1 ? ", " : "").append(name.value_or("None"));
  return text + ']';
}

bool takes_names(Operator op) { return std::ranges::count(overloads, op.name(), &Overload::name) > 0; }

OPYARD_LIBRARY(aten, m) {
  // Above autograd, which so saves tensors and computes gradients without names.
  m.layer("Named", above(key("Autograd")));

  // The layer lets these pass, and the calls that they make come to it.
  const auto define = [&](std::string_view name, std::string_view signature, Kernel kernel,
                          SourceLine where = {}) {
    m.def(std::string(name).append(signature), std::move(kernel), where);
    m.impl(name, named_key(), Kernel::fallthrough(), {}, where);
  };
  define("names", "(Tensor self) -> Dimname?[]", names_of);
  define("rename", "(Tensor(a) self, Dimname?[]? names) -> Tensor(a)", rename);
  // With no `!`, since it writes no element, and autograd would take it for a write.
  define("rename_", "(Tensor(a) self, Dimname?[]? names) -> Tensor(a)", rename_in_place);
  define("refine_names", "(Tensor(a) self, Dimname?[] names) -> Tensor(a)", refine_names);
  define("align_to", "(Tensor(a) self, Dimname?[] names) -> Tensor(a)", align_to);
  define("align_as", "(Tensor self, Tensor other) -> Tensor", align_as);
  for (const Overload& overload : overloads)
    define(overload.name, overload.signature, by_name(overload.by_position));
}

}  // namespace opyard::plugins::named
