#pragma once

// Running kernels in a child process, which may crash or hang.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <opyard/check_op.h>

namespace opyard::workbench {

/// Whose code a child is running.
enum class Phase : std::uint8_t { Drawing, Reference, Kernel };

struct Death {
  bool is_hang = false;
  Phase phase = Phase::Drawing;
  std::string cause;  ///< "it crashed with SIGSEGV (Segmentation fault)"
  std::string label;  ///< The child's last.
};

struct Shared;

/// The child's side.
class Child {
 public:
  using Receiver = std::function<void(std::string_view)>;
  Child(Shared& shared, Receiver send) : shared_(&shared), send_(std::move(send)) {}

  void send(std::string_view message) const { send_(message); }
  /// From now until the next of these, the child is ended if it takes more than `seconds`.
  void enter(Phase phase, double seconds) const;
  /// What to tell of it if it dies.
  void label(std::string_view text) const;

 private:
  Shared* shared_;
  Receiver send_;
};

/// Runs `body` in a child, and gives its messages to `receive` in this process. Throws Error if `body`
/// throws, and whatever `receive` or `options.poll` does. What a child prints goes to standard error, or
/// if `is_quiet` nowhere. Without `options.isolate`, `body` runs here.
std::optional<Death> run_isolated(const CheckOptions& options, bool is_quiet,
                                  const std::function<void(const Child&)>& body,
                                  const Child::Receiver& receive);

/// On a steady clock.
double seconds_now();

}  // namespace opyard::workbench
