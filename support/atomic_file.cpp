#include "support/atomic_file.h"

#include <fcntl.h>

#include <cstdio>
#include <map>
#include <vector>

#include <opyard/detail/fail.h>

#include "support/destination.h"
#include "support/draft.h"

namespace opyard {
namespace {

using detail::fail;

void write_stream(const Destination& stream, std::span<const std::string_view> parts) {
  if (stream.standard_stream >= 0) {
    // Opened anew, a file that it is redirected to would be written from its start.
    std::fflush(stream.standard_stream == STDOUT_FILENO ? stdout : stderr);
    write_parts(stream.standard_stream, parts);
    return;
  }
  const Descriptor file(::open(stream.path.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC));
  check_system_call(file.is_open());
  write_parts(file.get(), parts);
}

}  // namespace

void write_atomically(const std::string& path, std::string_view content) {
  write_atomically(path, std::span(&content, 1));
}

void write_atomically(const std::string& path, std::span<const std::string_view> parts) {
  try {
    const Destination to(path);
    if (to.is_stream) {
      write_stream(to, parts);
      return;
    }
    remove_abandoned_drafts(to.path.parent_path());
    Draft(to.path, parts, Permissions::of(to.path)).commit();
  } catch (const std::system_error& error) {
    fail<Error>("cannot write {}: {}", path, error.code().message());
  }
}

void write_atomically(std::span<const FileContent> files) {
  std::vector<Destination> destinations;
  std::map<std::filesystem::path, Draft> drafts;
  std::size_t i = 0;
  try {
    for (i = 0; i < files.size(); ++i) {
      const Destination& to = destinations.emplace_back(files[i].path);
      if (to.is_stream) continue;
      if (drafts.contains(to.path)) fail<Error>("cannot write {}: that file is named twice", files[i].path);
      remove_abandoned_drafts(to.path.parent_path());
      drafts.try_emplace(to.path, to.path, std::span(&files[i].content, 1), Permissions::of(to.path));
    }
    for (i = 0; i < files.size(); ++i) {
      const Destination& to = destinations[i];
      to.is_stream ? write_stream(to, {&files[i].content, 1}) : drafts.at(to.path).link();
    }
    for (i = 0; i < files.size(); ++i) {
      if (!destinations[i].is_stream) drafts.at(destinations[i].path).commit();
    }
  } catch (const std::system_error& error) {
    fail<Error>("cannot write {}: {}", files[i].path, error.code().message());
  }
}

}  // namespace opyard
