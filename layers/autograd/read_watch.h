#pragma once

// Code that is trusted to compute with operators, a composite kernel or a formula, may take elements out of a
// tensor instead. No gradient follows those, so one that would have to is made an error.

#include <cstdint>
#include <memory>

#include <opyard/detail/watch.h>
#include <opyard/dispatcher/operator.h>

#include "layers/autograd/node.h"

namespace opyard::autograd {

/// Notes each tensor with a gradient whose elements the code in its scope reads while calls are recorded. The
/// kernels of the operators that it calls are not its concern.
class ReadWatch final : detail::DataWatcher {
 public:
  enum class Subject : std::uint8_t { Composite, Formula };

  ReadWatch(Operator op, Subject subject);
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  ~ReadWatch();

  /// The calling thread's, or null.
  static ReadWatch* innermost() noexcept { return detail::thread_data_watcher != nullptr ? find() : nullptr; }

  /// Also notes the reads of this tensor by other threads, which the code may hand it to.
  void follow(const Tensor& tensor);

  /// Ends the watch. If anything was read, it gives a node that throws when a gradient has to reach that.
  Ref<Node> finish();

  /// What a watch shares with other threads.
  struct Shared;

 private:
  friend void report_read(const Tensor& tensor) noexcept;

  static ReadWatch* find() noexcept;
  void accessed(const Tensor& tensor) noexcept override;
  void stop() noexcept;

  Operator op_;
  Subject subject_;
  std::uint64_t depth_;
  std::unique_ptr<Shared> shared_;  // Not on the stack, which a forked child may use again.
  ReadWatch* outer_ = find();
  DataWatcher* outer_watcher_ = detail::thread_data_watcher;
  bool is_running_ = true;
};

/// Says that an operator has turned elements of `tensor` into something that is no tensor.
void report_read(const Tensor& tensor) noexcept;

/// Whether the value may hold what a gradient would have to pass through, outside any tensor.
bool holds_loose_numbers(const ValueView& value);

/// `result`, whose gradient also goes to `lost`, which a watch gave. Others that hold it do not see that.
Tensor with_lost_gradient(const Tensor& result, const Ref<Node>& lost, bool is_alias);

/// Has the composite kernels of other libraries run under a watch.
void watch_composites();

}  // namespace opyard::autograd
