#include <opyard/base/object.h>

#include <cstring>

#include "core/base/code_image.h"

namespace opyard {

Object::~Object() = default;

void detail::adopt_object(Object& object, std::string_view schema_name) noexcept {
  // An object starts with the address of its vtable, which lies in the library that has its code.
  const void* vtable = nullptr;
  std::memcpy(static_cast<void*>(&vtable), static_cast<const void*>(&object), sizeof vtable);
  object.image_ = CodeImage::hold(vtable, Holder::Object);
  object.class_name_ = schema_name;
}

void detail::release(const Object& object) noexcept {
  if (!object.owners_.release()) return;
  // This runs in libopyard, so the plugin can go as soon as the destructor has returned.
  CodeImage* image = object.image_;
  delete &object;
  if (image != nullptr) image->release(Holder::Object);
}

}  // namespace opyard
