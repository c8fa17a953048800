#include "core/plugin/open_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <opyard/detail/fail.h>

namespace opyard::detail {
namespace {

template <class Byte, class Transfer>
bool transfer_all(int descriptor, Byte* data, std::size_t size, std::uint64_t offset, Transfer transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(descriptor, data + done, size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

}  // namespace

// O_NONBLOCK: opening a named pipe must not wait for a writer.
OpenFile::OpenFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw_file_error();
}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

struct stat OpenFile::status() const {
  struct stat result{};
  if (fstat(descriptor_, &result) != 0) throw_file_error();
  return result;
}

bool OpenFile::read(void* data, std::size_t size, std::uint64_t offset) const noexcept {
  return transfer_all(descriptor_, static_cast<char*>(data), size, offset, &pread);
}

bool OpenFile::write(const void* data, std::size_t size, std::uint64_t offset) const noexcept {
  // Writing past the limit ends the process with SIGXFSZ, even for a file in memory.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) return false;
  return transfer_all(descriptor_, static_cast<const char*>(data), size, offset, &pwrite);
}

std::optional<std::string> OpenFile::contents() const {
  struct stat file{};
  if (fstat(descriptor_, &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  // To its end, and not by its size: it may be changing, or be one of /proc.
  std::string bytes(file.st_size + 1, '\0');
  for (std::size_t done = 0;;) {
    if (done == bytes.size()) bytes.resize((2 * done) + 4096);
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) done += count;
    if (count != 0) continue;
    bytes.resize(done);
    return bytes;
  }
}

std::optional<std::string> contents_of(const std::string& path) {
  return OpenFile(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).contents();
}

void write_new_file(const std::string& path, std::string_view contents) {
  const OpenFile file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.descriptor() >= 0) errno = EFBIG;  // For the refusal that no system call makes.
  if (file.descriptor() < 0 || !file.write(contents.data(), contents.size(), 0))
    fail<Error>("cannot write {}: {}", path, std::generic_category().message(errno));
}

std::string stamp_of_file(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return "";
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

void throw_file_error() {
  const int error = errno;
  throw Error(error == ENOENT ? "there is no such file" : std::generic_category().message(error));
}

}  // namespace opyard::detail
