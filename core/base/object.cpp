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
  object.image_ = CodeImage::hold(vtable, Holder::Object);
  if (!schema_name.empty()) object.class_name_ = *intern(schema_name);
}

void detail::check_same_build(const Object& object, const std::type_info& type) {
  if (object.image_ == nullptr) return;
  const CodeHold user(&type, Holder::Loader);
  if (user.image() == nullptr || user.image() == object.image_ ||
      user.image()->name() != object.image_->name())
    return;
  fail<ArgumentError>("this {} was made by another version of {}, whose class may differ. Make it again.",
                      object.class_name_, object.image_->name());
}

void detail::release(const Object& object) noexcept {
  if (!object.owners_.release()) return;
  // This runs in libopyard, so the plugin can go as soon as the destructor has returned.
  CodeImage* image = object.image_;
  delete &object;
  if (image != nullptr) image->release(Holder::Object);
}

}  // namespace opyard
