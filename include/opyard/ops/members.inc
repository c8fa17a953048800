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
