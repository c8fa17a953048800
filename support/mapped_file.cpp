#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>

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

void MappedFile::check_unchanged() const {
  struct stat now{};
  if (::fstat(file_.get(), &now) == 0 && now.st_size == status_.st_size &&
      now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec)
    return;
  detail::fail<Error>(
      "{} has been overwritten since it was loaded, and the weights were in it. Load it again.", name_);
}

}  // namespace opyard
