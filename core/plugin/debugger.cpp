#include "core/plugin/debugger.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <string_view>

#include "core/plugin/open_file.h"

namespace opyard::detail {

bool is_being_debugged() noexcept {
  const OpenFile status(open("/proc/self/status", O_RDONLY | O_CLOEXEC));
  char text[512] = {};
  if (!status.read(text, sizeof text - 1, 0)) return false;
  constexpr std::string_view field = "TracerPid:\t";
  const std::size_t at = std::string_view(text).find(field);
  return at != std::string_view::npos && text[at + field.size()] != '0';
}

long DebuggerWatch::count_waits() noexcept {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace opyard::detail
