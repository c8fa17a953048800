#include "graph/pt2/weights.h"

#include <opyard/detail/fail.h>

#include "graph/buffers.h"
#include "graph/pt2/literals.h"

namespace opyard::detail::tracer::pt2 {

Weights::Weights(Archive& archive, Builder& builder) : archive_(archive), builder_(builder) {
  for (const char* kind : {"weights", "constants"}) {
    for (const JsonView& payload : indices_.emplace_back(archive.index_of(kind)).root()["config"].members())
      stored_.emplace(payload.name(), Stored{payload, kind});
  }
}

std::size_t Weights::buffer_of(const Stored& stored, ScalarType dtype) {
  std::vector<Buffer>& buffers = builder_.program.buffers;
  const std::string path = fmt::format("data/{}/{}", stored.kind, stored.payload["path_name"].text());
  const auto [found, is_new] = buffers_.try_emplace({path, dtype}, buffers.size());
  if (!is_new) return found->second;
  const std::string device_name = read_device_name(stored.payload["tensor_meta"]["device"]);
  if (device_name == "meta") fail<Error>("it was on the meta device, so the file has none of its elements");
  const Operand device = builder_.device(device_name);
  buffers.push_back({.data = archive_.elements(path, dtype)});
  if (device.kind == Operand::Kind::Literal) buffers.back().device = device.literal.to<Device>();
  return found->second;
}

Operand Weights::constant(std::string_view name, const Variable& expected, bool is_parameter) {
  const auto found = stored_.find(name);
  if (found == stored_.end()) fail<Error>("the file does not store it");
  const JsonView payload = found->second.payload;
  if (payload["use_pickle"].flag())
    fail<Error>(
        "it is pickled, as a subclass of Tensor is, and opyard reads no pickle. Export plain tensors.");
  const JsonView meta = payload["tensor_meta"];
  const Variable variable{
      .name = std::string(name), .dtype = read_dtype(meta["dtype"]), .geometry = read_geometry(meta)};
  if (variable.dtype != expected.dtype || variable.geometry.sizes != expected.geometry.sizes)
    fail<Error>("it is stored as {}, but the graph takes {}", variable.type(), expected.type());

  const std::size_t buffer = buffer_of(found->second, variable.dtype);
  const Tensor& data = builder_.program.buffers[buffer].data;
  try {
    constant_in(data, variable.geometry);
  } catch (const ArgumentError&) {
    fail<Error>("it is {}, which does not fit the {} bytes that are stored for it", variable.type(),
                data.storage_bytes());
  }
  const auto& [sizes, strides, offset] = variable.geometry;
  const auto [place, is_new] = constants_.try_emplace({buffer, sizes, strides, offset});
  if (is_new) {
    place->second = builder_.define(variable);
    builder_.program.constants.push_back(
        {place->second, buffer, is_parameter, is_parameter && meta["requires_grad"].flag()});
  }
  return Operand::of(place->second);
}

}  // namespace opyard::detail::tracer::pt2
