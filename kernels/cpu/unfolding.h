#pragma once

// The unfolded matrix of an image has a row for each channel and element of a kernel, and a column for each
// position of that kernel. It holds the element of the image that meets that one there, or 0 in the padding.

#include <cstdint>
#include <span>

#include "kernels/cpu/matrix.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

/// Consecutive samples of one group, each a matrix with a row for each channel.
template <class T>
struct Samples {
  Matrix<T> first;
  std::int64_t count;
  std::int64_t stride;

  Matrix<T> operator[](std::int64_t index) const {
    return {first.data + index * stride, first.rows, first.columns, first.row_stride};
  }
};

/// Adjacent columns of one row of the unfolded matrix, whose elements are evenly spaced in the image.
struct UnfoldedRun {
  std::int64_t target;  ///< Its start, among the rows of one channel.
  std::int64_t source;  ///< Its start, in one channel of the image.
  std::int64_t count;
};

/// Room for a strip of columns of the unfolded matrices of some samples, side by side. It exists for the
/// types of `gemm`.
template <class T>
class Unfolding {
 public:
  /// `sizes` is not transposed. The strip has `count` columns from `first`.
  Unfolding(const Convolution& sizes, std::int64_t first, std::int64_t count, std::int64_t max_samples);

  Matrix<T> matrix(std::int64_t samples) const {
    return {buffer_.data<T>(), rows_, samples * count_, pitch_};
  }
  /// Fills that matrix. The padding is set only once, so nothing else may write to it.
  Matrix<T> unfold(const Samples<T>& images);
  /// The adjoint of `unfold`, which adds that matrix to the images.
  void fold(const Samples<T>& images) const;

 private:
  /// Calls `visit(in_matrix, in_image, count)` for every run.
  template <class Visit>
  void for_each_run(const Samples<T>& images, bool folds, const Visit& visit) const;

  std::int64_t rows_;
  std::int64_t count_;
  std::int64_t pitch_;
  std::int64_t step_;  ///< Between the elements of a run, in the image.
  Workspace run_room_;
  std::span<UnfoldedRun> runs_;
  Workspace gap_room_;
  std::span<std::int64_t> gaps_;  ///< Padding within runs, among the rows of one channel.
  Workspace buffer_;
  bool has_padding_set_ = false;
};

}  // namespace opyard::kernels::cpu
