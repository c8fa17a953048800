#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>

#include <opyard/dispatcher/call.h>
#include <opyard/value/arguments.h>

namespace opyard {

struct Schema;

namespace detail {
struct OperatorAccess;
}

/// A handle to one overload with one schema; see `find_operator`. Cheap to copy, valid for the life of the
/// process, and any thread may call it. After its operator is removed, calls throw LookupError until the
/// same schema returns.
class OPYARD_API Operator {
 public:
  /// "aten::add.Tensor"
  std::string_view name() const noexcept;
  const Schema& schema() const noexcept;

  /// The facts that its definitions state, sorted, and "view" if its schema says that a result aliases an
  /// argument without writing it. It takes no lock, and the list is valid for the life of the process.
  std::span<const std::string_view> tags() const noexcept;
  bool has_tag(std::string_view tag) const noexcept;

  /// The handle for unboxed calls. Throws ArgumentError unless `Signature` fits the schema. It may leave
  /// out trailing arguments that have defaults.
  template <class Signature>
  TypedOperator<Signature> typed() const {
    return TypedOperator<Signature>(slot_for(signature(static_cast<Signature*>(nullptr))));
  }

  /// Takes one value of exactly the right type for each argument, else throws ArgumentError, and fills one
  /// for each result. A schema that returns `...` has one result, a list.
  [[gnu::always_inline]] void call_boxed(std::span<const ValueView> args, std::span<Value> results) const {
    detail::BoxedRunner::call(*slot_, args, results);
  }
  /// Likewise, with the kernel for exactly `keys`.
  void redispatch_boxed(KeySet keys, std::span<const ValueView> args, std::span<Value> results) const;

  bool operator==(const Operator&) const = default;

 private:
  friend struct detail::OperatorAccess;
  explicit Operator(const detail::OperatorSlot& slot) noexcept : slot_(&slot) {}

  template <class R, class... Args>
  static const detail::Signature& signature(R (* /*type*/)(Args...)) noexcept {
    return detail::signature_of<R, Args...>;
  }
  const detail::OperatorSlot& slot_for(const detail::Signature& signature) const;

  const detail::OperatorSlot* slot_;
};

/// The way between handles and slots, for opyard's own use.
struct detail::OperatorAccess {
  static Operator handle(const OperatorSlot& slot) noexcept { return Operator(slot); }
  static const OperatorSlot& slot(Operator op) noexcept { return *op.slot_; }
};

inline Operator BoxedCall::op() const noexcept { return detail::OperatorAccess::handle(*slot_); }

}  // namespace opyard
