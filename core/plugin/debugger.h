#pragma once

namespace opyard::detail {

/// Whether a debugger, or another tracer, is attached to the process.
bool is_being_debugged() noexcept;

/// Tells more cheaply whether one has stopped this thread since this was made, as it does in every dlopen.
class DebuggerWatch {
 public:
  bool has_stopped_thread() const noexcept { return count_waits() != waits_ && is_being_debugged(); }

 private:
  static long count_waits() noexcept;

  long waits_ = count_waits();
};

}  // namespace opyard::detail
