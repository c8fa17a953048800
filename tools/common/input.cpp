#include "tools/common/input.h"

#include "tools/common/output.h"

namespace opyard::tools {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

void for_each_line(const std::string& path, const std::function<void(std::string_view, std::size_t)>& visit) {
  InputFile file(path);
  std::string line;
  std::size_t number = 0;
  const auto end_line = [&] {
    std::string_view text = line;
    ++number;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (text.ends_with('\r')) text.remove_suffix(1);
    if (text.find_first_not_of(" \t\r") != std::string_view::npos) visit(text, number);
    line.clear();
  };

  for (std::string_view block = file.read_some(); !block.empty(); block = file.read_some()) {
    while (true) {
      const std::string_view part = block.substr(0, block.find('\n'));
      file.check_size(line.size() + part.size(), "a line");
      line += part;
      if (part.size() == block.size()) break;
      end_line();
      block.remove_prefix(part.size() + 1);
    }
    flush_output();
  }
  end_line();
}

}  // namespace opyard::tools
