#pragma once

#include <opyard/library.h>

namespace sample::kernels {

inline opyard::Tensor copied(const opyard::Tensor& self) { return opyard::copy_to(self, self.device()); }

inline std::int64_t span(std::int64_t start, std::int64_t end, std::int64_t step) {
  return (end - start) / step;
}
inline std::int64_t span_to(std::int64_t end, bool closed) { return closed ? end + 1 : end; }

inline auto defaults(std::string_view text, double real, opyard::Scalar low, opyard::IntList pair,
                     std::optional<opyard::IntList> none, opyard::ScalarType dtype) {
  return std::tuple(std::string(text), real, low, std::vector(pair.begin(), pair.end()), none.has_value(),
                    dtype);
}

}  // namespace sample::kernels
