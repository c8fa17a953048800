#include "graph/load.h"

#include <system_error>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "graph/json_graph.h"
#include "graph/pt2/reader.h"
#include "support/zip_archive.h"

namespace opyard::detail::tracer {
namespace {

/// One line, whatever the message quotes from the file.
std::string complaint(const std::string& path, std::string_view message, std::size_t max_bytes = 1000) {
  const std::string_view line = message.substr(0, message.find('\n'));
  return fmt::format("{}: {}{}", input_name(path), terminal_safe(line.substr(0, max_bytes)),
                     line.size() > max_bytes ? "..." : "");
}

template <class Read>
auto naming(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const LookupError& error) {
    throw LookupError(complaint(path, error.what(), 100'000));  // It lists operators.
  } catch (const Error& error) {
    throw Error(complaint(path, error.what()));
  } catch (const std::system_error& error) {
    throw Error(complaint(path, error.code().message()));
  } catch (const std::bad_alloc&) {
    throw Error(complaint(path, "there is not enough memory to load it"));
  }
}

/// Gives the file to `read_pt2` or to `read_json`, by its first bytes.
template <class ReadPt2, class ReadJson>
auto read_either(InputFile& file, const std::string& path, const ReadPt2& read_pt2,
                 const ReadJson& read_json) {
  std::string text(std::min<std::size_t>(file.size(), 64), '\0');
  if (!text.empty()) file.read_at(0, text.data(), text.size());
  if (ZipArchive::starts(text)) {
    return naming(path, [&] {
      const auto mapped = std::make_shared<const MappedFile>(file.descriptor(), input_name(path));
      return read_pt2(pt2::Source{mapped->bytes(), mapped});
    });
  }
  if (path.ends_with(".pt2") && !text.empty() &&
      text.find('{') != text.find_first_not_of(" \t\r\n\xEF\xBB\xBF")) {
    throw Error(complaint(path, text.starts_with("version https://git-lfs")
                                    ? "it is a Git LFS pointer. Fetch the file with `git lfs pull`."
                                    : "it is no zip archive, so torch.export.save did not write it"));
  }
  text = file.read_all();
  return naming(path, [&] {
    return ZipArchive::starts(text) ? read_pt2(pt2::Source{text}) : read_json(JsonNode::parse(text));
  });
}

}  // namespace

Program from_bytes(std::string_view bytes) {
  return naming("the bytes of a graph", [&] {
    if (ZipArchive::starts(bytes)) return pt2::read({bytes});
    const std::size_t end = bytes.find('\0');
    if (end == std::string_view::npos) fail<Error>("they are cut short, or are no graph");
    return read_json_graph(JsonNode::parse(bytes.substr(0, end)),
                           SafetensorsFile::InMemory{bytes.substr(end + 1)});
  });
}

Program load(const std::string& path) {
  while (true) {
    // While it is open, the save that replaces it leaves its constants. The one after that does not.
    InputFile file(path);
    try {
      return read_either(file, path, pt2::read,
                         [&](const JsonNode& root) { return read_json_graph(root, path); });
    } catch (const LookupError&) {
      throw;
    } catch (const Error&) {
      if (!file.was_replaced()) throw;
    }
  }
}

std::set<std::string> operators_in(const std::string& path) {
  InputFile file(path);
  return read_either(file, path, pt2::operators_in, operators_in_json);
}

}  // namespace opyard::detail::tracer
