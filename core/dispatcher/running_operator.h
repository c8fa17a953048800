#pragma once

#include <string_view>
#include <vector>

namespace opyard::detail {

/// The operators that the calling thread is running, from the innermost out. One that redispatched counts
/// once.
std::vector<std::string_view> running_operators();

}  // namespace opyard::detail
