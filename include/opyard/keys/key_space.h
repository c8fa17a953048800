#pragma once

#include <string>
#include <vector>

namespace opyard {

/// A flat description of dispatch keys: opyard's own, or those of a snapshot of PyTorch.
struct KeySpace {
  struct RuntimeKey {
    std::string name;
    std::vector<std::string> over;  ///< For an autograd key, the backend keys beneath it.
    bool shared = false;            ///< It serves several backends, so it cannot yield to just one.
    /// For an autograd key, the backend and layout keys beneath it whose kernels displace a yielding alias
    /// in just the calls that they take.
    std::vector<std::string> per_call;
  };
  struct Alias {
    std::string name;
    std::string label;  ///< As tables print it: "math kernel".
    std::vector<std::string> covers;
    std::vector<std::string> yields_to;
  };

  std::vector<RuntimeKey> keys;  ///< Lowest priority first.
  std::vector<Alias> aliases;    ///< In order of precedence.
};

}  // namespace opyard
