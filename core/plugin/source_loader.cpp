#include <algorithm>
#include <cfenv>
#include <cstdio>

#include <absl/cleanup/cleanup.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/format.h>
#include <opyard/plugin/source.h>

#include "core/plugin/compile/compiled_source.h"
#include "core/plugin/compile/inputs.h"
#include "core/plugin/plugin_search.h"
#include "core/plugin/plugin_state.h"

namespace opyard {
namespace {

constexpr const char* inline_folder = "<inline>/";

}  // namespace

detail::PluginVersions& Plugin::State::inline_versions() {
  static auto* const versions = new detail::PluginVersions;
  return *versions;
}

void Plugin::State::load_compiled(const detail::CompiledSource& compiled, const Heir& choose_heir) {
  // With -ffast-math, older compilers link an initialiser that flushes subnormals to zero for all other code.
  std::fenv_t modes;
  std::fegetenv(&modes);
  const absl::Cleanup at_end = [&] { std::fesetenv(&modes); };
  load(&compiled, choose_heir);
}

void Plugin::State::compile_and_load(bool even_if_serving) {
  const auto stored_source = [&] {
    const detail::LoaderLock lock;
    return inline_source;
  };
  std::optional<detail::CompiledSource> compiled;
  std::vector<std::string> inputs;
  detail::attempt_load(path, std::nullopt, [&] {
    compiled.emplace(is_inline() ? stored_source() : detail::source_in_file(path));
    if (!is_inline()) inputs = compiled->local_files();
  });
  const detail::LoaderLock lock;
  compiler_inputs.swap(inputs);
  if (even_if_serving || !serving) load_compiled(*compiled);
}

Plugin Plugin::State::load_inline(std::string_view text, const InlineOptions& options) {
  detail::run_linked_blocks();
  const std::string label = options.name.empty() ? detail::unnamed_source : inline_folder + options.name;
  detail::Source source;
  std::optional<detail::CompiledSource> compiled;
  detail::attempt_load(label, std::nullopt,
                       [&] { compiled.emplace(source = detail::inline_source(text, options)); });
  const struct stat file = compiled->file().status();

  const detail::LoaderLock lock;
  for (State& state : all()) {
    const bool may_be_it = options.name.empty() ? state.is_unnamed : state.path == label;
    if (!may_be_it || !state.serving ||
        state.serving->identity.file != detail::FileId{file.st_dev, file.st_ino})
      continue;
    // The rival may be an edit that has now been undone, so this must come first again.
    if (const State* rival = state.latest_rival(); rival != nullptr && rival->last_run > state.last_run) {
      Plugin(state).unload();
      state.load_compiled(*compiled);
      state.last_run = detail::next_id();
    }
    return Plugin(state);
  }
  State& state = options.name.empty() ? load_unnamed(*compiled) : at(label);
  if (!options.name.empty()) state.load_compiled(*compiled);
  state.is_unnamed = options.name.empty();
  state.inline_source = std::move(source);
  return Plugin(state);
}

// It is loaded as a new plugin, which is dropped again if the source turns out to be an edit of another.
Plugin::State& Plugin::State::load_unnamed(const detail::CompiledSource& compiled) {
  std::string free_path;
  for (int number = 1; free_path.empty() || std::ranges::count(all(), free_path, &State::path) > 0; ++number)
    free_path = fmt::format("{}inline-{}", inline_folder, number);
  State& draft = at(free_path);
  draft.is_unnamed = true;
  const absl::Cleanup at_end = [&] {
    const DeferFork while_erasing;
    all().remove_if([&](const State& state) { return &state == &draft && !draft.serving; });
  };

  State* heir = &draft;
  detail::Footprint registered;
  draft.load_compiled(compiled, [&](const detail::Change& change) -> State& {
    registered = detail::Footprint(change);
    std::size_t most = 0;
    for (State& state : all()) {
      const bool is_candidate = state.is_unnamed && state.serving && state.loading_thread == 0;
      if (const std::size_t common = is_candidate ? registered.overlap(state.footprint) : 0; common > most) {
        most = common;
        heir = &state;
      }
    }
    return *heir;
  });
  const bool is_guess = heir != &draft && !registered.is_plain_edit_of(heir->footprint);
  heir->footprint = std::move(registered);
  heir->last_run = detail::next_id();
  if (is_guess) {
    std::fprintf(stderr,
                 "opyard: this source replaces %s, which had one of its kernels. To keep both, give "
                 "load_inline a name for each.\n",
                 heir->name->c_str());
  } else if (const State* rival = heir == &draft ? draft.latest_rival() : nullptr) {
    std::fprintf(stderr,
                 "opyard: %s stays loaded, for the calls that the predicates of %s decline. To have an edit "
                 "replace its last version, give load_inline a name.\n",
                 rival->name->c_str(), draft.name->c_str());
  }
  return *heir;
}

const Plugin::State* Plugin::State::latest_rival() const {
  const State* latest = nullptr;
  for (const State& state : all()) {
    if (&state == this || !state.is_unnamed || !state.serving || !footprint.competes_with(state.footprint))
      continue;
    if (latest == nullptr || state.last_run > latest->last_run) latest = &state;
  }
  return latest;
}

std::vector<std::string> Plugin::State::known_files(const std::string& path) {
  const detail::LoaderLock lock;
  const auto state = std::ranges::find(all(), path, &State::path);
  return state != all().end() ? state->compiler_inputs : std::vector<std::string>();
}

Plugin load_inline(std::string_view source, const InlineOptions& options) {
  return load_inline_in_state(source, options);
}

std::vector<std::string> plugin_files(const std::string& path_or_name) {
  std::vector<std::string> files{detail::locate_plugin(path_or_name)};
  const std::optional<detail::Language> language = detail::language_of(files[0]);
  if (!language) return files;
  const auto add = [&](const std::vector<std::string>& more) {
    for (const std::string& path : more) {
      if (std::ranges::count(files, path) == 0) files.push_back(path);
    }
  };
  // The compiler's own list is missing while the source has an error, which may be in any header.
  const detail::Source source{*language, files[0]};
  const std::vector<std::string> folders = detail::header_folders(source);
  add(detail::response_files(source));
  std::vector<detail::FileId> followed;
  for (std::size_t i = 0; i < files.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const std::optional<detail::FileId> file = detail::file_at(files[i]);
    if (!file || std::ranges::count(followed, *file) > 0) continue;
    followed.push_back(*file);
    add(detail::places_of_headers(files[i], detail::contents_of(files[i]).value_or(""), folders));
  }
  add(files_known_to_state(files[0]));
  return files;
}

}  // namespace opyard
