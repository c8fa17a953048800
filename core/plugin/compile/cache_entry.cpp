#include "core/plugin/compile/cache_entry.h"

#include <chrono>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>

#include <opyard/detail/format.h>

#include "core/plugin/compile/cache_folder.h"

// An entry is a list of fields, each followed by its size, and is read from the end.

namespace opyard::detail {
namespace {

void push_field(std::string& bytes, std::string_view field) {
  const std::uint64_t size = field.size();
  bytes.append(field).append(reinterpret_cast<const char*>(&size), sizeof size);
}

/// Empties `bytes` if they are too few.
std::string_view pop_field(std::string_view& bytes) {
  std::uint64_t size = 0;
  if (bytes.size() >= sizeof size) std::memcpy(&size, bytes.end() - sizeof size, sizeof size);
  if (bytes.size() < sizeof size || size > bytes.size() - sizeof size) return bytes = {};
  const std::string_view field = bytes.substr(bytes.size() - sizeof size - size, size);
  bytes.remove_suffix(sizeof size + size);
  return field;
}

std::string digest_of_file(const std::string& path) {
  const std::optional<std::string> contents = contents_of(path);
  return contents ? digest_of(*contents) : "";
}

bool is_later(timespec a, timespec b) {
  return std::pair(a.tv_sec, a.tv_nsec) > std::pair(b.tv_sec, b.tv_nsec);
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

// Files get their times from a clock that lags by up to a tick.
timespec start_of_file_time() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  for (int tries = 0; tries < 50; ++tries) {
    if (timespec lagging{}; clock_gettime(CLOCK_REALTIME_COARSE, &lagging) != 0 || is_later(lagging, now))
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return now;
}

std::optional<CompilerInput> CompilerInput::unchanged_since(const std::string& path, timespec start) {
  CompilerInput input{path, stamp_of_file(path), digest_of_file(path)};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return input.stamp.empty() ? std::optional(input) : std::nullopt;
  if (status.st_ctim.tv_nsec == 0) status.st_ctim.tv_sec += 2;  // Some file systems keep only even seconds.
  return is_later(status.st_ctim, start) ? std::nullopt : std::optional(input);
}

std::optional<CacheEntry> CacheEntry::read(const OpenFile& file, std::string_view recipe) {
  const std::optional<std::string> contents = file.contents();
  if (!contents || !is_own_file(file.status())) return std::nullopt;
  std::string_view rest = *contents;
  if (const std::string_view checksum = pop_field(rest); checksum != digest_of(rest)) return std::nullopt;
  if (pop_field(rest) != recipe) return std::nullopt;
  CacheEntry entry{std::string(recipe), std::string(pop_field(rest)), {}};
  for (std::string_view inputs = pop_field(rest); !inputs.empty();) {
    CompilerInput& input = entry.inputs.emplace_back();
    for (std::string* field : {&input.digest, &input.stamp, &input.path}) *field = pop_field(inputs);
    if (stamp_of_file(input.path) != input.stamp && digest_of_file(input.path) != input.digest)
      return std::nullopt;
  }
  return entry;
}

std::string CacheEntry::bytes(std::string library) const {
  std::string listed;
  for (const CompilerInput& input : inputs) {
    for (const std::string* field : {&input.path, &input.stamp, &input.digest}) push_field(listed, *field);
  }
  push_field(library, listed);
  push_field(library, warnings);
  push_field(library, recipe);
  push_field(library, digest_of(library));
  return library;
}

}  // namespace opyard::detail
