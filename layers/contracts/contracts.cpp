// The layer Contracts: which checks apply to a call.

#include <opyard/layers/contracts.h>

#include <algorithm>
#include <optional>

#include <opyard/detail/kernel_keys.h>
#include <opyard/detail/key_bits.h>
#include <opyard/library.h>

#include "layers/contracts/aliases.h"
#include "layers/contracts/meta_call.h"
#include "layers/contracts/writes.h"

namespace opyard {
namespace detail {
namespace {

/// PyTorch's schemas leave running statistics unmarked, though training updates them.
void mark_running_statistics(Operands& arguments) {
  for (Operand& argument : arguments) argument.written |= argument.name.starts_with("argument 'running_");
}

void check_call(BoxedCall& call) {
  const Schema& schema = call.op().schema();
  const std::string target = call.keys().below().to_string();
  const std::vector<Key> keys = keys_with_kernels(call.op());
  const auto has_kernel = [&](std::string_view name) {
    return std::ranges::count(keys, name, &Key::name) > 0;
  };
  const bool is_built_in = schema.name.starts_with("aten::");
  const bool is_implicit = has_kernel(composite_implicit) && !has_kernel(composite_explicit);

  Operands arguments = arguments_of(schema, call.args());
  if (call.op().has_tag("updates_running_stats")) mark_running_statistics(arguments);
  const WriteWatch writes(arguments);
  // Other people's composite kernels may read data, and so crash on Meta tensors.
  std::optional<MetaCall> meta;
  if (target != "Meta" && (has_kernel("Meta") || (is_built_in && has_kernel(target)))) meta.emplace(call);

  call.redispatch();

  writes.check(call);
  const Operands results = results_of(schema, call.results());
  // Layers see through an implicit composite to the calls that it makes, so its own marks mislead none.
  if (!is_implicit || has_kernel(target)) check_undeclared_aliases(call, arguments, results);
  check_declared_aliases(call, arguments, results, is_implicit);
  if (meta) meta->check(call, results);
}

/// Added at first use, and never destroyed, since calls may come during exit.
struct Layer {
  Layer() {
    // The lowest place, so that what other layers do to a call is not blamed on its kernel.
    library.layer("Contracts", above(key("CPU")));
    library.fallback(contracts, &check_call);
  }

  static const Layer& instance() {
    static const auto* const layer = new Layer;
    return *layer;
  }

  Key contracts = key("Contracts");
  Library library{"_"};
};

}  // namespace
}  // namespace detail

CheckContracts::CheckContracts() : layer_(detail::Layer::instance().contracts) {}

}  // namespace opyard
