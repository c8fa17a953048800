#pragma once

// The layer Tracer tells the listeners of a thread about its calls, and about what it does with tensors
// between them. graph/recorder.h has the listener that makes a graph.

#include <atomic>
#include <cstdint>
#include <memory>

#include <opyard/detail/key_bits.h>
#include <opyard/dispatcher/operator.h>
#include <opyard/value/generator.h>

#include "layers/tracer/data_watch.h"
#include "layers/tracer/hooks.h"

namespace opyard::detail::tracer {

/// The key Tracer, in a key set.
inline constexpr std::uint64_t tracer_mask = bit_at(tracer_bit);

class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  /// Before and after the kernel of a call that the traced code makes. They may throw, to refuse the call.
  virtual void begin_call(const BoxedCall& call) = 0;
  virtual void end_call(BoxedCall& call) = 0;
  /// Instead of `end_call`.
  virtual void fail_call(Operator op) = 0;
  /// Whether calls now come from a kernel.
  virtual bool is_in_call() const = 0;
  /// Hears of each call from `begin_call` on, those that kernels make too.
  virtual void note_call(const BoxedCall& call) = 0;

  // These serve hooks.h.
  virtual Dependence dependence_of(const Tensor& tensor) = 0;
  virtual void note_new_constant(const Tensor& tensor) = 0;
  virtual void note_read(const Tensor& tensor, Property property, std::int64_t dim) = 0;
  /// The traced code has made this generator, so each replay makes it too.
  virtual void note_new_generator(const Generator& generator) = 0;
  /// Another graph has this copy of elements that vary here, so no call may take it.
  virtual void note_frozen(const Tensor& tensor) = 0;

  std::atomic<bool> abandoned{false};  ///< The only member that other threads may touch.
};

/// Has it listen to this thread until it is abandoned. Throws Error if the thread excludes the key Tracer.
void start_listening(const std::shared_ptr<Listener>& listener);
/// Whether it listens to this thread.
bool is_listening(const Listener& listener);
/// Lets go of this thread's abandoned listeners, and with the last of them of the key Tracer.
void drop_abandoned();

/// Of those that are open on this thread.
bool may_vary_in_any_trace(const Tensor& tensor);
/// Calls `note_frozen` of each that is recording.
void note_frozen_copy(const Tensor& tensor);

}  // namespace opyard::detail::tracer
