#include <opyard/base/object.h>

#include <cstring>

#include <opyard/detail/fail.h>

#include "core/base/code_image.h"
#include "core/base/intern.h"

namespace opyard {

Object::~Object() = default;

void detail::adopt_object(Object& object, std::string_view schema_name) {
  // An object starts with the address of its vtable, which lies in the library that has its code.
  const void* vtable = nullptr;
  std::memcpy(static_cast<void*>(&vtable), static_cast<const void*>(&object), sizeof vtable);
  object.holds_ = CodeImage::hold_for_object(vtable);
  if (!schema_name.empty()) object.class_name_ = *intern(schema_name);
}

void detail::check_same_build(const Object& object, const std::type_info& type) {
  if (object.holds_ == nullptr) return;
  const CodeImage& image = object.holds_->image();
  const CodeHold user(&type, Holder::Loader);
  if (user.image() == nullptr || user.image() == &image || user.image()->name() != image.name()) return;
  fail<ArgumentError>("this {} was made by another version of {}, whose class may differ. Make it again.",
                      object.class_name_, image.name());
}

void detail::release(const Object& object) noexcept {
  if (!object.owners_.release()) return;
  // This runs in libopyard, so the plugin can go as soon as the destructor has returned.
  ObjectHolds* const holds = object.holds_;
  delete &object;
  if (holds != nullptr) holds->release();
}

}  // namespace opyard
