#include "core/registry/trace.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <opyard/detail/format.h>
#include <opyard/detail/key_bits.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/terminal_safe.h>

namespace opyard::detail {
namespace {

constinit thread_local int depth = 0;
constinit thread_local int shown_thread = 0;  // From 1, in the order of their first lines.
constinit std::atomic<int> thread_count{0};

std::vector<std::string> read_patterns() {
  const char* const variable = secure_getenv("OPYARD_TRACE");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text == "0") return {};
  if (text == "1") return {"*"};
  return split_at_commas(text);
}

/// "CPU", or with where its kernel was found: "CPU by fallback".
std::string route_of(const KernelRecord& kernel, const BoxedCall& call) {
  const Key key = highest_key(KeyAccess::bits(call.keys())).value_or(kernel.key);
  if (kernel.op != nullptr && kernel.key == key) return std::string(key.name());
  return fmt::format("{} by {}", key.name(), kernel.op == nullptr ? "fallback" : kernel.key.name());
}

}  // namespace

bool is_traced(std::string_view name) {
  static const auto* const patterns = new std::vector(read_patterns());  // Tables are built during exit too.
  return std::ranges::any_of(*patterns, [&](const auto& pattern) { return matches_pattern(pattern, name); });
}

void trace_kernel(const KernelRecord& kernel, const BoxedCall& call, std::string_view note) {
  if (shown_thread == 0) shown_thread = ++thread_count;
  std::string args;
  for (const ValueView& arg : call.args()) args.append(args.empty() ? "" : ", ").append(arg.to_string());
  const std::string line = fmt::format("opyard[{}] {:{}}{} @ {} [{}{}{}]{} ({})", shown_thread, "", 2 * depth,
                                       call.op().name(), route_of(kernel, call), kernel.name,
                                       kernel.name.empty() ? "" : ", ", kernel.origin.brief(), note, args);
  // One write, so that the lines of different threads stay whole.
  std::fputs((terminal_safe(line) + '\n').c_str(), stderr);
}

TraceIndent::TraceIndent() noexcept { ++depth; }
TraceIndent::~TraceIndent() { --depth; }

}  // namespace opyard::detail
