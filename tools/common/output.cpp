#include "tools/common/output.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <opyard/detail/format.h>

namespace opyard::tools {
namespace {

[[noreturn]] void fail_to_write() {
  if (errno == EPIPE) throw OutputClosed();
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

void write_output(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_write();
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_write();
}

void report(std::string_view program, std::string_view message) {
  std::string text = fmt::format("{}: ", program);
  for (std::size_t start = 0; start <= message.size();) {
    const std::size_t end = std::min(message.find('\n', start), message.size());
    text.append(terminal_safe(message.substr(start, end - start))).append("\n");
    start = end + 1;
  }
  std::fputs(text.c_str(), stderr);
}

bool output_takes_color() {
  return ::isatty(STDOUT_FILENO) == 1 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

}  // namespace opyard::tools
