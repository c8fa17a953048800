// Any bytes are either refused with one line, or give a program that opyard's own format holds whole. Bytes
// that are no zip archive are taken for the program's JSON, a zero byte, and the index of the weights.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <opyard/base/error.h>

#include "graph/input_check.h"
#include "graph/load.h"
#include "graph/schedule.h"
#include "tests/graph/zip_writer.h"

namespace {

namespace tracer = opyard::detail::tracer;

std::string archive_of(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4")) return std::string(bytes);
  const std::size_t end = bytes.find('\0');
  return zip_of({{"archive_format", "pt2"},
                 {"archive_version", "0"},
                 {"models/model.json", std::string(bytes.substr(0, end))},
                 {"data/weights/model_weights_config.json", std::string(bytes.substr(end + 1))},
                 {"data/constants/model_constants_config.json", R"({"config": {}})"},
                 {"data/weights/weight_0", std::string(16, 'w')},
                 {"data/weights/weight_1", std::string(8, 'w')},
                 {"data/weights/weight_2", std::string(8, 'w')}});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tracer::Program program;
  try {
    program = tracer::from_bytes(archive_of({reinterpret_cast<const char*>(data), size}));
    const std::vector<tracer::MemoryUse> uses = tracer::memory_uses(program);
    [[maybe_unused]] const tracer::Schedule schedule(program, uses);
    [[maybe_unused]] const tracer::InputCheck check(program, uses);
  } catch (const opyard::Error& error) {
    if (std::string_view(error.what()).find('\n') != std::string_view::npos) std::abort();
    return 0;
  }
  if (tracer::print(tracer::from_bytes(tracer::to_bytes(program))) != tracer::print(program)) std::abort();
  return 0;
}
