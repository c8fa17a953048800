#pragma once

namespace opyard::autograd {

/// How many GradMode scopes this thread is in. It tells a scope that repeats the outer mode from none.
int grad_mode_depth() noexcept;

}  // namespace opyard::autograd
