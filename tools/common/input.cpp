#include "tools/common/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/base/fail.h"
#include "tools/common/output.h"

namespace opyard::tools {
namespace {

constexpr std::size_t block_size = std::size_t{64} * 1024;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

class InputFile {
 public:
  explicit InputFile(const std::string& path)
      : name_(input_name(path)),
        descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_to_read();
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(descriptor_); }

  /// 0 where it is not known beforehand, as for a pipe.
  std::size_t size() const {
    struct stat status{};
    return ::fstat(descriptor_, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  }

  /// What has arrived, waiting if nothing has. Empty at the end. Valid until the next call.
  std::string_view read_some() {
    while (true) {
      const ssize_t count = ::read(descriptor_, block_.data(), block_.size());
      if (count >= 0) {
        const std::string_view block(block_.data(), static_cast<std::size_t>(count));
        if (std::exchange(at_start_, false)) check_is_text(block);
        return block;
      }
      if (errno != EINTR) fail_to_read();
    }
  }

  void check_size(std::size_t bytes, std::string_view what) const {
    if (bytes > max_input_bytes) {
      detail::fail<Error>("{}: {} is over the limit of {} MiB", name_, what, max_input_bytes >> 20U);
    }
  }

 private:
  /// Read line by line, these would give an error for each line, and none would name the cause.
  void check_is_text(std::string_view start) const {
    if (start.starts_with("\x1F\x8B"))
      detail::fail<Error>("{}: it is compressed. Pipe it through zcat, and give - as its name", name_);
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
      detail::fail<Error>("{}: it is in UTF-16. Save it as UTF-8", name_);
  }

  [[noreturn]] void fail_to_read() const {
    detail::fail<Error>("cannot read {}: {}", name_, std::generic_category().message(errno));
  }

  std::string name_;
  int descriptor_;
  bool at_start_ = true;
  std::array<char, block_size> block_{};
};

}  // namespace

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : terminal_safe(path);
}

std::string read_file(const std::string& path) {
  InputFile file(path);
  const std::size_t size = file.size();
  file.check_size(size, "the file");
  std::string text;
  text.reserve(size);
  for (std::string_view block = file.read_some(); !block.empty(); block = file.read_some()) {
    file.check_size(text.size() + block.size(), "the file");
    text += block;
  }
  return text;
}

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
