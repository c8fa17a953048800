#pragma once

// Catch2 v2 and v3 behind one include, and the one assertion that most of these tests need.

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <initializer_list>
#include <string>
#include <string_view>

/// The message of the `E` that `action` throws. The test fails if it throws none.
template <class E, class Action>
std::string message_of(Action&& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  FAIL("nothing was thrown");
  return {};
}

/// Checks that `text` holds each of `parts`.
void check_mentions(const std::string& text, std::initializer_list<std::string_view> parts);

/// Checks that `expression` throws an `E` whose message holds each of the remaining arguments.
#define CHECK_ERROR(E, expression, ...)                                        \
  do {                                                                         \
    INFO("at line " << __LINE__ << ": " #expression);                          \
    check_mentions(message_of<E>([&] { (void)(expression); }), {__VA_ARGS__}); \
  } while (false)
