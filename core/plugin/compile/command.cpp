#include "core/plugin/compile/command.h"

#include <algorithm>
#include <filesystem>

#include <opyard/detail/fail.h>
#include <opyard/registry/blocks.h>

#include "core/plugin/compile/machine.h"
#include "core/plugin/compile/programs.h"
#include "core/plugin/open_file.h"
#include "core/plugin/plugin_search.h"
#include "core/plugin/private_copy.h"

namespace opyard::detail {
namespace {

struct Toolchain {
  const char* language;
  const char* compiler_variable;
  const char* flags_variable;
  const char* usual_compilers[3];
  const char* advice;
};

const Toolchain& toolchain_of(Language language) {
  static constexpr Toolchain toolchains[] = {
      {"C++", "CXX", "OPYARD_CXXFLAGS", {"c++", "g++", "clang++"}, "GCC 12 or Clang 19, or later"},
      {"C", "CC", "OPYARD_CFLAGS", {"cc", "gcc", "clang"}, "GCC or Clang"},
      {"CUDA", "CUDACXX", "OPYARD_CUDAFLAGS", {"nvcc", "/usr/local/cuda/bin/nvcc"}, "the CUDA Toolkit"},
  };
  return toolchains[static_cast<int>(language)];
}

std::vector<std::string> choose_compiler(Language language) {
  const Toolchain& tools = toolchain_of(language);
  const auto exists = [](const std::string& command) { return !find_programs(command).empty(); };
  const std::string named = variable(tools.compiler_variable);
  if (exists(named)) return {named};  // Its path may have spaces.
  if (std::vector<std::string> words = words_of_variable(tools.compiler_variable); !words.empty()) {
    if (exists(words[0])) return words;
    fail<Error>("there is no {} compiler: {} is '{}', which is no program. Correct it, or unset it.",
                tools.language, tools.compiler_variable, named);
  }
  if (const std::string home = variable("CUDA_HOME");
      language == Language::Cuda && !home.empty() && exists(home + "/bin/nvcc"))
    return {home + "/bin/nvcc"};
  for (const char* command : tools.usual_compilers) {
    if (command != nullptr && exists(command)) return {command};
  }
  fail<Error>("there is no {} compiler in PATH. Install {}, or set {} to its path.", tools.language,
              tools.advice, tools.compiler_variable);
}

/// With no links in it, so that ".." leads to the rest of the installation.
std::string real_library_folder() {
  std::error_code failed;
  const std::filesystem::path real = std::filesystem::canonical(own_library_folder(), failed);
  return failed ? own_library_folder() : real.string();
}

void check_fit_for_nvcc(const std::string& path) {
  if (path.find_first_of("$`\"\\,") != std::string::npos)
    fail<Error>("nvcc passes paths to a shell, so {} must have no comma, and none of $ ` \" \\", path);
}

}  // namespace

std::vector<std::string> user_flags(const Source& source) {
  std::vector<std::string> flags = words_of_variable(toolchain_of(source.language).flags_variable);
  flags.insert(flags.end(), source.flags.begin(), source.flags.end());
  return flags;
}

std::vector<std::string> values_of_flags(std::span<const std::string> flags,
                                         std::initializer_list<std::string_view> names) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const auto* const name =
        std::ranges::find_if(names, [&](std::string_view start) { return flags[i].starts_with(start); });
    if (name == names.end()) continue;
    if (flags[i] != *name) {
      values.push_back(flags[i].substr(name->size()));
    } else if (++i < flags.size()) {
      values.push_back(flags[i]);
    }
  }
  return values;
}

std::vector<std::string> own_header_folders() {
  const std::string libraries = real_library_folder();
  std::vector<std::string> folders;
  // Only a build tree has this list, with a folder on each line.
  const std::string listed = contents_of(libraries + "/opyard_header_folders.txt").value_or("");
  for (std::size_t at = 0, end = 0; (end = listed.find('\n', at)) != std::string::npos; at = end + 1) {
    if (end > at) folders.push_back(listed.substr(at, end - at));
  }
  if (folders.empty())
    folders.push_back((std::filesystem::path(libraries) / OPYARD_LIB_TO_INCLUDE).lexically_normal());
  if (std::error_code ignored; !std::filesystem::exists(folders[0] + "/opyard/library.h", ignored))
    fail<Error>("compiling it takes opyard's headers, which are not in {}. Install them too.", folders[0]);
  return folders;
}

bool drop_missing_openmp(std::vector<std::string>& words, std::string_view output) {
  const auto says = [&](std::string_view text) { return output.find(text) != std::string_view::npos; };
  const bool is_clang =
      says("-lomp") || says("'omp.h' file not found");  // Its OpenMP is a package of its own.
  const auto flag = std::ranges::find(words, "-fopenmp");
  if (flag == words.end() || !(is_clang || says("libgomp.spec"))) return false;
  *flag = is_clang ? "-Werror=source-uses-openmp" : "-Werror=unknown-pragmas";
  return true;
}

CompileCommand::CompileCommand(const Source& source, std::span<const NamedHeader> headers)
    : language_(source.language),
      is_inline_(source.is_inline),
      compiler_(choose_compiler(source.language)),
      program_(find_programs(compiler_[0]).at(0)) {
  add_flags(source, headers);
  add_own_libraries();
}

