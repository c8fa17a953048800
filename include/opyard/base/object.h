#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <typeinfo>
#include <utility>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <opyard/base/export.h>

namespace opyard {

class Object;

namespace detail {

/// A thread-safe count of owners, starting at one. An owner may weigh more than one, to be told from the
/// rest.
class RefCount {
 public:
  void retain(std::uint64_t weight = 1) const noexcept {
    // Relaxed: the new owner was handed the object by one that still holds it.
    if (is_only_thread()) {
      count_.store(count_.load(std::memory_order_relaxed) + weight, std::memory_order_relaxed);
    } else {
      count_.fetch_add(weight, std::memory_order_relaxed);
    }
  }

  /// Whether the caller was the last owner.
  bool release(std::uint64_t weight = 1) const noexcept {
    // A sole owner cannot race with a retain, so it skips the read-modify-write. Acquire and release order
    // every other owner's last use before the destruction.
    const std::uint64_t count = total();
    if (count == weight) return true;
    if (!is_only_thread()) return count_.fetch_sub(weight, std::memory_order_acq_rel) == weight;
    count_.store(count - weight, std::memory_order_relaxed);
    return false;
  }

  // Acquire: an owner that finds itself alone comes after the last use by all the others.
  std::uint64_t total() const noexcept { return count_.load(std::memory_order_acquire); }

 private:
  /// Until a process starts a second thread, its counts need no locked instruction, which costs 5 ns.
  static bool is_only_thread() noexcept {
#if __has_include(<sys/single_threaded.h>)
    return __libc_single_threaded != 0;
#else
    return false;
#endif
  }

  mutable std::atomic<std::uint64_t> count_{1};
};

class ObjectHolds;

/// Finishes an object once its most derived constructor has run.
OPYARD_API void adopt_object(Object& object, std::string_view schema_name);
/// Throws ArgumentError if the object and `type` are from different versions of one plugin.
OPYARD_API void check_same_build(const Object& object, const std::type_info& type);
/// The `schema_name` of its class, or "".
inline std::string_view class_name(const Object& object) noexcept;
inline void retain(const Object& object) noexcept;
inline bool has_one_owner(const Object& object) noexcept;
OPYARD_API void release(const Object& object) noexcept;

}  // namespace detail

/// The base of reference-counted objects; make them with `make_ref`. While an object lives, the plugin
/// that defines its class stays mapped.
///
/// To pass a class through calls as an opaque type, give it its dotted schema name:
/// `static constexpr std::string_view schema_name = "demo.Counter";`
class OPYARD_API Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

 protected:
  Object() = default;
  virtual ~Object();

 private:
  friend void detail::adopt_object(Object&, std::string_view);
  friend void detail::check_same_build(const Object&, const std::type_info&);
  friend std::string_view detail::class_name(const Object&) noexcept;
  friend void detail::retain(const Object&) noexcept;
  friend bool detail::has_one_owner(const Object&) noexcept;
  friend void detail::release(const Object&) noexcept;

  detail::RefCount owners_;
  detail::ObjectHolds* holds_ = nullptr;  ///< Where it is counted on its plugin, if it has one.
  std::string_view class_name_;
};

inline std::string_view detail::class_name(const Object& object) noexcept { return object.class_name_; }
inline void detail::retain(const Object& object) noexcept { object.owners_.retain(); }
inline bool detail::has_one_owner(const Object& object) noexcept { return object.owners_.total() == 1; }

/// An owning pointer to an Object. It may be null.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) noexcept {}
  /// Shares an object that is already owned.
  explicit Ref(T* object) noexcept : object_(object) {
    if (object_ != nullptr) detail::retain(*object_);
  }
  Ref(const Ref& other) noexcept : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <std::derived_from<T> U>
  Ref(Ref<U> other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) detail::release(*object_);
  }

  T* get() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  T* operator->() const noexcept { return object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  template <class U>
  friend class Ref;
  template <class U, class... Args>
  friend Ref<U> make_ref(Args&&...);

  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... args) {
  Ref<T> ref;
  ref.object_ = new T(std::forward<Args>(args)...);
  std::string_view schema_name;
  if constexpr (requires { T::schema_name; }) schema_name = T::schema_name;
  detail::adopt_object(*ref, schema_name);
  return ref;
}

}  // namespace opyard
