// What pickles and copies are made from, and safetensors files.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <opyard/base/error.h>
#include <opyard/detail/layout.h>
#include <opyard/layers/tracer.h>
#include <opyard/ops/random.h>
#include <opyard/safetensors.h>
#include <opyard/tensor/memory.h>

#include "layers/tracer/hooks.h"
#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

using detail::tracer::Access;
using detail::tracer::AccessScope;
using Ints = std::vector<std::int64_t>;

/// Runs a copy. Waiting to get the GIL back would take longer than a small one does.
template <class Action>
auto copying(const Tensor& source, const Action& action) {
  constexpr std::int64_t most_elements = 65536;
  const AccessScope brief(Access::Brief);
  const WithoutGil unlocked(!source.device().is_cpu() || source.numel() > most_elements);
  return action();
}

/// Lends the bytes of a contiguous CPU tensor, to be read. It counts as an export, so that they stay put.
class ByteBuffer {
 public:
  explicit ByteBuffer(const Tensor& tensor) : tensor_(make_alias(tensor)) { ++storage().exports; }
  ByteBuffer(const ByteBuffer&) = delete;
  ByteBuffer& operator=(const ByteBuffer&) = delete;
  ~ByteBuffer() { --storage().exports; }

  static int get_buffer(PyObject* self, Py_buffer* view, int flags) {
    const Tensor& tensor = nb::inst_ptr<ByteBuffer>(self)->tensor_;
    const AccessScope brief(Access::Brief);
    return PyBuffer_FillInfo(view, self, tensor.raw_data(), tensor.numel() * element_size(tensor.dtype()), 1,
                             flags);
  }

 private:
  detail::StorageImpl& storage() const { return *detail::TensorAccess::get(tensor_)->storage; }

  Tensor tensor_;
};

Tensor contiguous_copy(const Tensor& source, Device device) {
  Tensor copy = make_tensor(source.sizes(), source.dtype(), device);
  copying(source, [&] { copy_into(copy, source); });
  return copy;
}

/// A vector of uint8 with a copy of the bytes.
Tensor tensor_from_buffer(nb::handle data, Device device) {
  Py_buffer view;
  if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  return contiguous_copy(from_blob(view.buf, {view.len}, {.dtype = ScalarType::UInt8}), device);
}

/// The identity of its storage, the bytes of that, and the bytes at which its elements start and end.
nb::tuple extent(const Tensor& tensor) {
  const std::size_t size = element_size(tensor.dtype());
  const std::size_t start = tensor.storage_offset() * size;
  std::size_t span = tensor.numel() == 0 ? 0 : 1;
  for (std::int64_t i = 0; span != 0 && i < tensor.dim(); ++i)
    span += (tensor.size(i) - 1) * tensor.stride(i);
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(detail::TensorAccess::get(tensor)->storage),
                        tensor.storage_bytes(), start, start + (span * size));
}

/// With no link to a base, and contiguous if there are no strides.
Tensor view_as(const Tensor& source, ScalarType dtype, const Ints& sizes, const std::optional<Ints>& strides,
               std::int64_t offset) {
  if (strides) return make_alias(make_view_as(source, dtype, sizes, *strides, offset));
  const Tensor model = make_tensor(sizes, dtype, DeviceType::Meta);
  return make_alias(make_view_as(source, dtype, sizes, model.strides(), offset));
}

/// Those of its keys that stand for a plugin's state: a layout's, and any layer's but autograd's.
nb::list foreign_keys(const Tensor& tensor) {
  nb::list names;
  if (!tensor.is_strided()) names.append(detail::layout_key_name(tensor));
  if (const KeySet layers = detail::foreign_layers(tensor); layers != KeySet())
    names.extend(nb::cast(layers.to_string()).attr("split")(", "));
  return names;
}

void bind_tensor_parts(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(&ByteBuffer::get_buffer)},
                                      {}};
  const nb::class_<ByteBuffer> buffer_class(module, "ByteBuffer", nb::type_slots(slots));
  module.def("buffer_of", [](const Tensor& tensor) {
    const bool is_ready = tensor.device().is_cpu() && tensor.is_contiguous() && tensor.is_strided();
    return new ByteBuffer(is_ready ? tensor : contiguous_copy(tensor, {}));
  });
  module.def("tensor_from_buffer", tensor_from_buffer);
  module.def("meta_bytes",
             [](std::int64_t count) { return make_tensor({count}, ScalarType::UInt8, DeviceType::Meta); });
  module.def("contiguous_copy", contiguous_copy);
  module.def("copy_into", [](const Tensor& target, const Tensor& source) {
    copying(source, [&] { copy_into(target, source); });
  });
  module.def("extent", extent);
  module.def("element_size", [](ScalarType dtype) { return element_size(dtype); });
  module.def("view_as", view_as, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("foreign_keys", foreign_keys);
  module.def("rebind", [](nb::handle object, const Tensor& tensor) {
    if (tensor_in(object) == nullptr) throw ArgumentError("rebind takes two tensors");
    reinterpret_cast<TensorObject*>(object.ptr())->tensor = tensor;
  });
}

void bind_safetensors(nb::module_& module) {
  module.def("save_safetensors",
             [](const TensorsByName& tensors, nb::handle path, const SafetensorsMetadata& metadata) {
               const AccessScope brief(Access::Brief);
               with_path(path, [&](const std::string& name) { save_safetensors(tensors, name, metadata); });
             });
  module.def(
      "load_safetensors",
      [](nb::handle path, Device device, const std::optional<std::vector<std::string>>& names) {
        return with_path(path,
                         [&](const std::string& name) { return load_safetensors(name, device, names); });
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "load_safetensors_metadata", [](nb::handle path) { return with_path(path, load_safetensors_metadata); },
      nb::arg("path"), "The text that a safetensors file has beside its tensors.");
}

}  // namespace

void bind_stored(nb::module_& module) {
  bind_tensor_parts(module);
  bind_safetensors(module);
  module.def("generator_at", [](std::uint64_t seed, std::uint64_t position) {
    Generator generator(seed);
    generator.advance(position);
    return generator;
  });
  module.def("graph_to_bytes", [](const Graph& graph) {
    const std::string bytes = [&] {
      const WithoutGil unlocked;
      return graph.to_bytes();
    }();
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("graph_from_bytes", [](const nb::bytes& data) {
    const std::string_view bytes(data.c_str(), data.size());
    const WithoutGil unlocked;
    return Graph::from_bytes(bytes);
  });
}

}  // namespace opyard::python
