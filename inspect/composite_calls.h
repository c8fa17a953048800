#pragma once

// What composite operators call on a backend, recorded by running them on drawn inputs.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace opyard::inspect {

struct BackendToFollow {
  std::string key;
  std::set<std::string, std::less<>> composites;  ///< All the operators that have a composite kernel there.
  /// Drawing stops after this many calls in a row that reached nothing new.
  std::size_t calls_without_news = 64;
};

/// What the calls of one operator reached.
struct CompositeCalls {
  using Chain = std::vector<std::string>;

  /// Keeps the shortest chain.
  void note_call(const std::string& op, const Chain& through);

  /// Each operator, itself included, with a chain of the composites that led to it, outermost first.
  std::map<std::string, Chain> calls;
  /// The composites among those that went to the CPU themselves, with their reasons.
  std::map<std::string, std::set<std::string>> host;
  /// Those of `calls` that only calls with complex numbers reached.
  std::set<std::string> only_complex;
  /// Whether such calls went to the CPU in other composites than those of `host`.
  bool host_if_complex = false;
  /// Why this may not be all. Empty if it is all that the drawn calls reach.
  std::string unknown;
};

/// One for each of `ops`, which are in the live registry. A child process does the work, so that nothing
/// here changes, and a kernel that crashes or hangs only makes its own operator unknown.
std::vector<CompositeCalls> record_composites(const BackendToFollow& backend,
                                              std::span<const std::string> ops);

}  // namespace opyard::inspect
