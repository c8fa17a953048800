#include "core/plugin/c_plugin.h"

#include <algorithm>
#include <exception>
#include <utility>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>

#include "core/plugin/c_backend.h"
#include "core/plugin/c_calls.h"
#include "core/plugin/c_host.h"
#include "core/plugin/c_library.h"
#include "core/plugin/c_status.h"

namespace opyard::detail::c_api {
namespace {

/// What this thread is registering into: a plugin for the whole of its load, or an open library for one call.
class Loading {
 public:
  /// With no `handle`, it stands for itself.
  Loading(Staging& staging, SourceLine where, std::uint32_t abi_version, opyard_library* handle = nullptr)
      : handle_(handle != nullptr ? handle : reinterpret_cast<opyard_library*>(this)),
        staging_(staging),
        library_(staging.library("_", std::nullopt)),
        where_(where),
        abi_version_(abi_version),
        outer_(std::exchange(innermost, this)) {
    staging.namespaces.pop_back();  // The real ones are noted as they come.
  }
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;
  ~Loading() { innermost = outer_; }

  opyard_library* handle() const { return handle_; }

  /// The handle is only compared, since a plugin may have kept one whose load is over.
  static Loading& of(opyard_library* handle) {
    if (innermost == nullptr || innermost->handle() != handle) {
      fail<RegistrationError>(
          "C API: 'library' is not open. A C plugin registers during its load, with the library that it is "
          "given then. At any other time, use open_library.");
    }
    return *innermost;
  }

  /// That of the plugin which this thread is loading.
  static std::uint32_t abi_version() { return innermost != nullptr ? innermost->abi_version_ : 0; }

  /// The first registration that throws fails the load or the commit, so nobody need check each status.
  static void attempt(opyard_library* handle, absl::FunctionRef<void()> registration) {
    const auto stage = [&](Staging& staging, SourceLine where) {
      const Loading loading(staging, where, OPYARD_C_ABI_VERSION, handle);
      registration();
    };
    if (stage_if_open(handle, stage)) return;
    try {
      registration();
    } catch (...) {
      if (innermost != nullptr && !innermost->refusal_) innermost->refusal_ = std::current_exception();
      throw;
    }
  }

  /// Notes the namespace that `text` starts with, so that errors about its operators can cite a failed load.
  Library& library_for(std::string_view text) {
    const std::size_t colons = text.substr(0, text.find('(')).find("::");
    if (colons != std::string_view::npos &&
        std::ranges::count(staging_.namespaces, text.substr(0, colons)) == 0)
      staging_.namespaces.emplace_back(text.substr(0, colons));
    return library_;
  }
  Library& library() { return library_; }
  SourceLine where() const { return where_; }

  void finish(opyard_status status) const {
    if (refusal_) std::rethrow_exception(refusal_);
    if (status != OPYARD_OK) failures_.throw_failure(status, "its load function");
  }

 private:
  static constinit inline thread_local Loading* innermost = nullptr;

  opyard_library* handle_;
  Staging& staging_;
  Library library_;
  SourceLine where_;
  std::uint32_t abi_version_;
  std::exception_ptr refusal_;
  FailureScope failures_;
  Loading* outer_;
};

template <class Functions>
UserData user_data_of(const Functions* functions, Holder holder) noexcept {
  if (functions == nullptr) return {nullptr, nullptr, holder};
  return {functions->user_data, functions->destroy, holder};
}

}  // namespace

void stage_plugin(const opyard_plugin* plugin, Staging& staging) {
  if (plugin == nullptr) throw Error("its opyard_plugin_init returned null");
  if (plugin->abi_version > OPYARD_C_ABI_VERSION) {
    fail<Error>("it needs version {} of opyard's C ABI, and this is version {}: use a newer opyard",
                plugin->abi_version, OPYARD_C_ABI_VERSION);
  }
  if (plugin->abi_version == 0 || plugin->load == nullptr)
    throw Error(
        "its opyard_plugin_init gives no version or no load function. Define it with OPYARD_C_PLUGIN.");
  Loading loading(staging, {plugin->file, plugin->line}, plugin->abi_version);
  loading.finish(plugin->load(&host, loading.handle()));
}

void define(opyard_library* library, const char* schema, std::uint32_t flags) {
  define_tagged(library, schema, flags, nullptr, 0);
}

void define_tagged(opyard_library* library, const char* schema, std::uint32_t flags, const char* const* tags,
                   std::size_t tag_count) {
  Loading::attempt(library, [&] {
    Loading& loading = Loading::of(library);
    Library& target = loading.library_for(required(schema, "schema"));
    DefinitionOptions options{.mixes_devices = has_flag(flags, OPYARD_MIXES_DEVICES)};
    for (std::size_t i = 0; i < tag_count; ++i)
      options.tags.emplace_back(required(required(tags, "tags")[i], "tags[i]"));
    target.def(schema, options, loading.where());
  });
}

void add_fallthrough(opyard_library* library, const char* name, const char* key) {
  Loading::attempt(library, [&] {
    Loading& loading = Loading::of(library);
    const Key passed = opyard::key(required(key, "key"));
    if (name == nullptr) {
      loading.library().fallback(passed, Kernel::fallthrough(), {}, loading.where());
    } else {
      loading.library_for(name).impl(name, passed, Kernel::fallthrough(), {}, loading.where());
    }
  });
}

// These three take the user data before they check or allocate, so that it is destroyed whatever goes wrong.

void add_kernel(opyard_library* library, const char* name, const char* key, const opyard_kernel* kernel) {
  UserData data = user_data_of(kernel, Holder::Kernel);
  Loading::attempt(library, [&] {
    AdaptedKernel adapted = adapt(*required(kernel, "kernel"), std::move(data), Loading::abi_version());
    Loading& loading = Loading::of(library);
    Library& target = loading.library_for(required(name, "name"));
    if (adapted.options.signature.empty()) {
      fail<RegistrationError>(
          "{}: a C kernel must state the signature that it was written for, such as (Tensor x) -> Tensor",
          name);
    }
    target.impl(name, opyard::key(key != nullptr ? key : composite_implicit), std::move(adapted.kernel),
                std::move(adapted.options), loading.where());
  });
}

void add_fallback(opyard_library* library, const char* key, const opyard_kernel* kernel) {
  UserData data = user_data_of(kernel, Holder::Kernel);
  Loading::attempt(library, [&] {
    AdaptedKernel adapted = adapt(*required(kernel, "kernel"), std::move(data), Loading::abi_version());
    Loading& loading = Loading::of(library);
    loading.library().fallback(opyard::key(required(key, "key")), std::move(adapted.kernel),
                               std::move(adapted.options), loading.where());
  });
}

void add_backend(opyard_library* library, const char* name, const opyard_backend* backend,
                 std::uint32_t flags) {
  UserData data = user_data_of(backend, Holder::Object);
  Loading::attempt(library, [&] {
    Ref<Backend> adapted = adapt(*required(backend, "backend"), std::move(data));
    Loading& loading = Loading::of(library);
    const bool skips = has_flag(flags, OPYARD_SKIP_EXPLICIT_COMPOSITES);
    loading.library().backend(required(name, "name"), std::move(adapted), {.explicit_composites = !skips},
                              loading.where());
  });
}

}  // namespace opyard::detail::c_api
