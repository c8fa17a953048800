#pragma once

// The model of tests/python/make_pt2_sample.py.

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "layers/tracer/graphs.h"

enum Output : std::uint8_t { Y, Total, Sums, Branch, Loop, Positive, Narrow, Count };

inline std::string sample_path(const std::string& name = "torch_2.16.pt2") { return SAMPLES "/" + name; }

inline std::string bytes_of(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// `x` counts from `first`, and the other input from 0.
inline std::vector<opyard::Tensor> sample_inputs(std::int64_t rows, double first = 0) {
  return {counting({rows, 2}) + first, counting({2 * rows})};
}
