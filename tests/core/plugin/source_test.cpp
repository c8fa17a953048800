// Most sources here are in C, which compiles in a tenth of the time.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include <opyard/library.h>
#include <opyard/plugin/source.h>
#include <opyard/registry/snapshot.h>

#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"
#include "harness/child.h"
#include "harness/scratch_folder.h"

using namespace opyard;

namespace {

namespace fs = std::filesystem;

/// Defines `op`, which returns the value of a C expression.
std::string c_source(const std::string& expression, const std::string& op = "src::value",
                     const std::string& arguments = "") {
  return R"(#include <opyard/c_api.h>
    static opyard_status run(opyard_call* call) {
      return call->host->add_result(call, opyard_box_integer(OPYARD_INT, )" +
         expression + R"());
    }
    OPYARD_C_PLUGIN(host, library) {
      #define OP ")" +
         op + R"("
      #define SIGNATURE "()" +
         arguments + R"x() -> int"
      const opyard_kernel kernel = {.run = run, .signature = SIGNATURE};
      host->define(library, OP SIGNATURE, 0);
      return host->add_kernel(library, OP, "CompositeImplicitAutograd", &kernel);
    })x";
}

std::int64_t value_of(const std::string& op = "src::value") { return call(op).to<std::int64_t>(); }

std::vector<std::string> owners_of(const std::string& name) {
  std::vector<std::string> owners;
  for (const Snapshot::Operator& op : take_snapshot().operators) {
    if (op.name != name) continue;
    for (const Snapshot::Kernel& kernel : op.kernels) owners.push_back(kernel.owner);
  }
  return owners;
}

/// The current folder, with a cache of its own, and a C compiler that counts its runs.
class Workbench {
 public:
  Workbench() {
    fs::current_path(folder_.path());
    setenv("OPYARD_CACHE_DIR", "the cache", 1);
    unsetenv("OPYARD_CFLAGS");
    set_compiler("");
  }
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench() { fs::current_path("/"); }

  /// As an editor saves: by a rename.
  static void save(const fs::path& path, const std::string& text) {
    fs::create_directories(fs::absolute(path).parent_path());
    std::ofstream("draft") << text;
    fs::rename("draft", path);
  }

  /// `afterwards` is a line for the shell, which runs once the compiler has.
  void set_compiler(const std::string& afterwards) const {
    save("my cc", "#!/bin/sh\nprintf x >>runs\n'" C_COMPILER "' \"$@\" || exit\n" + afterwards + "\n");
    fs::permissions("my cc", fs::perms::owner_all);
    setenv("CC", (folder_.path() / "my cc").c_str(), 1);
  }

  static std::uintmax_t runs() { return fs::exists("runs") ? fs::file_size("runs") : 0; }

  static std::vector<fs::path> cached() { return {fs::directory_iterator("the cache"), {}}; }

 private:
  ScratchFolder folder_;
};

}  // namespace

TEST_CASE("a C++ source is loaded under its own name, and is unmapped when it is unloaded") {
  const Workbench bench;
  setenv("CXX", CXX_COMPILER, 1);
  Workbench::save("kernel.cpp", R"(
    #include <opyard/library.h>
    inline long& count() { static long calls = 0; return calls; }
    OPYARD_LIBRARY(src, m) { m.def("value() -> int", [] { return std::int64_t{++count()}; }); })");
  const Plugin plugin = load_plugin("kernel.cpp");
  CHECK(value_of() == 1);
  CHECK(plugin.name() == "kernel.cpp");
  CHECK(plugin.path() == fs::current_path() / "kernel.cpp");
  CHECK(owners_of("src::value") == std::vector<std::string>{"kernel.cpp"});
  CHECK(load_plugin("./kernel.cpp") == plugin);
  plugin.unload();
  CHECK(plugin.holders().empty());
  CHECK_FALSE(is_mapped("the cache"));
}

