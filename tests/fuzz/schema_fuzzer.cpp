// Any text is either refused with a SchemaError, or prints as text that parses to an equal schema.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <opyard/base/error.h>
#include <opyard/schema/schema.h>

#include "core/schema/limits.h"

namespace {

constexpr std::size_t max_message_bytes = 2000;

void require(bool holds, const char* property, const char* evidence) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n%s\n", property, evidence);
  std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  opyard::Schema schema;
  try {
    schema = opyard::parse_schema({reinterpret_cast<const char*>(data), size});
  } catch (const opyard::SchemaError& error) {
    const std::string_view message = error.what();
    require(error.column() >= 1 && error.column() <= size + 1, "the column is in the text", error.what());
    require(message.ends_with('^') && message.size() < max_message_bytes, "the message is whole and short",
            error.what());
    return 0;
  }

  const std::string printed = schema.to_string();
  if (printed.size() > opyard::detail::max_schema_bytes) return 0;
  const opyard::Schema again = opyard::parse_schema(printed);
  require(again == schema, "the print parses to an equal schema", printed.c_str());
  require(again.to_string() == printed, "printing twice changes nothing", printed.c_str());
  require(opyard::detail::is_operator_name(schema.name), "the name is an operator's", printed.c_str());
  return 0;
}
