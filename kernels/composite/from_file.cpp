// A tensor from the bytes of a file.

#include <fcntl.h>
#include <sys/mman.h>

#include <string>

#include <aten/kernels/factories.h>
#include <opyard/aten/ops/_to_copy.h>
#include <opyard/detail/terminal_safe.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/factories.h"
#include "support/descriptor.h"

namespace opyard::kernels::composite {
namespace {

/// An open, regular file. Every fault is an ArgumentError that names it.
class RegularFile {
 public:
  /// Without O_NONBLOCK, opening a pipe would wait for its other end.
  RegularFile(const std::string& path, int flags)
      : path_(path), file_(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600)) {
    struct stat status{};
    if (!file_.is_open() || ::fstat(file_.get(), &status) != 0) refuse("opened", errno);
    OPYARD_CHECK(S_ISREG(status.st_mode), "'filename' is '{}', which is not a regular file", name());
    bytes_ = status.st_size;
  }

  /// A copy, since a mapping would end the process once the file shrank.
  Tensor read(const TensorSpec& spec) const {
    const std::int64_t wanted = bytes_of(spec);
    if (bytes_ < wanted) refuse_size(spec, bytes_);
    Tensor result = make_tensor(spec.sizes, spec.dtype);
    for (std::int64_t done = 0; done < wanted;) {
      const ssize_t count = ::pread(file_.get(), static_cast<char*>(result.raw_data()) + done,
                                    static_cast<std::size_t>(wanted - done), done);
      if (count == 0) refuse_size(spec, done);
      if (count < 0 && errno != EINTR) refuse("read", errno);
      if (count > 0) done += count;
    }
    return result;
  }

  Tensor map(const TensorSpec& spec) const {
    const auto length = static_cast<std::size_t>(bytes_of(spec));
    if (length == 0) return spec.allocate();
    void* const data = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (data == MAP_FAILED) refuse("mapped", errno);
    Tensor result = from_blob(data, spec.sizes, {.dtype = spec.dtype},
                              [length](void* start) { ::munmap(start, length); });
    if (bytes_ < bytes_of(spec)) lengthen(bytes_of(spec));
    return result;
  }

 private:
  static std::int64_t bytes_of(const TensorSpec& spec) {
    return spec.sizes[0] * static_cast<std::int64_t>(element_size(spec.dtype));
  }

  /// It reserves the blocks, since a write through a mapping can report a full disk only by a signal.
  void lengthen(std::int64_t bytes) const {
    int fault = EINTR;
    while (fault == EINTR) fault = ::posix_fallocate(file_.get(), bytes_, bytes - bytes_);
    if (fault == 0) return;
    // A failure may leave some of them.
    refuse("lengthened", ::ftruncate(file_.get(), bytes_) == 0 ? fault : errno);
  }

  std::string name() const { return detail::terminal_safe(path_); }

  [[noreturn]] void refuse(std::string_view action, int fault) const {
    OPYARD_FAIL("'filename' is '{}', which cannot be {}: {}", name(), action,
                std::generic_category().message(fault));
  }

  [[noreturn]] void refuse_size(const TensorSpec& spec, std::int64_t available) const {
    OPYARD_FAIL("'size' is {}, which in {} takes {} bytes, but '{}' has only {}", spec.sizes[0], spec.dtype,
                bytes_of(spec), name(), available);
  }

  std::string path_;
  Descriptor file_;
  std::int64_t bytes_ = 0;
};

}  // namespace

Tensor from_file(std::string_view filename, std::optional<bool> shared, std::optional<std::int64_t> size,
                 std::optional<ScalarType> dtype, std::optional<Layout> layout, std::optional<Device> device,
                 std::optional<bool> pin_memory) {
  const TensorSpec spec = Factory{dtype, layout, device, pin_memory}.spec({size.value_or(0)});
  OPYARD_CHECK(filename.find('\0') == std::string_view::npos, "'filename' must not hold a zero byte");
  if (spec.device.type() == DeviceType::Meta) return spec.allocate();
  const std::string path(filename);
  if (shared.value_or(false)) {
    OPYARD_CHECK(spec.device.is_cpu(), "'device' is {}, but only a CPU tensor can be 'shared' with a file",
                 spec.device);
    return RegularFile(path, O_RDWR | O_CREAT).map(spec);
  }
  const Tensor elements = RegularFile(path, O_RDONLY).read(spec);
  return spec.device.is_cpu() ? elements : opyard::_to_copy(elements, {.device = spec.device});
}

}  // namespace opyard::kernels::composite
