// The members of Tensor that stand for no single operator. The generated list of methods includes this file.

/// The only element, from any device. Throws ArgumentError if there are more or none, or if `T` is an integer
/// type that cannot hold it.
template <class T>
T item() const {
  return detail::checked_cast<T>(item());
}

/// This tensor if it is on `device`, and otherwise a copy there.
Tensor to(Device device) const;
Tensor cpu() const;

/// A view, with an index or a Slice for each leading dimension: `x[0]`, `x[{Slice{}, -1}]`. Write through it
/// with `copy_`, `fill_` or `+=`. It is const so that `x[0] = y`, which would only rebind a handle, does not
/// compile.
// NOLINTBEGIN(readability-const-return-type)
const Tensor operator[](Index index) const { return (*this)[{index}]; }
const Tensor operator[](std::initializer_list<Index> indices) const;
// NOLINTEND(readability-const-return-type)

// Gradients: see <opyard/layers/autograd.h>.

/// Whether the calls that take this tensor are recorded, so that gradients can flow back to it.
bool requires_grad() const;
/// Throws ArgumentError for a dtype that is not floating point, and for turning it off on a tensor that is no
/// leaf. Not safe while another thread uses the tensor.
const Tensor& requires_grad_(bool required = true) const;
/// Whether it is the result of no recorded call.
bool is_leaf() const;
/// The sum of the gradients that `backward` has brought to this leaf, or undefined if there is none. Throws
/// ArgumentError if it is no leaf.
Tensor grad() const;
/// Replaces that sum with a tensor of the same shape, dtype and device, or with an undefined one clears it.
void set_grad(const Tensor& gradient) const;
/// `opyard::backward` of this tensor. Only one of a single element may leave out `gradient`.
void backward(OptionalTensor gradient = {}, BackwardOptions options = {}) const;
