#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include <absl/container/inlined_vector.h>

#include <opyard/dispatcher/table.h>
#include <opyard/schema/schema.h>

namespace opyard::detail {

/// An operator's tags, sorted.
using TagList = std::vector<std::string_view>;

/// The rest of an OperatorSlot: its schema, and what boxed calls check, worked out once.
struct Slot : OperatorSlot {
  Slot(Schema declared, const Table* initial);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  const Argument& argument(std::size_t index) const;  ///< An unnamed `Any` for a variadic one.
  const Argument& result(std::size_t index) const;

  std::atomic<bool> mixes_devices{false};
  std::atomic<bool> keeps_elements{false};             ///< It has the tag inplace_view.
  std::atomic<const TagList*> operator_tags{nullptr};  ///< Null when it has none.
  const Table* suspended_table = nullptr;              ///< See Registry::remove_without_failing.
  absl::InlinedVector<std::uint32_t, 4> plain;         ///< What `tags` points to.
  absl::InlinedVector<std::uint16_t, 4> written;
  absl::InlinedVector<std::int16_t, 4> returned_arguments;  ///< What `returned` points to.
  const Schema schema;
};

/// Does nothing for an undefined tensor.
void bump_version(const Tensor& tensor) noexcept;

inline const Slot& slot_of(const OperatorSlot& slot) { return static_cast<const Slot&>(slot); }

}  // namespace opyard::detail
