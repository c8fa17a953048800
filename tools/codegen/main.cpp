// Every operator waits for this program to compile, so it takes its options with getopt and not with CLI11.

#include <getopt.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "support/atomic_file.h"
#include "tools/codegen/catalog.h"
#include "tools/codegen/cpp_writer.h"
#include "tools/codegen/inputs.h"
#include "tools/codegen/probe.h"
#include "tools/codegen/reference.h"

namespace opyard::codegen {
namespace {

constexpr std::string_view usage = R"(Usage: opyard_codegen --namespace NAME [OPTION...] FILE.yaml...
Checks operator declarations, and prints their reference in Markdown.

  --output DIR       write typed functions, registrations and reference.md there instead
  --only LIST        register only the operators that this file lists, and those that they call
  --static-dispatch  make the functions call the kernel themselves when given plain CPU tensors
)";

/// A file that already holds `text` keeps its time, so that nothing is compiled again for it.
void update_file(const std::filesystem::path& path, const std::string& text) {
  std::ostringstream present;
  present << std::ifstream(path, std::ios::binary).rdbuf();
  if (present.str() == text) return;
  std::filesystem::create_directories(path.parent_path());
  write_atomically(path, text);
}

/// Those of operators that are gone would still be found, and installed.
void remove_other_headers(const std::filesystem::path& output,
                          const std::map<std::string, std::string>& files) {
  const std::filesystem::path folder = "include/opyard/aten/ops";
  std::error_code there_is_none;
  for (const auto& entry : std::filesystem::directory_iterator(output / folder, there_is_none)) {
    if (!files.contains(folder / entry.path().filename())) std::filesystem::remove(entry);
  }
}

int run(int argc, char** argv) {
  const option options[] = {{"namespace", required_argument, nullptr, 'n'},
                            {"output", required_argument, nullptr, 'o'},
                            {"only", required_argument, nullptr, 'l'},
                            {"static-dispatch", no_argument, nullptr, 's'},
                            // These three are for opyard's own build.
                            {"separate-cuda", no_argument, nullptr, 'a'},
                            {"probe-with-engine", required_argument, nullptr, 'p'},
                            {"reached-by", required_argument, nullptr, 'r'},
                            {"help", no_argument, nullptr, 'h'},
                            {}};
  std::string name_space;
  std::filesystem::path output;
  std::string list;
  std::string engine;
  std::string probe;
  WriterOptions writing;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  for (int found = 0; (found = getopt_long(argc, argv, "h", options, nullptr)) != -1;) {
    switch (found) {
      case 'n': name_space = optarg; break;
      case 'o': output = optarg; break;
      case 'l': list = optarg; break;
      case 'a': writing.separate_cuda = true; break;
      case 'p': engine = optarg; break;
      case 'r': probe = optarg; break;
      case 's': writing.static_dispatch = true; break;
      case 'h': std::cout << usage; return 0;
      default: std::cerr << usage; return 2;
    }
  }
  if (optind == argc || !detail::is_operator_name(name_space + "::op")) {
    std::cerr << usage;
    return 2;
  }

  Catalog catalog = read_catalog({argv + optind, argv + argc}, name_space);
  if (!list.empty()) select_operators(catalog, list);
  if (!probe.empty()) select_reached(catalog, probe);
  if (!engine.empty()) {
    update_file(output / "probe.cpp", probe_source(catalog, engine));
    return 0;
  }
  // Every fault is found before anything is written.
  const auto files = cpp_files(catalog, writing);
  if (output.empty()) {
    if (!(std::cout << reference(catalog)).flush()) throw Error("the output cannot be written");
    return 0;
  }
  for (const auto& [path, text] : files) update_file(output / path, text);
  remove_other_headers(output, files);
  update_file(output / "reference.md", reference(catalog));
  if (name_space == "aten") update_file(output / "aten_inputs.inc", inputs_table(catalog));
  return 0;
}

}  // namespace
}  // namespace opyard::codegen

int main(int argc, char** argv) {
  try {
    return opyard::codegen::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
