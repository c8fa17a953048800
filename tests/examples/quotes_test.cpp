// A line `<!-- examples/PATH -->` before a code block says that the block quotes that file. Indentation may
// differ, and a line `// ...` or `/* ... */` stands for lines that are left out.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <vector>

#include "harness/catch.h"

namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines unindented_lines(std::istream&& text) {
  Lines lines;
  for (std::string line; std::getline(text, line);)
    lines.push_back(line.erase(0, line.find_first_not_of(' ')));
  return lines;
}

bool is_fence(const std::string& line) { return line.starts_with("```"); }
bool is_gap(const std::string& line) { return line == "// ..." || line == "/* ... */"; }
bool is_marker(const std::string& line) {
  return line.starts_with("<!-- examples/") && line.ends_with(" -->");
}

bool stands_in(const Lines& source, const Lines& quote) {
  auto rest = source.begin();
  for (auto piece = quote.begin(); piece != quote.end();) {
    const auto gap = std::find_if(piece, quote.end(), is_gap);
    rest = std::search(rest, source.end(), piece, gap);
    if (source.end() - rest < gap - piece) return false;
    rest += gap - piece;
    piece = gap == quote.end() ? gap : gap + 1;
  }
  return !quote.empty();
}

/// The numbers of the marker lines whose quotes are wrong.
std::vector<std::ptrdiff_t> stale_quotes(const Lines& page) {
  std::vector<std::ptrdiff_t> stale;
  for (auto marker = page.begin(); marker != page.end(); ++marker) {
    if (!is_marker(*marker)) continue;
    const Lines source =
        unindented_lines(std::ifstream(fs::path(SOURCE_ROOT) / marker->substr(5, marker->size() - 9)));
    const auto fence = std::find_if_not(marker + 1, page.end(), std::mem_fn(&std::string::empty));
    if (fence == page.end() || !is_fence(*fence) ||
        !stands_in(source, {fence + 1, std::find_if(fence + 1, page.end(), is_fence)})) {
      stale.push_back(marker - page.begin() + 1);
    }
  }
  return stale;
}

}  // namespace

TEST_CASE("what the docs quote from examples/ still stands there") {
  std::vector<fs::path> pages = {SOURCE_ROOT "/README.md"};
  for (const auto& entry : fs::recursive_directory_iterator(SOURCE_ROOT "/docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  std::ptrdiff_t quotes = 0;
  for (const fs::path& path : pages) {
    INFO("the lines of " << path << " whose quotes differ from their files");
    const Lines page = unindented_lines(std::ifstream(path));
    CHECK(stale_quotes(page) == std::vector<std::ptrdiff_t>{});
    quotes += std::ranges::count_if(page, is_marker);
  }
  CHECK(quotes > 0);
}

TEST_CASE("a quote that has gone stale is found") {
  const auto is_stale = [](const std::string& file, const std::string& block) {
    return !stale_quotes(unindented_lines(std::istringstream("<!-- examples/" + file + " -->\n" + block)))
                .empty();
  };
  const std::string file = "custom_operator/axpy.cpp";
  CHECK_FALSE(is_stale(file, "```cpp\nnamespace {\n// ...\n}  // namespace\n```"));
  CHECK(is_stale(file, "```cpp\nnamespace {\n}  // namespace\n```"));
  CHECK(is_stale(file, "```cpp\n}  // namespace\n// ...\nnamespace {\n```"));
  CHECK(is_stale(file, "```cpp\n```"));
  CHECK(is_stale(file, "namespace {"));
  CHECK(is_stale("gone.cpp", "```cpp\nnamespace {\n```"));
}
