#include "layers/interrupt.h"

#include <limits>
#include <utility>

namespace opyard::detail {
namespace {

constexpr std::int64_t period = 100'000'000;

constinit thread_local Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(bool (*check)()) noexcept
    : check_(check), outer_(std::exchange(innermost, this)), due_(now() + period) {}

Interruptible::~Interruptible() { innermost = outer_; }

Interruptible* Interruptible::current() noexcept { return innermost; }

void Interruptible::run_check() {
  due_ = check_() ? now() + period : std::numeric_limits<std::int64_t>::max();
}

}  // namespace opyard::detail
