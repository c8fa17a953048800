#pragma once

// A call of the suite, with copies of its tensors on a device.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/suite/suite.h"

namespace opyard::suite {

/// The strides of the copies.
enum class Placement : std::uint8_t {
  Dense,  ///< Those of the original, if it is dense.
  Exact,  ///< Those of the original, and its offset, in a copy of its whole storage.
  Contiguous,
  ColumnMajor,
  Sliced,
};

std::string_view describe(Placement placement);
std::string describe(const Call& call);

/// The tensors that a value holds, at any depth.
std::vector<Tensor> tensors_in(const ValueView& value);
/// The tensors among these results, and a 0-dim one for each number.
std::vector<Tensor> as_tensors(const std::vector<Value>& results);

/// The overload that writes the results of `op` to further arguments, or to the first. None if there is none.
std::optional<Operator> out_form(Operator op);
std::optional<Operator> in_place_form(Operator op);

/// A call that is about to be made. It can be made again on the CPU, with the same strides and elements.
struct Attempt {
  Call call;
  Device device;
  Placement placement;
  Operator form;
  std::vector<Tensor> outs;

  /// As `call_boxed` takes them. Throws ArgumentError if they do not fit the schema.
  std::vector<Value> arguments() const;
};

/// While it lives, it is told of each call that a PlacedCall makes on this thread.
class WatchAttempts {
 public:
  explicit WatchAttempts(std::function<void(Attempt)> tell) : tell_(std::move(tell)) { current = this; }
  WatchAttempts(const WatchAttempts&) = delete;
  WatchAttempts& operator=(const WatchAttempts&) = delete;
  ~WatchAttempts() { current = nullptr; }

 private:
  friend class PlacedCall;
  static inline thread_local const WatchAttempts* current = nullptr;

  std::function<void(Attempt)> tell_;
};

class PlacedCall {
 public:
  /// It borrows `call`. An operator that takes a device but no tensor is given `device`.
  PlacedCall(const Call& call, Device device, Placement placement);

  std::vector<Value> run() const { return run(op_, {}); }
  /// Calls a form of the operator with the same arguments, and then `outs`.
  std::vector<Value> run(Operator form, const std::vector<Tensor>& outs) const;
  /// The message of the ArgumentError that the call throws, if it does.
  std::optional<std::string> refusal() const;

  /// Throws unless Meta gives the dtypes, shapes and strides of `results`.
  void check_meta(const std::vector<Value>& results) const;
  bool is_alias(const Tensor& result) const;
  /// Whether the schema marks this one of its tensors as written.
  bool may_write(const Tensor& tensor) const;
  /// Throws if an argument has changed that the schema does not mark as written, or `even_marked` if any has.
  void check_unwritten(bool even_marked) const;

  Operator op() const { return op_; }
  const Schema& schema() const { return op_.schema(); }
  Device device() const { return device_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  friend struct Attempt;

  Tensor place(const Tensor& source) const;
  detail::BoundCall bound(Operator form, const std::vector<Tensor>& outs) const;

  const Call& original_;
  Operator op_;
  Device device_;
  Placement placement_;
  std::vector<Tensor> tensors_;
  Call placed_;
};

}  // namespace opyard::suite
