#pragma once

// Watching what composite kernels call, with none of the kernels of the backend in question. This changes the
// registry and runs plugins' code on drawn inputs, so only the child process of composite_calls.h uses it.

#include <span>
#include <string>
#include <vector>

#include <opyard/library.h>
#include <opyard/tensor/host_copies.h>

#include "inspect/composite_calls.h"

namespace opyard::inspect {

class CallRecorder {
 public:
  /// From here on, the calling thread's calls carry no layer but its own. `backend` must outlive it.
  explicit CallRecorder(const BackendToFollow& backend);

  /// Where the tensors of a call must be: the CPU, Meta, or a stand-in for any other backend.
  Device device() const { return device_; }

  const BackendToFollow& backend() const { return *backend_; }
  /// An error's message, without the stand-in's name.
  static std::string in_users_terms(std::string message);

  /// Makes a call, and adds to `recording` what it reached, even if it throws.
  void run(Operator op, std::span<const ValueView> args, CompositeCalls& recording);

 private:
  /// Copies to and from the CPU that the calls under a running one have accounted for.
  using Claimed = std::vector<HostCopies>;

  void intercept(BoxedCall& call);
  void run_leaf(BoxedCall& call);
  void note_host_copies(const std::string& op, std::vector<HostCopies> made, const Claimed& claimed);

  const BackendToFollow* backend_;
  Library library_{"_"};
  Device device_;
  KeySet device_key_;
  KeySet layer_;

  CompositeCalls* recording_ = nullptr;
  std::vector<std::string> running_;  ///< The composites, outermost first.
  Claimed* claimed_ = nullptr;        ///< That of the innermost.
};

}  // namespace opyard::inspect
