#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opyard::tools {

/// For shell completion: what could stand where `word` has been begun in a call of `op`. Those are the
/// `NAME=` of its arguments, dtypes, and the tensors in a file. Some may not start with `word`.
std::vector<std::string> argument_words(std::string_view op, std::string_view word);

}  // namespace opyard::tools
