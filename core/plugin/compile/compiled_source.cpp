#include "core/plugin/compile/compiled_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <opyard/detail/fail.h>

#include "core/plugin/compile/inputs.h"
#include "core/plugin/compile/programs.h"
#include "core/plugin/private_copy.h"

namespace opyard::detail {
namespace {

std::string recipe_of(const Source& source, const CompileCommand& command,
                      std::span<const NamedHeader> headers) {
  std::string recipe =
      command.identity() + (source.is_inline ? file_name_of(source.path) : source.path) + '\0';
  // So that each version of a header has an entry of its own, and undoing an edit compiles nothing.
  for (const NamedHeader& header : headers) recipe += (header.text ? digest_of(*header.text) : "") + ' ';
  return recipe + source.text;
}

std::string without_folder(std::string text, const std::string& folder) {
  for (std::size_t at = 0; (at = text.find(folder + '/', at)) != std::string::npos;)
    text.erase(at, folder.size() + 1);
  return text;
}

}  // namespace

CompiledSource::CompiledSource(const Source& source) {
  const std::vector<NamedHeader> headers = headers_beside(source);
  const CompileCommand command(source, headers);
  entry_.recipe = recipe_of(source, command, headers);
  const std::optional<std::string> cache = find_cache_folder();
  const std::string entry_path = fmt::format("{}/opyard-{}.so", cache.value_or(""), digest_of(entry_.recipe));
  if (!cache) {
    scratch_.emplace(cache);
    compile(source, command, headers);
  } else if (!take_from_cache(entry_path)) {
    const EntryLock lock(entry_path);
    if (!take_from_cache(entry_path)) {
      scratch_.emplace(cache);
      if (compile(source, command, headers)) store(*cache, entry_path);
    }
  }
  std::fwrite(entry_.warnings.data(), 1, entry_.warnings.size(), stderr);
}

bool CompiledSource::take_from_cache(const std::string& entry_path) {
  OpenFile file(open(entry_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  std::optional<CacheEntry> found = CacheEntry::read(file, entry_.recipe);
  if (!found) return false;
  futimens(file.descriptor(), nullptr);  // For `trim_cache`.
  entry_ = std::move(*found);
  path_ = entry_path;
  file_.emplace(std::move(file));
  return true;
}

bool CompiledSource::compile(const Source& source, const CompileCommand& command,
                             std::span<const NamedHeader> headers) {
  const std::string& scratch = scratch_->path();
  std::string compiled = source.path;
  if (source.is_inline) {
    const std::string name = file_name_of(source.path);
    compiled = scratch + '/' + name;
    // nvcc has no flag that keeps the folder out of __FILE__.
    write_new_file(compiled,
                   (source.language == Language::Cuda ? "#line 1 \"" + name + "\"\n" : "") + source.text);
  }
  std::vector<std::string> words = command.words(compiled, scratch);
  const timespec start = start_of_file_time();
  ProgramEnd end = run_program(words, scratch);
  if (!end.failure.empty() && drop_missing_openmp(words, end.output)) end = run_program(words, scratch);
  entry_.warnings = without_folder(end.output, scratch);
  path_ = scratch + CompileCommand::library;
  if (!end.failure.empty() || stamp_of_file(path_).empty()) {
    const std::string& said = entry_.warnings;
    fail<Error>("the compiler {} {}{}{}", file_name_of(words[0]),
                end.failure.empty() ? "made no library" : end.failure, said.empty() ? "" : "\n",
                said.substr(0, said.find_last_not_of('\n') + 1));
  }
  if (file_.emplace(path_).status().st_uid != geteuid())
    fail<Error>("another user has replaced its library in {}", scratch);

  std::vector<std::string> paths = compiler_reads(scratch + CompileCommand::depfile);
  std::vector<std::string> linked = linker_reads(scratch + CompileCommand::linker_depfile);
  // If the flags name further sources, the list is that of the last alone.
  bool is_sure = !paths.empty() && file_name_of(paths[0]) == file_name_of(compiled);
  const auto is_scratch = [&](const std::string& path) {
    return path.find(file_name_of(scratch)) != std::string::npos;
  };
  std::erase_if(paths, is_scratch);
  std::erase_if(linked, is_scratch);
  const std::vector<std::string> places = shadowing_places(source, paths, linked);
  std::erase_if(linked, is_shared_library);
  paths.insert(paths.end(), linked.begin(), linked.end());
  const std::size_t read_count = paths.size();
  for (const std::vector<std::string>& more : {places, response_files(source)}) {
    for (const std::string& path : more) {
      if (std::ranges::count(std::span(paths).first(read_count), path) == 0) paths.push_back(path);
    }
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::optional<CompilerInput> input = CompilerInput::unchanged_since(paths[i], start);
    is_sure = is_sure && input && (i >= read_count || !input->digest.empty());
    entry_.inputs.push_back(input.value_or(CompilerInput{paths[i]}));
  }
  // The recipe is from before the start.
  const auto is_as_read = [](const NamedHeader& header) { return contents_of(header.path) == header.text; };
  return is_sure && std::ranges::all_of(headers, is_as_read) &&
         (source.is_inline || contents_of(source.path) == source.text);
}

// A cache that is full or read-only is no reason not to load.
void CompiledSource::store(const std::string& cache, const std::string& entry_path) {
  const std::string draft = scratch_->path() + "/entry";
  std::optional<std::string> library = file_->contents();
  if (!library) return;
  try {
    write_new_file(draft, entry_.bytes(std::move(*library)));
  } catch (const Error&) {
    return;
  }
  OpenFile stored(draft);
  if (std::rename(draft.c_str(), entry_path.c_str()) != 0) return;
  path_ = entry_path;
  file_.emplace(std::move(stored));
  scratch_.reset();
  trim_cache(cache, entry_path);
}

std::vector<std::string> CompiledSource::local_files() const {
  std::vector<std::string> others = own_header_folders();
  others.emplace_back("/usr/include");
  others.emplace_back("/usr/lib");
  others.emplace_back("/lib");
  std::vector<std::string> files;
  for (const CompilerInput& input : entry_.inputs) {
    const auto holds_it = [&](const std::string& folder) { return input.path.starts_with(folder + '/'); };
    if (std::ranges::none_of(others, holds_it)) files.push_back(input.path);
  }
  return files;
}

}  // namespace opyard::detail
