#include <algorithm>
#include <list>
#include <optional>

#include <absl/cleanup/cleanup.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/fork.h>
#include <opyard/plugin/plugin.h>

#include "core/base/intern.h"
#include "core/dispatcher/reclaim.h"
#include "core/plugin/c_plugin.h"
#include "core/plugin/compile/compiled_source.h"
#include "core/plugin/hosted_library.h"
#include "core/plugin/plugin_names.h"
#include "core/plugin/plugin_search.h"
#include "core/plugin/plugin_state.h"
#include "core/registry/modules.h"
#include "core/tensor/backends.h"

namespace opyard {

using detail::attempt_load;
using detail::HostedLibrary;
using detail::LoadedPlugin;
using detail::LoaderLock;
using detail::Registry;
using detail::SharedLibrary;
using detail::Staging;

namespace {

/// The blocks of a C++ plugin; null for any other library. It needs no initialiser to have run.
const detail::Module* checked_module(const SharedLibrary& library) {
  const auto entry = reinterpret_cast<decltype(&opyard_cpp_plugin)>(library.symbol("opyard_cpp_plugin"));
  const detail::Module* module = entry != nullptr ? entry() : nullptr;
  if (module == nullptr) return nullptr;
  if (const std::string fault = abi_fault(*module); !fault.empty()) throw Error(fault);
  if (module->is_linked)
    throw Error("it is linked into this program, so its registrations are there already");
  return module;
}

const void* address_of(const SharedLibrary& library) {
  return reinterpret_cast<const void*>(library.image().range().begin);
}

/// `host` is null for a plugin of opyard's own, here and below.
void initialise(SharedLibrary& library, AbiHost* host) {
  try {
    if (host != nullptr && !library.is_initialised()) {
      host->initialise(address_of(library), [&] { library.initialise(); });
      library.keep_mapped();
    }
    library.initialise();
  } catch (...) {
    detail::fail<Error>("a static initialiser threw: {}", detail::current_exception_message());
  }
}

/// Runs the registrations of a library that has been initialised.
void stage(const SharedLibrary& library, const detail::Module* module, AbiHost* host, Staging& staging) {
  if (host != nullptr) {
    host->stage(address_of(library),
                [&](std::string_view name) { return staging.library(name, std::nullopt); });
    return;
  }
  const bool has_blocks = module != nullptr && module->first != nullptr;
  const auto c_entry = reinterpret_cast<decltype(&opyard_plugin_init)>(library.symbol("opyard_plugin_init"));
  if (!has_blocks && c_entry == nullptr) {
    throw Error(
        "it is a library, but no opyard plugin: it has no OPYARD_LIBRARY block and no opyard_plugin_init");
  }
  if (c_entry != nullptr) detail::c_api::stage_plugin(c_entry(), staging);
  if (has_blocks) run_blocks(*module->first, *module->last, staging);
}

}  // namespace

void detail::attempt_load(const std::string& name, const std::optional<Staging>& staging,
                          absl::FunctionRef<void()> action) {
  Registry& registry = Registry::instance();
  try {
    action();
  } catch (...) {
    const std::string cause = current_exception_message();
    registry.note_failure({name, cause, staging ? staging->namespaces : std::vector<std::string>()});
    fail<PluginError>("cannot load {}: {}", name, cause);
  }
  registry.forget_failure(name);
}

/// What a load has so far.
struct Plugin::State::Attempt {
  std::optional<SharedLibrary> library;
  LoadedPlugin identity;
  detail::FilePin pin;
  AbiHost* host = nullptr;
  std::vector<State*> dependencies;  ///< The hosted libraries that were loaded for its sake.
};

std::list<Plugin::State>& Plugin::State::all() {
  static auto* const states = new std::list<State>;
  return *states;
}

Plugin::State& Plugin::State::at(const std::string& path) {
  const auto own = std::ranges::find(all(), path, &State::path);
  const DeferFork while_adding;
  return own != all().end() ? *own : all().emplace_back(path);
}

Plugin::State& Plugin::State::find(const std::string& path) {
  const auto own = std::ranges::find(all(), path, &State::path);
  if (own != all().end() && own->serving) return *own;
  const std::optional<detail::FileId> file = detail::file_at(path);
  if (!file) detail::throw_file_error();
  for (State& state : all()) {
    if (!state.serving || state.is_inline()) continue;
    // An editor gives a source a new file with each save.
    if ((state.is_compiled() ? detail::file_at(state.path) : state.serving->identity.file) == file)
      return state;
  }
  return at(path);
}

std::vector<Plugin::State*> Plugin::State::load(const detail::CompiledSource* compiled,
                                                const Heir& choose_heir) {
  if (loading_thread == detail::thread_number())
    detail::fail<PluginError>("cannot load {}: it is being loaded, by a block that leads here", path);
  loading_thread = detail::thread_number();
  const absl::Cleanup at_end = [this] {
    loading_thread = 0;
    versions().forget_unmapped();
  };
  Attempt made;  // Outlives the staging and any exception, whose code it may have.
  Names before;
  absl::Cleanup on_failure = [&] {
    for (const auto& [state, old_name] : before) state->rename(old_name);
    for (State* dependency : made.dependencies) {
      Registry::instance().remove_without_failing(dependency->owner);
      dependency->serve(std::nullopt);
    }
  };
  std::optional<Staging> staging;
  State* heir = this;
  attempt_load(is_unnamed && !serving ? detail::unnamed_source : path, staging, [&] {
    if (!serving) take_name(before);
    const detail::Module* module = open(made, compiled);
    staging.emplace(*name).change.owner = owner;
    stage(*made.library, module, made.host, *staging);
    if (choose_heir) heir = &choose_heir(staging->change);
    // The heir's name, or one that this got when a block of its own loaded a namesake.
    detail::rename_owner(staging->change, heir->name);
    Registry::instance().commit(staging->change, heir->owner);
  });
  // Nothing can fail after the commit.
  std::move(on_failure).Cancel();
  heir->owner = owner;
  if (heir != this)
    detail::rename_owner(*name, heir->name);  // What it registered through a Library of its own.
  heir->serve(InService{std::move(*made.library), std::move(made.identity), std::move(made.pin), made.host});
  return std::move(made.dependencies);
}

void Plugin::State::take_name(Names& before) {
  const std::string file_name = '/' + detail::file_name_of(path);
  std::vector<State*> namesakes;
  std::vector<std::string_view> paths;
  for (State& state : all()) {
    if ((!state.serving && state.loading_thread == 0) || !state.path.ends_with(file_name)) continue;
    namesakes.push_back(&state);
    paths.push_back(state.path);
  }
  for (State* state : namesakes) {
    const std::string* const distinct = detail::intern(detail::distinct_end(state->path, paths));
    if (state != this && (state->name == nullptr || distinct->size() <= state->name->size())) continue;
    Registry::instance().note_plugin_path(distinct, detail::intern(state->path));
    if (state == this) {
      name = distinct;
    } else {
      before.emplace_back(state, state->name);
      state->rename(distinct);
    }
  }
}

void Plugin::State::rename(const std::string* new_name) noexcept {
  if (serving) serving->library.image().set_name(new_name);
  detail::rename_owner(*std::exchange(name, new_name), new_name);
}

const detail::Module* Plugin::State::open(Attempt& made, const detail::CompiledSource* compiled) {
  std::vector<LoadedPlugin> others;
  for (const State& state : all()) {
    if (state.serving && &state != this) others.push_back(state.serving->identity);
  }
  detail::ModuleCapture capture;
  {
    const detail::OpenFile library = compiled != nullptr ? detail::OpenFile(-1) : detail::OpenFile(path);
    detail::PluginFile file(compiled != nullptr ? compiled->path() : path,
                            compiled != nullptr ? compiled->file() : library);
    made.pin = file.pin();
    std::optional<HostedLibrary> hosted;
    if (const std::optional<detail::Host> host = detail::find_host(file.elf(), file.path())) {
      made.host = host->abi;
      link(hosted.emplace(file.elf(), file.path(), *host), made);
    }
    versions().open(file, others, hosted ? &*hosted : nullptr, capture, made.library);
    made.identity = {file.id(), made.library->name()};
  }
  made.library->image().set_name(name);
  const detail::Module* module = checked_module(*made.library);
  detail::run_linked_blocks();  // Its dependencies' come first.
  initialise(*made.library, made.host);
  versions().note_initialised(*made.library);
  detail::run_linked_blocks();  // Of libraries that its initialisers opened.
  return module;
}

void Plugin::State::link(HostedLibrary& hosted, Attempt& made) {
  std::vector<std::string> hosted_paths;
  for (const State& state : all()) {
    if (state.serving && state.serving->host != nullptr) hosted_paths.push_back(state.path);
  }
  const auto load_dependency = [&](const std::string& needed) -> const SharedLibrary& {
    State& dependency = find(detail::locate_plugin(needed));
    if (!dependency.serving) {
      made.dependencies.push_back(&dependency);
      for (State* further : dependency.load()) made.dependencies.push_back(further);
    }
    return dependency.serving->library;
  };
  hosted.link(hosted_paths, load_dependency, &dlopen_from_hosted);
}

void* Plugin::State::dlopen_from_hosted(const char* library, int flags) {
  return detail::open_for_hosted_caller(library, flags, __builtin_return_address(0),
                                        [](const std::string& wanted) {
                                          const LoaderLock lock;
                                          return load_plugin(wanted).state_->serving->identity.name;
                                        });
}

// The old version goes with the parameter, when forks are no longer deferred.
void Plugin::State::serve(std::optional<InService> version) noexcept {
  const bool stays = serving && version && address_of(serving->library) == address_of(version->library);
  if (serving && serving->host != nullptr && !stays) serving->host->withdraw(address_of(serving->library));
  const DeferFork while_swapping;
  serving.swap(version);
  if (version) version->library.stand_down();
  if (!serving) return;
  serving->library.image().set_name(name);
  versions().note_serving(serving->library, this);
  if (serving->host == nullptr) serving->library.stand_for(serving->identity.file);
}

Plugin load_plugin(const std::string& path_or_name) {
  detail::run_linked_blocks();
  // Before the lock, since the host's finder may wait for a lock of its own, such as Python's.
  std::string path;
  attempt_load(path_or_name, std::nullopt, [&] { path = detail::locate_plugin(path_or_name); });
  Plugin::State* state = nullptr;
  {
    const LoaderLock lock;
    attempt_load(path_or_name, std::nullopt, [&] { state = &Plugin::State::find(path); });
    if (!state->serving && !state->is_compiled()) state->load();
    if (state->serving) return Plugin(*state);
  }
  state->compile_and_load(false);
  return Plugin(*state);
}

void detail::load_device_plugin(std::string_view name, const std::function<bool()>& is_supplied) {
  run_linked_blocks();
  // The name may come from a file, so it must not lead out of the plugins' folders.
  if (is_supplied() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos)
    return;
  if (const std::optional<std::string> path = locate_device_plugin(std::string(name))) load_plugin(*path);
}

const std::string& Plugin::path() const noexcept { return state_->path; }

std::string Plugin::name() const {
  const LoaderLock lock;
  return *state_->name;
}

bool Plugin::is_loaded() const {
  const LoaderLock lock;
  return state_->serving.has_value();
}

void Plugin::unload() const {
  const LoaderLock lock;
  Registry::instance().remove(state_->owner);
  state_->serve(std::nullopt);
  state_->versions().forget_unmapped();
}

void Plugin::reload() const {
  if (state_->is_compiled()) {
    state_->compile_and_load(true);
    return;
  }
  const LoaderLock lock;
  state_->load();
}

std::vector<std::string> Plugin::holders() const {
  const LoaderLock lock;
  detail::collect_garbage();
  state_->versions().forget_unmapped();
  return state_->versions().holders(state_->serving ? &state_->serving->library : nullptr, state_);
}

}  // namespace opyard
