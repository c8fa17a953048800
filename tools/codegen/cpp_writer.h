#pragma once

#include <map>
#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

struct WriterOptions {
  bool static_dispatch = false;  ///< A function that is given plain CPU tensors calls their kernel itself.
  bool separate_cuda = false;    ///< CUDA's kernels go to cuda/, for opyard's own plugin.
};

/// The text of each C++ file, by its path below the output folder.
std::map<std::string, std::string> cpp_files(const Catalog& catalog, const WriterOptions& options);

}  // namespace opyard::codegen
