#include "graph/needed_operators.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/registry/lookup.h>

#include "graph/program.h"

namespace opyard::detail::tracer {

std::optional<Operator> existing_operator(std::string_view name) {
  const std::vector<Operator> overloads = find_overloads(name);
  const auto found = std::ranges::find(overloads, name, &Operator::name);
  return found == overloads.end() ? std::nullopt : std::optional(*found);
}

void require_operators(const std::set<std::string>& names) {
  std::string missing;
  std::size_t count = 0;
  for (const std::string& name : names) {
    const std::optional<Operator> op = existing_operator(name);
    if (op && accesses_files(*op)) fail<Error>("it calls {}, and a graph may not open files", name);
    if (!op) missing.append(count++ == 0 ? "" : ", ").append(name.substr(0, 200));
  }
  if (count == 1)
    fail<LookupError>("it calls {}, and there is no such operator. Load its plugin first.", missing);
  if (count > 1)
    fail<LookupError>("it calls {} operators that do not exist: {}. Load their plugins first.", count,
                      missing);
}

}  // namespace opyard::detail::tracer
