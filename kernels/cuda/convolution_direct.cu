// For integers, and for the shapes that cuDNN does not take.

#include <opyard/kernel/loop_plan.h>

#include "kernels/cuda/convolution.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

/// The pixels of `x`, the taps of `w` and the places of `y` are each numbered in row-major order.
template <class T>
struct Direct {
  using M = ScalarMath<T>;

  Convolution sizes;
  Role result;
  T* x;
  T* w;
  T* y;

  __device__ void operator()(int64_t index) const {
    switch (result) {
      case Role::X: x[index] = of_x(index); break;
      case Role::W: w[index] = of_w(index); break;
      default: y[index] = of_y(index);
    }
  }

 private:
  __device__ int64_t pixels() const { return sizes.volume(&ConvolutionAxis::input); }
  __device__ int64_t taps() const { return sizes.volume(&ConvolutionAxis::kernel); }
  __device__ int64_t places() const { return sizes.volume(&ConvolutionAxis::output); }

  __device__ T x_at(int64_t sample, int64_t group, int64_t input, int64_t pixel) const {
    return x[((sample * sizes.groups + group) * sizes.inputs + input) * pixels() + pixel];
  }
  __device__ T w_at(int64_t group, int64_t output, int64_t input, int64_t tap) const {
    return w[((group * sizes.outputs + output) * sizes.inputs + input) * taps() + tap];
  }
  __device__ T y_at(int64_t sample, int64_t group, int64_t output, int64_t place) const {
    return y[((sample * sizes.groups + group) * sizes.outputs + output) * places() + place];
  }

  /// The pixel of `x` under a tap of the window at a place of `y`, or -1 in the padding.
  __device__ int64_t pixel_under(int64_t place, int64_t tap) const {
    int64_t pixel = 0;
    int64_t step = 1;
    for (int i = 2; i >= 0; step *= sizes.axes[i--].input) {
      const ConvolutionAxis& axis = sizes.axes[i];
      const int64_t at = take_digit(place, axis.output) * axis.stride - axis.padding +
                         take_digit(tap, axis.kernel) * axis.dilation;
      if (at < 0 || at >= axis.input) return -1;
      pixel += at * step;
    }
    return pixel;
  }

  /// The place of `y` whose window has this tap over this pixel, or -1.
  __device__ int64_t place_over(int64_t pixel, int64_t tap) const {
    int64_t place = 0;
    int64_t step = 1;
    for (int i = 2; i >= 0; step *= sizes.axes[i--].output) {
      const ConvolutionAxis& axis = sizes.axes[i];
      const int64_t start =
          take_digit(pixel, axis.input) + axis.padding - take_digit(tap, axis.kernel) * axis.dilation;
      if (start < 0 || start % axis.stride != 0 || start / axis.stride >= axis.output) return -1;
      place += start / axis.stride * step;
    }
    return place;
  }

  __device__ T of_y(int64_t sample) const {
    const int64_t place = take_digit(sample, places());
    const int64_t output = take_digit(sample, sizes.outputs);
    const int64_t group = take_digit(sample, sizes.groups);
    T total = 0;
    for (int64_t tap = 0; tap < taps(); ++tap) {
      const int64_t pixel = pixel_under(place, tap);
      for (int64_t input = 0; pixel >= 0 && input < sizes.inputs; ++input) {
        total = M::add(total, M::mul(x_at(sample, group, input, pixel), w_at(group, output, input, tap)));
      }
    }
    return total;
  }

  __device__ T of_x(int64_t sample) const {
    const int64_t pixel = take_digit(sample, pixels());
    const int64_t input = take_digit(sample, sizes.inputs);
    const int64_t group = take_digit(sample, sizes.groups);
    T total = 0;
    for (int64_t tap = 0; tap < taps(); ++tap) {
      const int64_t place = place_over(pixel, tap);
      for (int64_t output = 0; place >= 0 && output < sizes.outputs; ++output) {
        total = M::add(total, M::mul(y_at(sample, group, output, place), w_at(group, output, input, tap)));
      }
    }
    return total;
  }

  __device__ T of_w(int64_t group) const {
    const int64_t tap = take_digit(group, taps());
    const int64_t input = take_digit(group, sizes.inputs);
    const int64_t output = take_digit(group, sizes.outputs);
    T total = 0;
    for (int64_t place = 0; place < places(); ++place) {
      const int64_t pixel = pixel_under(place, tap);
      for (int64_t sample = 0; pixel >= 0 && sample < sizes.batch; ++sample) {
        total = M::add(total, M::mul(x_at(sample, group, input, pixel), y_at(sample, group, output, place)));
      }
    }
    return total;
  }
};

}  // namespace

void convolve_directly(const ConvolutionProblem& problem, const ConvolutionData& data) {
  const std::int64_t count = problem.numel(problem.result);
  visit_staging_dtype(problem.dtype, [&]<class T>() {
    launch_each(count, Direct<T>{problem.sizes, problem.result, static_cast<T*>(data[0]),
                                 static_cast<T*>(data[1]), static_cast<T*>(data[2])});
  });
}

}  // namespace opyard::kernels::cuda
