// Calls that are made from an example. Sizes that are equal in it stay equal, and so do small ratios.

#include <algorithm>

#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

#include "inspect/workbench/source.h"

namespace opyard::workbench {
namespace {

/// The elements repeat, or are cut, along each dimension.
Tensor tiled(const Tensor& example, const Shape& shape, ScalarType dtype) {
  const Numbers given = numbers_in(dense_copy(example));
  Shape positions{0};
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const std::int64_t size = example.sizes()[dim];
    Shape finer;
    finer.reserve(positions.size() * shape[dim]);
    for (const std::int64_t position : positions) {
      for (std::int64_t i = 0; i < shape[dim]; ++i) finer.push_back(position * size + i % size);
    }
    positions = std::move(finer);
  }
  const std::int64_t parts = is_complex(dtype) ? 2 : 1;
  Numbers numbers;
  numbers.reserve(positions.size() * parts);
  for (const std::int64_t position : positions) {
    for (std::int64_t part = 0; part < parts; ++part) numbers.push_back(given[position * parts + part]);
  }
  return tensor_with(numbers, shape, dtype);
}

class Example final : public Source {
 public:
  Example(Args args, bool may_resize) : args_(std::move(args)), tensors_(tensors_in(args_)) {
    const auto floating = std::ranges::find_if(tensors_, is_floating_point, &Tensor::dtype);
    if (!tensors_.empty()) dtype_ = (floating != tensors_.end() ? *floating : tensors_[0]).dtype();
    for (const Tensor& tensor : tensors_) {
      for (const std::int64_t size : tensor.sizes()) {
        if (may_resize && size > 1 && unit_of(size) == size && std::ranges::count(sizes_, size) == 0)
          sizes_.push_back(size);
      }
    }
  }

  DtypeSet dtypes() const override { return is_floating_point(dtype_) ? dtypes::floating | dtype_ : dtype_; }

  std::optional<Draft> draw(const Spec& spec) const override {
    // A plain call with no sizes is the example itself.
    if (spec.plain && spec.sizes.empty() && spec.values == Values::AsDrawn && spec.dtype != dtype_) return {};
    Draft draft{.sizes = sizes_};
    samples::Draw draw(spec.number, false);
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      const bool is_given = i < spec.sizes.size() && spec.sizes[i] >= 0;
      const std::int64_t small = std::min(sizes_[i], draw.one_of<std::int64_t>({2, 3, 4, 5, 8, 9}));
      draft.sizes[i] = is_given ? spec.sizes[i] : spec.plain ? sizes_[i] : small;
    }
    Tensors tensors;
    for (const Tensor& example : tensors_) {
      Shape shape = shape_of(example);
      double count = 1;
      for (std::int64_t& size : shape) count *= static_cast<double>(size = resized(size, draft.sizes));
      if (count > std::max(0x1p22, static_cast<double>(example.numel()))) return std::nullopt;
      const ScalarType dtype = example.dtype() == dtype_ ? spec.dtype : example.dtype();
      const bool is_same = dtype == example.dtype() && shape == shape_of(example);
      tensors.push_back(is_same ? example : tiled(example, shape, dtype));
      // Integers beside floats are most likely indices.
      draft.leeways.push_back({tensors.back(), samples::Strides::Any, is_inexact(dtype)});
    }
    draft.args = with_tensors(args_, tensors);
    for (Value& argument : draft.args) resize_list(argument, draft.sizes);
    return draft;
  }

 private:
  /// Such as a normalized_shape. Small numbers are more likely to be dimensions or strides.
  void resize_list(Value& argument, const Shape& sizes) const {
    if (argument.tag() != Tag::IntList) return;
    auto numbers = argument.to<Shape>();
    for (std::int64_t& number : numbers) number = number > 4 ? resized(number, sizes) : number;
    argument = numbers;
  }

  /// The size, or a half, third or quarter of it that another tensor has in its place, as a gated unit's
  /// result does.
  std::int64_t unit_of(std::int64_t size) const {
    for (const Tensor& tensor : tensors_) {
      for (const Tensor& other : tensors_) {
        for (std::int64_t dim = -std::min(tensor.dim(), other.dim()); dim < 0; ++dim) {
          const std::int64_t unit = other.size(dim);
          if (tensor.size(dim) == size && unit > 1 && unit < size && size % unit == 0 && size <= 4 * unit)
            return unit_of(unit);
        }
      }
    }
    return size;
  }

  std::int64_t resized(std::int64_t size, const Shape& sizes) const {
    const auto found = std::ranges::find(sizes_, unit_of(size));
    return found == sizes_.end() ? size : sizes[found - sizes_.begin()] * (size / *found);
  }

  Args args_;
  Tensors tensors_;
  ScalarType dtype_ = ScalarType::Float32;
  Shape sizes_;
};

}  // namespace

std::shared_ptr<const Source> example_source(Args args, bool may_resize) {
  return std::make_shared<Example>(std::move(args), may_resize);
}

}  // namespace opyard::workbench
