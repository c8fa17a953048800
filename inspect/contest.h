#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/key_index.h"
#include "inspect/report.h"

namespace opyard::inspect {

/// What became of one kernel or fallback at one key.
struct Attempt {
  const Snapshot::Kernel* kernel = nullptr;
  detail::Resolution source;
  Explanation::Outcome outcome = Explanation::Outcome::Lost;
  std::string reason;  ///< It names keys and priorities only, so operators with like kernels share it.
};

struct Ruling {
  Explanation::Ending ending = Explanation::Ending::Missing;
  std::vector<Attempt> attempts;
};

/// Asks the predicate of the kernel at `position` in the stack that `source` names.
using Accepts = std::function<bool(detail::Resolution source, std::size_t position)>;

/// The kernels of one operator, competing for a call at a key. It follows the chains that the registry builds
/// for live tables: the winning stack, then whatever would win without it.
class Contest {
 public:
  /// Both must outlive it.
  Contest(const KeyIndex& index, const Snapshot::Operator& op);

  /// Without `accepts`, a kernel with a predicate may run, and the search goes on past it. `backend` is the
  /// backend or layout key of the call, and without it that may be any.
  Ruling at(std::size_t key, const Accepts& accepts = {}, std::optional<std::size_t> backend = {}) const;

  bool has_kernel(std::size_t id) const { return presence_[id] != detail::Presence::None; }
  /// What `key` resolves to in a call that the kernel of a rival takes.
  detail::Resolution without(std::size_t key, std::size_t alias) const;
  /// The first key with a kernel, of those that this autograd key is over.
  std::optional<std::size_t> kernel_beneath(std::size_t key) const;
  /// The first alias with a kernel, of those that this one yields to.
  std::optional<std::size_t> stronger_alias(std::size_t alias) const;

 private:
  const KeyIndex::Stack& stack_of(detail::Resolution source) const;
  /// The kernels only may run if there is a `proviso`.
  void try_stack(detail::Resolution source, const Accepts& accepts, const std::string& proviso,
                 Ruling& ruling) const;
  /// As `try_stack`, but a kernel at one of `rivals` that takes the call displaces them all.
  void try_against(std::span<const std::size_t> rivals, detail::Resolution source, const Accepts& accepts,
                   std::optional<std::size_t> backend, Ruling& ruling) const;
  std::string why_untried(std::size_t key, detail::Resolution loser, detail::Resolution last) const;

  const KeyIndex* index_;
  std::vector<KeyIndex::Stack> stacks_;
  std::vector<detail::Presence> presence_;
};

/// "may run"
std::string_view name_of(Explanation::Outcome outcome);
std::string_view name_of(Explanation::Ending ending);

}  // namespace opyard::inspect
