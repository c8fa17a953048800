#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include <opyard/detail/fail.h>

namespace opyard {

MappedFile::MappedFile(const Descriptor& file, std::string name)
    : name_(std::move(name)), file_(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) {
  check_system_call(file_.is_open() && ::fstat(file_.get(), &status_) == 0);
  // Writable, so that a kernel which breaks its schema is reported and does not crash.
  start_ = ::mmap(nullptr, size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file_.get(), 0);
  check_system_call(start_ != MAP_FAILED);
}

MappedFile::~MappedFile() { ::munmap(start_, size()); }

void MappedFile::release_pages(const void* start, std::size_t bytes) const noexcept {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(start_);
  if (offset > size() || bytes > size() - offset) return;
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t first = (offset + page - 1) / page * page;
  const std::size_t end = (offset + bytes) / page * page;
  if (first < end) ::madvise(static_cast<char*>(start_) + first, end - first, MADV_DONTNEED);
}

void MappedFile::check_unchanged() const {
  struct stat now{};
  if (::fstat(file_.get(), &now) == 0 && now.st_size == status_.st_size &&
      now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec)
    return;
  detail::fail<Error>(
      "{} has been overwritten since it was loaded, and the weights were in it. Load it again.", name_);
}

}  // namespace opyard
