#pragma once

// `explain OP ARG...`, whose words are those of call_op. Both throw Error for arguments that fit no overload.

#include <optional>
#include <span>
#include <string>

#include <opyard/views/answers.h>

namespace opyard::tools {

/// On the live registry, which asks the predicates. The thread includes `keys`.
Explanation explain_example(std::span<const std::string> words, const std::vector<std::string>& keys,
                            const std::optional<std::string>& device);

/// On a snapshot, with `keys` added to those of the arguments.
Explanation explain_example(const Snapshot& snapshot, std::span<const std::string> words,
                            const std::vector<std::string>& keys);

/// Adds the files of choices that bear on a live call of which only the keys are known.
Explanation with_choice_files(Explanation explanation);

}  // namespace opyard::tools
