// Any bytes are either refused with an Error, or give a tensor that is written and read back the same.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <opyard/base/error.h>

#include "support/npy.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  opyard::Tensor tensor;
  try {
    tensor = opyard::tools::decode_npy({reinterpret_cast<const char*>(data), size});
  } catch (const opyard::Error&) {
    return 0;
  }
  if (tensor.storage_bytes() > size) std::abort();
  const std::string file = opyard::tools::encode_npy(tensor);
  const opyard::Tensor again = opyard::tools::decode_npy(file);
  if (again.sizes() != tensor.sizes() || again.dtype() != tensor.dtype()) std::abort();
  if (opyard::tools::encode_npy(again) != file) std::abort();
  return 0;
}
