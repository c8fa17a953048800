#include <opyard/detail/child_process.h>

#include <unistd.h>

#include <atomic>

namespace opyard::detail {
namespace {

constinit std::atomic<pid_t (*)()> fork_function{fork};

}  // namespace

pid_t fork_for_kernels() { return fork_function.load()(); }

void set_fork_function(pid_t (*function)()) noexcept { fork_function = function; }

}  // namespace opyard::detail