TEST_CASE("a reload compiles only what has changed") {
  const Workbench bench;
  const auto reloaded = [](const Plugin& plugin) { return plugin.reload(), value_of(); };
  Workbench::save("-a b/-k $x;.c", "#include \"near.h\"\n#include <far.h>\n" + c_source("NEAR + FAR + FLAG"));
  Workbench::save("-a b/near.h", "#define NEAR 1\n");
  Workbench::save("in #1/far.h", "#define FAR 10\n");
  setenv("OPYARD_CFLAGS", "-Ifirst -I 'in #1' -DFLAG=100", 1);
  const Plugin plugin = load_plugin("-a b/-k $x;.c");
  Workbench::save("in #1/far.h", "#define FAR 10\n");
  CHECK(reloaded(plugin) == 111);
  CHECK(Workbench::runs() == 1);

  Workbench::save("-a b/near.h", "#define NEAR 2\n");
  CHECK(reloaded(plugin) == 112);
  Workbench::save("-a b/near.h", "#define NEAR 1\n");
  CHECK(reloaded(plugin) == 111);
  CHECK(Workbench::runs() == 2);

  Workbench::save("in #1/far.h", "#define FAR 20\n");
  CHECK(reloaded(plugin) == 121);
  Workbench::save("first/far.h", "#define FAR 30\n");
  CHECK(reloaded(plugin) == 131);
  setenv("OPYARD_CFLAGS", "-Ifirst -DFLAG=200", 1);
  CHECK(reloaded(plugin) == 231);
  bench.set_compiler("true");
  CHECK(reloaded(plugin) == 231);
  CHECK(Workbench::runs() == 6);
}

TEST_CASE("a new header is found before the one that another header included") {
  const Workbench bench;
  const bool is_quoted = GENERATE(true, false);
  setenv("OPYARD_CFLAGS", "-Ia -Ib -Ic", 1);
  Workbench::save("k.c", "#include <outer.h>\n" + c_source("VALUE"));
  Workbench::save("b/outer.h",
                  is_quoted ? "#include \"value.h\"\n" : "#define NAME <value.h>\n#include NAME\n");
  Workbench::save("c/value.h", "#define VALUE 1\n");
  const Plugin plugin = load_plugin("k.c");
  CHECK(Workbench::cached().size() == 1);
  Workbench::save(is_quoted ? "b/value.h" : "a/value.h", "#define VALUE 2\n");
  plugin.reload();
  CHECK(value_of() == 2);
  plugin.unload();
}

TEST_CASE("a static library that is built again is linked again, however it is named") {
  const Workbench bench;
  const auto archive = [](const std::string& folder, const std::string& value) {
    fs::create_directory(folder);
    Workbench::save("f.c", "int f(void) { return " + value + "; }");
    // NOLINTNEXTLINE(bugprone-command-processor): the text is the test's own.
    REQUIRE(std::system(("'" C_COMPILER "' -fPIC -c f.c && ar rc '" + folder + "/libf.a' f.o").c_str()) == 0);
  };
  const bool is_searched = GENERATE(true, false);
  setenv("LIBRARY_PATH", "first:my libs", 1);
  setenv("OPYARD_CFLAGS", is_searched ? "-lf" : "'-Wl,--whole-archive,my libs/libf.a,--no-whole-archive'", 1);
  Workbench::save("k.c", "int f(void);\n" + c_source("f()"));
  archive("my libs", "1");
  const Plugin plugin = load_plugin("k.c");
  plugin.reload();
  CHECK(Workbench::runs() == 1);
  archive("my libs", "2");
  plugin.reload();
  CHECK(value_of() == 2);
  archive("first", "3");
  plugin.reload();
  CHECK(value_of() == (is_searched ? 3 : 2));
  plugin.unload();
}

TEST_CASE("OpenMP is on in every header, and a compiler that lacks it is run again without") {
  const Workbench bench;
  setenv("OPYARD_CFLAGS", "-Ifar", 1);
  Workbench::save("k.c", "#include <on.h>\n" + c_source("ON"));
  Workbench::save("far/on.h", "#ifdef _OPENMP\n#define ON 1\n#else\n#define ON 0\n#endif\n");
  bench.set_compiler(
      R"(case "$*" in *-fopenmp*) echo "cannot read spec file 'libgomp.spec'"; exit 1;; esac)");
  const Plugin plugin = load_plugin("k.c");
  CHECK(value_of() == 0);
#ifndef __clang__  // It may have no libomp.
  CHECK_ERROR(PluginError, load_inline("#pragma omp declare simd\nint f(int);\n", {.language = "c"}),
              "pragma");
  bench.set_compiler("");
  plugin.reload();
  CHECK(value_of() == 1);
#endif
  plugin.unload();
}

