#define CATCH_CONFIG_MAIN  // Read by v2 only; v3's main comes from its library.
#include "harness/catch.h"

void check_mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    INFO("expected \"" << part << "\" in:\n" << text);
    CHECK(text.find(part) != std::string::npos);
  }
}
