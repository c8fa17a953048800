#include "core/plugin/plugin_versions.h"

#include <algorithm>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>

namespace opyard::detail {

void PluginVersions::open(PluginFile& file, std::span<const LoadedPlugin> loaded, const HostedLibrary* hosted,
                          ModuleCapture& capture, std::optional<SharedLibrary>& opened) {
  const DeferFork until_recorded;
  forget_unmapped();
  for (Version& known : versions_) {
    if (!known.is_initialised || known.file != file.id() || known.digest != file.digest()) continue;
    std::optional<SharedLibrary> found = SharedLibrary::find(known.name);
    if (!found || found->image().range() != known.range) continue;
    known.serial = found->image().serial();
    opened = std::move(found);
    return;
  }

  const bool was_overwritten = std::ranges::any_of(
      versions_, [&](const Version& known) { return known.pin && known.file == file.id(); });
  if (was_overwritten && file.copy() == nullptr) {
    throw Error(
        "it was overwritten, and there is no place for a copy that would tell the new version from the old. "
        "Unload it first, or replace the file as mv and install do.");
  }
  if (hosted != nullptr && file.copy() == nullptr)
    throw Error(
        "there is no place for the copy that hosting it takes. Set TMPDIR to a folder that can hold code.");
  // The plain spelling of a hosted library's path is left to its own runtime.
  Version version{.number = hosted != nullptr ? 1U : 0U, .file = file.id(), .digest = file.digest()};
  for (const Version& known : versions_) version.number += known.number == version.number ? 1 : 0;
  const std::string name = spelling(file.path(), version.number);
  version.name = name;
  versions_.reserve(versions_.size() + 1);  // A library that is mapped must be recorded.

  // The program may have opened or linked the file. If a version of ours came from it, this would find that.
  if (hosted == nullptr && std::ranges::count(versions_, file.id(), &Version::file) == 0)
    opened = SharedLibrary::find(name);
  if (opened || file.copy() == nullptr) version.pin = file.pin();
  if (!opened) {
    capture.expect(name);
    opened.emplace(file, name, loaded, hosted);
  }
  version.serial = opened->image().serial();
  version.range = opened->image().range();
  version.is_initialised = opened->is_initialised();
  const auto place = std::ranges::upper_bound(versions_, version.number, {}, &Version::number);
  Version& added = *versions_.insert(place, std::move(version));
  if (added.is_initialised || added.name == opened->name()) return;
  added.name = opened->name();
  added.copy = std::make_unique<OpenFile>(file.release_copy());
  capture.expect(added.name);
}

void PluginVersions::note_initialised(const SharedLibrary& library) noexcept {
  for (Version& version : versions_) version.is_initialised |= version.serial == library.image().serial();
}

void PluginVersions::note_serving(const SharedLibrary& library, const void* plugin) noexcept {
  for (Version& version : versions_) {
    if (version.serial == library.image().serial()) version.plugin = plugin;
  }
}

void PluginVersions::forget_unmapped() noexcept {
  const DeferFork while_erasing;
  std::erase_if(versions_, [](const Version& old) { return !CodeImage::is_mapped(old.serial, old.range); });
}

std::vector<std::string> PluginVersions::holders(const SharedLibrary* in_service, const void* plugin) const {
  std::vector<std::string> reasons;
  for (const Version& old : versions_) {
    if (in_service != nullptr && old.serial == in_service->image().serial()) continue;
    if (old.plugin != nullptr && old.plugin != plugin) continue;
    const std::size_t kernels = CodeImage::count(old.serial, Holder::Kernel);
    const std::size_t objects = CodeImage::count(old.serial, Holder::Object);
    if (kernels > 0) {
      reasons.push_back(
          fmt::format("kernels ({}): a call that began before their removal is still running, or a Library "
                      "of the plugin's own still has them",
                      kernels));
    }
    if (objects > 0) {
      reasons.push_back(fmt::format(
          "objects ({}): tensor deleters, allocators, attachments, opaque values or lambda captures",
          objects));
    }
    if (kernels == 0 && objects == 0) {
      reasons.emplace_back(
          "the dynamic linker: it has GNU-unique symbols or thread_local destructors, or something else "
          "links or opened it");
    }
  }
  return reasons;
}

}  // namespace opyard::detail
