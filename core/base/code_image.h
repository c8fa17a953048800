#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

struct link_map;  // NOLINT(readability-identifier-naming): glibc's.

namespace opyard::detail {

/// What can keep a plugin's code mapped.
enum class Holder : std::uint8_t { Loader, Kernel, Object };

class CodeImage;

/// The objects of one plugin that some of the threads have made. Each count has a cache line to itself, and
/// takes one hold on the image for all of its objects. With none left it keeps that hold idle, for the next,
/// as long as the image has a holder of another kind.
class alignas(64) ObjectHolds {
 public:
  const CodeImage& image() const noexcept { return *image_; }
  /// As `CodeImage::release`.
  void release() noexcept;

 private:
  friend class CodeImage;
  static constexpr std::size_t idle = 1;

  /// Fails if the image is closed.
  bool try_hold() noexcept;
  void release_if_idle() noexcept;

  CodeImage* image_ = nullptr;
  std::atomic<std::size_t> count_{0};  // 0 with no hold on the image, else `idle` plus the objects.
};

/// A plugin's mapping in memory, which lasts until its last holder lets go. Whatever points into a
/// plugin's code finds the image by that address, so nobody has to say where their code came from.
class CodeImage {
 public:
  struct Range {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;

    bool contains(const void* address) const noexcept {
      const auto value = reinterpret_cast<std::uintptr_t>(address);
      return begin <= value && value < end;
    }
    bool operator==(const Range&) const = default;
  };

  /// Takes over a `dlopen` handle, unless it throws, and gives its image one Loader hold. If that library has
  /// an image already, it is that one.
  static CodeImage* open(void* handle, Range range, const std::string& name);

  /// The image that contains `address`, with one more hold on it; null when that is in no plugin.
  /// It takes no lock, and neither does any release but the last.
  static CodeImage* hold(const void* address, Holder holder) noexcept;
  /// Likewise for an Object, of which threads may make and free many at once.
  static ObjectHolds* hold_for_object(const void* address) noexcept;
  /// The last release closes the library, which runs its static destructors: hold no lock. If the
  /// library's own code is on the caller's stack, that is left to `close_unheld`.
  void release(Holder holder) noexcept;
  static void close_unheld();

  /// How many such holds there are on the image with this serial number. 0 once it is closed.
  static std::size_t count(std::uint64_t serial, Holder holder);
  /// Whether the image that had this serial number and range is still in memory.
  static bool is_mapped(std::uint64_t serial, Range range);
  Range range() const noexcept { return {begin_, end_}; }
  std::uint64_t serial() const noexcept { return serial_; }
  const std::string& name() const noexcept {
    const std::string* const given = given_name_;
    return given != nullptr ? *given : name_;
  }
  /// In place of its file's name. The string must never be freed. It needs a hold.
  void set_name(const std::string* name) const noexcept { given_name_ = name; }

 private:
  friend class ObjectHolds;
  static constexpr std::size_t closed = SIZE_MAX;

  explicit CodeImage(CodeImage* next) : next_(next) {
    for (ObjectHolds& holds : objects_) holds.image_ = this;
  }
  /// Fails if it is closed.
  bool try_hold(Holder holder) noexcept;
  bool has_only_objects() const noexcept { return holds_by_[0] == 0 && holds_by_[1] == 0; }

  // Any thread reads these at any time. So an image is never freed, and once closed it serves the next
  // plugin.
  CodeImage* const next_;
  std::atomic<std::uintptr_t> begin_{0};
  std::atomic<std::uintptr_t> end_{0};
  // Not in the cache line of those, which every new object reads, whatever its library.
  alignas(64) std::atomic<std::size_t> holds_{closed};
  std::atomic<std::size_t> holds_by_[2] = {};  // By Holder. The rest are objects.
  ObjectHolds objects_[16];

  // These need a hold, or the lock.
  void* handle_ = nullptr;
  std::string name_;
  mutable std::atomic<const std::string*> given_name_{nullptr};
  std::uint64_t serial_ = 0;
};

/// One hold on an image, or on nothing.
class CodeHold {
 public:
  CodeHold() = default;
  CodeHold(const void* address, Holder holder) noexcept
      : image_(CodeImage::hold(address, holder)), holder_(holder) {}
  /// Adopts the hold that `CodeImage::open` gave.
  explicit CodeHold(CodeImage* opened) noexcept : image_(opened) {}
  CodeHold(CodeHold&& other) noexcept
      : image_(std::exchange(other.image_, nullptr)), holder_(other.holder_) {}
  CodeHold& operator=(CodeHold other) noexcept {
    std::swap(image_, other.image_);
    std::swap(holder_, other.holder_);
    return *this;
  }
  ~CodeHold() {
    if (image_ != nullptr) image_->release(holder_);
  }

  const CodeImage* image() const noexcept { return image_; }

 private:
  CodeImage* image_ = nullptr;
  Holder holder_ = Holder::Loader;
};

/// A program or library, as the dynamic linker mapped it. The pointers are good while it stays mapped.
struct SharedObject {
  CodeImage::Range range;
  const link_map* library = nullptr;

  /// Empty for the program itself, and for an address in none.
  const char* path() const noexcept;
};

SharedObject shared_object_at(const void* address) noexcept;

/// The name of the plugin, or the file name of the library or program, that contains `address`.
std::string owner_name_at(const void* address);

}  // namespace opyard::detail
