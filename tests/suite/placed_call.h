#pragma once

// A call of the suite, with copies of its tensors on a device.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "suite/suite.h"

namespace opyard::suite {

/// How the copies lie in memory. With none, each keeps its strides unless they leave gaps or overlap.
using Placement = std::optional<Arrangement>;

std::vector<Placement> placements(bool as_given_only);
std::string_view describe(Placement placement);
std::string describe(const Call& call);

/// The tensors that a value holds, at any depth.
std::vector<Tensor> tensors_in(const ValueView& value);
/// The tensors among these results, and a 0-dim one for each number.
std::vector<Tensor> as_tensors(const std::vector<Value>& results);

class PlacedCall {
 public:
  /// It borrows `call`. An operator that takes a device but no tensor is given `device`.
  PlacedCall(const Call& call, Device device, Placement placement);

  std::vector<Value> run() const { return run(op_.name(), {}); }
  /// Calls another overload with the same arguments, and `out` if that is defined.
  std::vector<Value> run(std::string_view overload, const Tensor& out) const;

  /// Throws if an argument has changed that the schema does not mark as written, or `even_marked` if any has.
  void check_unwritten(bool even_marked) const;

  const Schema& schema() const { return op_.schema(); }
  Device device() const { return device_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  Value place(const ValueView& value, Placement placement);

  const Call& original_;
  Operator op_;
  Device device_;
  std::vector<Tensor> tensors_;
  Call placed_;
};

}  // namespace opyard::suite
