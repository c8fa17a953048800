#include "core/plugin/open_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <opyard/base/error.h>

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

void throw_file_error() {
  const int error = errno;
  throw Error(error == ENOENT ? "there is no such file" : std::generic_category().message(error));
}

}  // namespace opyard::detail