void CompileCommand::add_flags(const Source& source, std::span<const NamedHeader> headers) {
  const std::vector<std::string> given = user_flags(source);
  flags_ = {"-shared", "-O3"};
  if (language_ != Language::C) flags_.emplace_back("-std=c++20");
  if (language_ == Language::Cuda) {
    flags_.emplace_back("--cudart=shared");  // One runtime for opyard and every plugin.
    if (values_of_flags(given, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}).empty())
      flags_.emplace_back("-arch=native");
    if (const std::string host = variable("CUDAHOSTCXX"); !host.empty()) flags_.push_back("-ccbin=" + host);
  } else {
#if defined(__x86_64__) || defined(__aarch64__)
    if (values_of_flags(given, {"-march=", "-mcpu="}).empty()) flags_.emplace_back("-march=native");
#endif
    // Each operation rounds as it is written, on any processor. With no errno to set, sqrt can be vectorised.
    flags_.insert(flags_.end(), {"-ffp-contract=off", "-fno-math-errno"});
  }
  add_for_host("-fPIC");
  add_for_host("-fvisibility=hidden");
  if (language_ != Language::C) add_for_host("-fvisibility-inlines-hidden");
  add_for_host("-fopenmp");  // With --as-needed, its library is linked only if the source uses it.

  for (const std::string& folder : own_header_folders()) flags_.push_back("-I" + folder);
  if (is_inline_ && !headers.empty()) {
    flags_.insert(flags_.end(), {language_ == Language::Cuda ? "-I" : "-iquote", folder_of(source.path)});
    if (language_ == Language::Cuda) check_fit_for_nvcc(flags_.back());
  }
  flags_.insert(flags_.end(), given.begin(), given.end());
}

void CompileCommand::add_for_host(const char* flag) {
  if (language_ == Language::Cuda) flags_.emplace_back("-Xcompiler");
  flags_.emplace_back(flag);
}

// Not -Wl, which would split a path at its commas. nvcc gives the word to a shell as it is.
void CompileCommand::add_for_linker(const std::string& flag) {
  flags_.emplace_back("-Xlinker");
  flags_.push_back(language_ == Language::Cuda ? '"' + flag + '"' : flag);
}

// As opyard_add_plugin links them. By their sonames, since a wheel has them under no other name.
void CompileCommand::add_own_libraries() {
  constexpr std::string_view version = OPYARD_VERSION;
  const std::string folder = real_library_folder();
  add_for_linker("--as-needed");
  add_for_linker("-rpath=" + folder);
  flags_.push_back("-L" + folder);
  for (const char* part : {"_cuda_runtime", "_views", "_ops", "_layers", "_toolkit", ""}) {
    if (language_ == Language::C && *part != '\0') continue;  // The C ABI is all in libopyard.
    const std::string file = fmt::format("libopyard{}.so.{}", part, version.substr(0, version.rfind('.')));
    if (std::error_code ignored; std::filesystem::exists(std::filesystem::path(folder) / file, ignored))
      flags_.push_back("-l:" + file);
  }
  flags_.emplace_back("-lm");
  if (language_ == Language::C) return;
  for (const char* step : {"acquire", "release", "abort"})
    add_for_linker(std::string("--wrap=__cxa_guard_") + step);
  if (language_ != Language::Cuda) return;
  std::error_code ignored;
  const std::filesystem::path toolkit =
      std::filesystem::canonical(program_, ignored).parent_path().parent_path();
  for (const char* libraries : {"lib64", "lib"}) {
    if (std::filesystem::exists(toolkit / libraries / "libcudart.so", ignored))
      add_for_linker("-rpath=" + (toolkit / libraries).string());
  }
}

std::vector<std::string> CompileCommand::words(const std::string& path, const std::string& scratch) const {
  // The standard library's templates are exported even from hidden code. A library that stays loaded could
  // bind to them, and glibc never unmaps one that exports a GNU-unique symbol.
  write_new_file(scratch + "/plugin.map", "{ local: _Z*; };\n");
  CompileCommand whole = *this;
  whole.add_for_linker("--version-script=" + scratch + "/plugin.map");
  whole.add_for_linker("--dependency-file=" + scratch + linker_depfile);

  std::vector<std::string> all = compiler_;
  all[0] = program_;
  all.insert(all.end(), {path, "-o", scratch + library, "-MD", "-MT", "plugin", "-MF", scratch + depfile});
  if (is_inline_ && language_ != Language::Cuda) all.push_back("-fmacro-prefix-map=" + scratch + "/=");
  all.insert(all.end(), whole.flags_.begin(), whole.flags_.end());
  if (language_ != Language::Cuda) return all;
  for (const std::string& text : {path, scratch, real_library_folder()}) check_fit_for_nvcc(text);
  return all;
}

std::string CompileCommand::identity() const {
  std::string text = fmt::format("opyard {}, ABI {}\n", OPYARD_VERSION, cpp_abi_version);
  const auto add = [&](const std::string& word) { text.append(word).push_back('\0'); };
  // Every word, and every place in PATH, since the first may only be a wrapper such as ccache.
  std::vector<std::string> commands = compiler_;
  if (language_ == Language::Cuda)
    commands.insert(commands.end(), {"gcc", variable("CUDAHOSTCXX"), variable("NVCC_CCBIN")});
  for (const std::string& command : commands) {
    add(command);
    for (const std::string& program : find_programs(command)) add(program + stamp_of_file(program));
  }
  std::ranges::for_each(flags_, add);
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH",
                           "GCC_EXEC_PREFIX", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    add(variable(name));
  if (text.find("native") != std::string::npos) {
    add(processor_identity());
    if (language_ == Language::Cuda) add(gpu_identity());
  }
  return text;
}

}  // namespace opyard::detail
