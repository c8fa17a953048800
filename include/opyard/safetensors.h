#pragma once

// Named tensors in a safetensors file. It is a part of opyard::layers.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

using TensorsByName = std::map<std::string, Tensor>;
using SafetensorsMetadata = std::map<std::string, std::string>;

/// Writes the elements of dense tensors, whatever their strides and devices. The file is replaced in one
/// step, so if this throws, an earlier one is whole. Throws ArgumentError for a tensor or a text that the
/// format cannot hold, and Error if the file cannot be written.
OPYARD_API void save_safetensors(const TensorsByName& tensors, const std::string& path,
                                 const SafetensorsMetadata& metadata = {});

/// New contiguous tensors on `device`: all that the file has, or those of `names`. For Meta it reads only
/// the header. Throws Error for a file that is damaged, and LookupError for a name that it lacks.
OPYARD_API TensorsByName load_safetensors(const std::string& path, Device device = {},
                                          const std::optional<std::vector<std::string>>& names = {});

/// The text that the file has beside its tensors. Throws Error for a file that is damaged.
OPYARD_API SafetensorsMetadata load_safetensors_metadata(const std::string& path);

}  // namespace opyard
