// Checking a caller's C++ signature, once, when it asks for a typed handle.

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/dispatcher/operator.h>

#include "core/dispatcher/signature_check.h"
#include "core/dispatcher/table_builder.h"

namespace opyard {
namespace detail {
namespace {

/// Stands in for an operator towards a caller that leaves out trailing arguments. It has a slot of its
/// own, so that callers with the whole signature pay nothing for it.
class ShortenedOperator {
 public:
  ShortenedOperator(const Slot& whole, std::size_t count)
      : whole_(whole),
        defaults_(defaults_from(whole, count)),
        slot_(shortened(whole.schema, count), make_constant_table(&forward, this)) {}

  /// One for each slot and count, never freed.
  static const Slot& slot_for(const Slot& whole, std::size_t count) {
    static constinit Mutex mutex;
    static auto* const all = new std::map<std::pair<const Slot*, std::size_t>, ShortenedOperator>;
    const std::lock_guard lock(mutex);
    Slot& slot = all->try_emplace({&whole, count}, whole, count).first->second.slot_;
    slot.mixes_devices = whole.mixes_devices.load();
    return slot;
  }

 private:
  static Schema shortened(Schema schema, std::size_t count) {
    schema.arguments.resize(count);
    return schema;
  }

  static std::vector<Value> defaults_from(const Slot& whole, std::size_t first) {
    std::vector<Value> defaults;
    for (std::size_t i = first; i < whole.argument_count; ++i)
      defaults.push_back(default_value(whole.argument(i)));
    return defaults;
  }

  static void forward(void* state, BoxedCall& call) {
    const auto& self = *static_cast<const ShortenedOperator*>(state);
    absl::InlinedVector<ValueView, 16> args(call.args().begin(), call.args().end());
    args.insert(args.end(), self.defaults_.begin(), self.defaults_.end());
    KeySet keys = call.keys();
    if (std::ranges::none_of(call.args(), [](const ValueView& arg) { return keys_of(arg) != 0; })) {
      keys = keys | KeyAccess::set(device_keys(args));  // A default may be the Device that decides.
    }
    absl::InlinedVector<Value, 4> results(self.whole_.result_count);
    OperatorAccess::handle(self.whole_).redispatch_boxed(keys, args, results);
    for (Value& result : results) call.add_result(std::move(result));
  }

  const Slot& whole_;
  std::vector<Value> defaults_;
  Slot slot_;
};

}  // namespace
}  // namespace detail

const detail::OperatorSlot& Operator::slot_for(const detail::Signature& signature) const {
  const detail::Slot& slot = detail::slot_of(*slot_);
  if (const std::string fault = mismatch(signature, slot); !fault.empty()) {
    detail::fail<ArgumentError>("{} cannot be called as {}: {}.\n  Its schema: {}", name(),
                                to_string(signature), fault, slot.schema.to_string());
  }
  if (signature.arguments.size() == slot.argument_count) return slot;
  return detail::ShortenedOperator::slot_for(slot, signature.arguments.size());
}

}  // namespace opyard
