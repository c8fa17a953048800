#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

inline std::int64_t number_in_environment(const char* variable, std::int64_t otherwise) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return text != nullptr ? std::stoll(text) : otherwise;
}

inline std::uint64_t test_seed() { return number_in_environment("OPYARD_TEST_SEED", 0); }
