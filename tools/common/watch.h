#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace opyard::tools {

/// `--watch`: loads the plugins and runs `body`, and does both again whenever one of their files changes,
/// until the user interrupts. Each round is a child process, so the watch outlives an error, a crash and a
/// hang.
[[noreturn]] void run_watching(std::string_view program, std::span<const std::string> plugins,
                               const std::function<void()>& body);

}  // namespace opyard::tools
