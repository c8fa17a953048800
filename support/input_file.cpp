#include "support/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

namespace opyard {

using detail::fail;

InputFile::InputFile(const std::string& path)
    : path_(path),
      name_(input_name(path)),
      descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_.is_open()) fail_to_read();
}

std::size_t InputFile::size() const {
  struct stat status{};
  return ::fstat(descriptor_.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
}

std::string_view InputFile::read_some() {
  while (true) {
    const ssize_t count = ::read(descriptor_.get(), block_.data(), block_.size());
    if (count >= 0) {
      const std::string_view block(block_.data(), static_cast<std::size_t>(count));
      if (std::exchange(at_start_, false)) check_is_text(block);
      return block;
    }
    if (errno != EINTR) fail_to_read();
  }
}

std::string InputFile::read_all() {
  const std::size_t expected = size();
  check_size(expected, "the file");
  std::string text;
  text.reserve(expected);
  for (std::string_view block = read_some(); !block.empty(); block = read_some()) {
    check_size(text.size() + block.size(), "the file");
    text += block;
  }
  return text;
}

void InputFile::read_at(std::size_t position, void* target, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::pread(descriptor_.get(), static_cast<char*>(target) + done, bytes - done,
                                  static_cast<off_t>(position + done));
    if (count == 0) fail<Error>("cannot read {}: it is cut short", name_);
    if (count < 0 && errno != EINTR) fail_to_read();
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void InputFile::check_size(std::size_t bytes, std::string_view what) const {
  if (bytes > max_input_bytes)
    fail<Error>("{}: {} is over the limit of {} MiB", name_, what, max_input_bytes >> 20U);
}

bool InputFile::was_replaced() const {
  return path_ != "-" && size() > 0 && !descriptor_.is_at(path_.c_str());
}

/// Read line by line, these would give an error for each line, and none would name the cause.
void InputFile::check_is_text(std::string_view start) const {
  if (start.starts_with("\x1F\x8B"))
    fail<Error>("{}: it is compressed. Pipe it through zcat, and give - as its name", name_);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    fail<Error>("{}: it is in UTF-16. Save it as UTF-8", name_);
}

void InputFile::fail_to_read() const {
  fail<Error>("cannot read {}: {}", name_, std::generic_category().message(errno));
}

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : detail::terminal_safe(path);
}

std::string read_file(const std::string& path) { return InputFile(path).read_all(); }

}  // namespace opyard