TEST_CASE("the compiler's errors come through, and the old version goes on serving") {
  const Workbench bench;
  Workbench::save("k.c", c_source("1"));
  const Plugin plugin = load_plugin("k.c");
  Workbench::save("k.c", c_source("no_such_name"));
  CHECK_ERROR(PluginError, plugin.reload(), "cannot load " + plugin.path(), "k.c:3:", "no_such_name");
  CHECK(value_of() == 1);
  CHECK_ERROR(PluginError, load_inline(c_source("no_such_name"), {.name = "mine.c"}), "\nmine.c:3:");
  CHECK(Workbench::cached().size() == 1);

  CHECK_ERROR(PluginError, load_plugin("absent.c"), "there is no such file");
  CHECK_ERROR(PluginError, load_inline("", {.language = "c"}), "no opyard plugin");
  CHECK_ERROR(PluginError, load_inline("", {.language = "rust"}), "'c++', 'c' or 'cuda'");
  CHECK_ERROR(PluginError, load_inline("", {.name = "../up"}), "no slash");
  setenv("CC", "no-such-compiler -O2", 1);
  CHECK_ERROR(PluginError, plugin.reload(), "there is no C compiler", "CC is 'no-such-compiler -O2'");
  unsetenv("CC");
  setenv("PATH", "/nowhere", 1);
  CHECK_ERROR(PluginError, plugin.reload(), "there is no C compiler in PATH", "set CC");
}

TEST_CASE("a damaged entry of the cache is compiled again") {
  const Workbench bench;
  Workbench::save("k.c", c_source("7"));
  const Plugin plugin = load_plugin("k.c");
  const fs::path entry = Workbench::cached().at(0);
  std::fstream(entry).seekp(5000) << "damage";
  plugin.reload();
  fs::resize_file(entry, 4096);
  plugin.reload();
  fs::resize_file(entry, 0);
  plugin.reload();
  plugin.reload();
  CHECK(value_of() == 7);
  CHECK(Workbench::runs() == 4);
}

TEST_CASE("what was edited during its compilation is not cached") {
  const Workbench bench;
  setenv("OPYARD_CFLAGS", "-Iinclude", 1);
  Workbench::save("k.c", "#include <value.h>\n" + c_source("VALUE"));
  Workbench::save("include/value.h", "#define VALUE 1\n");
  const bool is_header = GENERATE(true, false);
  Workbench::save("next", is_header ? "#define VALUE 2\n" : c_source("2"));
  bench.set_compiler(std::string("[ ! -e next ] || mv next ") + (is_header ? "include/value.h" : "k.c"));
  const Plugin plugin = load_plugin("k.c");
  CHECK(Workbench::cached().empty());
  plugin.reload();
  CHECK(value_of() == 2);
  plugin.unload();
}

TEST_CASE("processes that want one source compile it once, also after one was killed") {
  const Workbench bench;
  Workbench::save("k.c", c_source("3"));
  Workbench::save("fatal", "");
  bench.set_compiler("[ ! -e fatal ] || { rm fatal; kill -9 $PPID; }");
  CHECK_FALSE(holds_in_child([] { return load_plugin("k.c").is_loaded(); }));

  std::vector<pid_t> children;
  for (int i = 0; i < 4; ++i) {
    children.push_back(fork());
    if (children.back() == 0)
      _exit(holds_in_child([] { return load_plugin("k.c"), value_of() == 3; }) ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(Workbench::runs() == 2);
}

TEST_CASE("a program that ignores its children can compile") {
  const Workbench bench;
  std::signal(SIGCHLD, SIG_IGN);
  CHECK_ERROR(PluginError, load_inline(c_source("oops"), {.language = "c"}), "oops");
  load_inline(c_source("4"), {.language = "c"});
  CHECK(value_of() == 4);
}

TEST_CASE("the cache is private and bounded, and is not needed") {
  const Workbench bench;
  const auto load = [](const char* value) {
    return load_inline(c_source(value), {.name = "k.c"}), value_of();
  };
  CHECK(load("1") == 1);
  CHECK(fs::status("the cache").permissions() == fs::perms::owner_all);
  fs::permissions("the cache", fs::perms::others_write, fs::perm_options::add);
  CHECK_ERROR(PluginError, load("2"), "can be written by other users", "mode 700");
  fs::permissions("the cache", fs::perms::owner_all);

  Workbench::save("the cache/libmine.so", "");
  fs::create_directory("the cache/opyard-compile-killed");
  fs::last_write_time("the cache/opyard-compile-killed",
                      fs::file_time_type::clock::now() - std::chrono::hours(48));
  setenv("OPYARD_CACHE_MEGABYTES", "0", 1);
  CHECK(load("2") == 2);
  CHECK(Workbench::cached().size() == 2);
  CHECK(fs::exists("the cache/libmine.so"));
  setenv("OPYARD_CACHE_MEGABYTES", "1G", 1);
  CHECK_ERROR(PluginError, load("3"), "OPYARD_CACHE_MEGABYTES must be a whole number");
  unsetenv("OPYARD_CACHE_MEGABYTES");

  unsetenv("OPYARD_CACHE_DIR");
  setenv("XDG_CACHE_HOME", fs::absolute("xdg").c_str(), 1);
  CHECK(load("3") == 3);
  CHECK_FALSE(fs::is_empty("xdg/opyard"));
  unsetenv("XDG_CACHE_HOME");
  unsetenv("HOME");
  CHECK(load("4") == 4);
}

TEST_CASE("an inline source replaces the one of its name") {
  const Workbench bench;
  const InlineOptions options{.name = "mine", .language = "c", .flags = {"-DTEXT=sizeof \"a b\""}};
  const Plugin plugin = load_inline(c_source("TEXT"), options);
  CHECK(value_of() == 4);
  CHECK(load_inline(c_source("5", "src::other"), options) == plugin);
  CHECK(owners_of("src::value").empty());
  CHECK(owners_of("src::other") == std::vector<std::string>{"mine"});
  plugin.unload();
  plugin.reload();
  CHECK(value_of("src::other") == 5);
  CHECK(Workbench::runs() == 2);
}

TEST_CASE("an edited source with no name replaces its last version, and leaves nothing behind") {
  const Workbench bench;
  const InlineOptions options{.language = "c"};
  const Plugin plugin = load_inline(c_source("0"), options);
  const Plugin unrelated = load_inline(c_source("-1", "src::other"), options);
  const auto files = open_files();
  for (const int edit : {1, 2, 1, 1}) {
    const std::string schema_change = "int n=" + std::to_string(edit);
    CHECK(load_inline(c_source(std::to_string(edit), "src::value", schema_change), options) == plugin);
    CHECK_ERROR(PluginError, load_inline(c_source("oops"), options), "an inline source", "inline.c:3:");
    CHECK(value_of() == edit);
  }
  CHECK(value_of("src::other") == -1);
  CHECK(owners_of("src::value") == std::vector<std::string>{"inline-1"});
  CHECK(unrelated.name() == "inline-2");
  CHECK(plugin.holders().empty());
  CHECK(open_files() == files);
  plugin.unload();
  unrelated.unload();
  CHECK_FALSE(is_mapped("the cache"));
}

TEST_CASE("the files to watch include headers that are missing, or that only the compiler can name") {
  const Workbench bench;
  const auto watches = [](const char* path) {
    return std::ranges::count(plugin_files("k.c"), fs::absolute(path).string()) == 1;
  };
  CHECK(watches("k.c"));
  Workbench::save("k.c", "#include \"sub/a.h\"\n#include NAMED\n" + c_source("1"));
  Workbench::save("sub/a.h", "#include \"b.h\"\n");
  CHECK(watches("sub/b.h"));
  Workbench::save("sub/b.h", "#define NAMED \"c.h\"\n");
  Workbench::save("c.h", "");
  load_plugin("k.c");
  CHECK(watches("c.h"));
  setenv("OPYARD_CFLAGS", ("-I'" + fs::absolute("far").string() + "'").c_str(), 1);
  Workbench::save("k.c", "#include <d.h>\n");
  Workbench::save("far/d.h", "#include \"../far/d.h\"\n#include <e.h>\n");
  CHECK(watches("far/e.h"));
}

TEST_CASE("plugins with one file name are told apart by their folders") {
  const Workbench bench;
  const std::string file = GENERATE("k.c", "libdemo.so");
  const bool is_source = file == "k.c";
  for (const char* folder : {"a/v1", "a/v2", "b/v2", "bad"}) {
    Workbench::save(fs::path(folder) / file, is_source ? c_source("1") : "");
    if (!is_source)
      fs::copy_file(fixture("version1"), fs::path(folder) / file, fs::copy_options::overwrite_existing);
  }
  const std::string op = is_source ? "src::value" : "fixture::version";
  const Plugin first = load_plugin("a/v1/" + file);
  Workbench::save("bad/" + file, c_source("1", op, "int n"));
  const std::string refusal = message_of<PluginError>([&] { load_plugin("bad/" + file); });
  if (is_source) check_mentions(refusal, {"v1/k.c, ", "bad/k.c, "});
  CHECK(first.name() == file);
  CHECK(owners_of(op) == std::vector{file});

  const Plugin second = load_plugin("a/v2/" + file);
  CHECK(owners_of(op) == std::vector{"v2/" + file, "v1/" + file});
  const Plugin third = load_plugin("b/v2/" + file);
  first.reload();
  CHECK(owners_of(op) == std::vector{"b/v2/" + file, "a/v2/" + file, "v1/" + file});
  CHECK(owners_of(op) == std::vector{third.name(), second.name(), first.name()});
  for (const Plugin& plugin : {first, second, third}) plugin.unload();
}
