#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "graphs.h"
#include "harness/scratch_folder.h"

using namespace opyard;

namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}
void write(const fs::path& path, const std::string& content) { std::ofstream(path) << content; }

/// A folder of its own for graph.json.
struct Folder {
  std::set<fs::path> files() const { return {fs::directory_iterator(path), {}}; }
  fs::path data() const { return *files().rbegin(); }

  Graph round_trip(const Graph& graph) const {
    graph.save(json);
    const Graph loaded = Graph::load(json);
    CHECK(loaded.to_string() == graph.to_string());
    return loaded;
  }

  /// The one line with which the loader refuses the files.
  std::string refusal() const {
    const std::string message = message_of<Error>([&] { Graph::load(json); });
    CHECK(message.starts_with(json.string() + ": "));
    CHECK(message.find('\n') == std::string::npos);
    return message;
  }

  ScratchFolder scratch;
  fs::path path = scratch.path();
  fs::path json = path / "graph.json";
};

Graph scaling(double factor, std::int64_t size = 2) {
  const Tensor weight = full({size}, factor);
  return trace({{"x", ones({1})}}, [&](TensorList in) { return in[0] * weight; }, {{"w", weight}});
}

struct Counter : Object {
  static constexpr std::string_view schema_name = "t.Counter";
  std::int64_t count = 0;
};

/// One of every kind of value that a file can hold, apart from tensors.
Value every_kind() {
  const Value items[] = {Value(),
                         true,
                         INT64_MIN,
                         1.0,
                         -0.0,
                         0.1,
                         -INFINITY,
                         ScalarType::BFloat16,
                         Layout::SparseCoo,
                         MemoryFormat::ChannelsLast,
                         Device(),
                         Device("cuda:1"),
                         "nan",
                         "é\"\n",
                         std::string("\xFF\0", 2),
                         std::vector{true, false},
                         IntList{1, -2},
                         IntList(),
                         std::vector<double>{2, INFINITY},
                         std::vector<Tensor>(),
                         std::vector<std::string>{"a"},
                         std::tuple(std::int64_t{1}, 2.5),
                         Dict<std::string, std::int64_t>{{"k", 1}}};
  return Value::of(Tag::List, std::vector<ValueView>(std::begin(items), std::end(items)));
}

/// t::echo returns its argument, and keeps it.
struct Echo {
  Echo() {
    library.def("echo(Any value) -> Any", [this](ValueView value) { return seen = value; });
  }

  Value seen;
  Library library{"t"};
};

TEST_CASE("files of version 1 load and give what they gave") {
  const Graph graph = Graph::load(SAMPLES "/model.json");
  for (int run = 0; run < 2; ++run) {
    const std::vector<Tensor> outputs = graph.run({tensor({{1.0, -2.0}})});
    CHECK(values_of(outputs.at(0)) == Floats{-3, -7, -11});
    CHECK(values_of(outputs.at(1)) == Floats{11});
  }
  const Echo echo;
  Graph::load(SAMPLES "/values.json").run({});
  CHECK(echo.seen == every_kind());
}

TEST_CASE("every kind of value is saved, as an argument and as a result") {
  const Echo echo;
  const Folder folder;
  Trace scope({});
  call("t::echo", {every_kind()});
  call("t::echo", {NAN});
  call("t::echo", {every_kind()});
  const Graph loaded = folder.round_trip(scope.finish({}));
  call("t::echo", {0});
  loaded.run({});
  CHECK(echo.seen == every_kind());
  CHECK(std::signbit(echo.seen.items()[4].to<double>()));
  CHECK(folder.files().size() == 1);
}

TEST_CASE("tensors are found at any depth, and among variadic arguments") {
  Library library("t");
  library.def("pack(int n, ...) -> ...",
              [](BoxedCall& boxed) { boxed.add_result(Value::of(Tag::List, boxed.args())); });
  const auto work = [](TensorList in) {
    const Value packed = call("t::pack", {1, Dict<std::string, std::vector<Tensor>>{{"k", {-in[0], in[0]}}}});
    return cat(packed.items()[1].items()[1].to<TensorList>());
  };
  CHECK(first_of(Folder().round_trip(trace({ones({1})}, work)), {full({1}, 4.0)}) == Floats{-4, 4});
}

TEST_CASE("an object is saved only if a traced call makes it") {
  Library library("t");
  library.def("counter() -> t.Counter", [] { return make_ref<Counter>(); });
  library.def("count(t.Counter c) -> Tensor",
              [](const Ref<Counter>& c) { return full({1}, 1.0 * ++c->count); });
  const Folder folder;
  const auto own = [](TensorList) { return call("t::count", {call("t::counter")}).to<Tensor>(); };
  CHECK(first_of(folder.round_trip(trace({}, own)), {}) == Floats{1});

  const Ref<Counter> counter = make_ref<Counter>();
  const Graph given = trace({}, [&](TensorList) { return call("t::count", {counter}).to<Tensor>(); });
  CHECK(first_of(given, {}) == Floats{2});
  CHECK_ERROR(Error, given.save(folder.json), "argument 'c' of t::count is a t.Counter");
  const Generator generator(1);
  const Graph random = trace({}, [&](TensorList) { return empty({2}).uniform_(0, 1, generator); });
  CHECK_ERROR(Error, random.save(folder.json), "argument 'generator' of aten::uniform_ is a Generator");
}

TEST_CASE("constants keep their strides and dtypes, and only their own elements are saved") {
  const Tensor large = counting({1000, 2, 3});
  const Tensor strided = select(large, 0, 1).t();
  const Tensor expanded = expand(tensor({true}), {1'000'000});
  const Tensor none = slice(large, 0, 500, 500);
  const Tensor half = counting({3}).to(ScalarType::BFloat16);
  const auto work = [&](TensorList) {
    return cat({view(strided.t(), {6}), sum(expanded).to(ScalarType::Float32).view({1}), none.view({0}),
                half.to(ScalarType::Float32)});
  };
  const Folder folder;
  CHECK(first_of(folder.round_trip(trace({}, work)), {}) == Floats{6, 7, 8, 9, 10, 11, 1e6, 0, 1, 2});
  CHECK(fs::file_size(folder.data()) < 400);
}

TEST_CASE("an operator must be there at load, with a schema that still serves") {
  const Folder folder;
  {
    Library library("t");
    library.def("f(Tensor x, int n=1) -> Tensor", [](const Tensor& x, std::int64_t n) { return x * n; });
    trace({ones({1})}, [](TensorList in) { return call("t::f", {in[0]}).to<Tensor>(); }).save(folder.json);
  }
  CHECK_ERROR(LookupError, Graph::load(folder.json), "t::f", "Load its plugin");
  for (const char* changed :
       {"f(Tensor x, float n) -> Tensor", "f(Tensor x) -> Tensor", "f(Tensor x, int n) -> int",
        "f(Tensor(a!) x, int n) -> Tensor", "f(Tensor x, int m, int n) -> Tensor"}) {
    Library library("t");
    library.def(changed);
    CHECK_ERROR(LookupError, Graph::load(folder.json), "t::f(Tensor x, int n=1)", changed, "Load the plugin");
  }
  Library library("t");
  library.def("f(Tensor x, int m=10, int n=5) -> Tensor",
              [](const Tensor& x, std::int64_t m, std::int64_t n) { return x * n + m; });
  CHECK(first_of(Graph::load(folder.json), {ones({1})}) == Floats{11});
}

TEST_CASE("a graph cannot open files") {
  const Folder folder;
  const std::string target = folder.path / "target";
  CHECK_ERROR(ArgumentError, trace({}, [&](TensorList) { return from_file(target, true, 4); }),
              "aten::from_file cannot be traced", "Call it first");
  CHECK(folder.files().empty());

  write(folder.json, R"({"format": "opyard-graph", "version": 1, "schemas": [")" +
                         find_operator("aten::from_file").schema().to_string() + R"("]})");
  CHECK(folder.refusal().ends_with("it calls aten::from_file, and a graph may not open files"));
}

TEST_CASE("a save replaces the pair of files, or leaves it working") {
  const Folder folder;
  scaling(2).save(folder.json);
  folder.round_trip(scaling(3).with_any_sizes());
  const std::set<fs::path> files = folder.files();
  CHECK(files.size() == 2);

  // As on a full disk: first the constants do not fit, and then they do and the JSON does not.
  const std::string json = content_of(folder.json);
  std::vector<std::string> errors;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{200, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  for (const Graph& graph : {scaling(4, 1000), scaling(4), scaling(3)})
    errors.push_back(message_of<Error>([&] { graph.save(folder.json); }));
  setrlimit(RLIMIT_FSIZE, &limit);
  check_mentions(errors[0], {"cannot save the graph", "File too large"});
  check_mentions(errors[1], {"graph.json: File too large"});
  CHECK(folder.files() == files);
  CHECK(content_of(folder.json) == json);
  CHECK(first_of(Graph::load(folder.json), {ones({1})}) == Floats{3, 3});

  CHECK_ERROR(Error, scaling(2).save(folder.path / "none" / "graph.json"), "No such file");
  CHECK_ERROR(Error, scaling(2).save(folder.path), "Is a directory");
  fs::copy_file(folder.json, folder.path / "copy.json");
  scaling(5).save(folder.path / "copy.json");
  CHECK(first_of(Graph::load(folder.json), {ones({1})}) == Floats{3, 3});
}

TEST_CASE("the constants must be those of the same save, whole, and in a regular file") {
  const Folder folder;
  const Folder other;
  scaling(2).save(folder.json);
  scaling(3).save(other.json);
  const fs::path data = folder.data();
  const std::string bytes = content_of(data);
  write(data, content_of(other.data()));
  check_mentions(folder.refusal(), {"'w' has another checksum", "another save"});
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    write(data, bytes.substr(0, i));
    check_mentions(folder.refusal(), {"cut short"});
    std::string damaged = bytes;
    damaged[i] ^= 0x41;
    write(data, damaged);
    check_mentions(folder.refusal(), {data.filename().string()});
  }
  fs::remove(data);
  check_mentions(folder.refusal(), {"not beside it"});
  fs::create_directory(data);
  check_mentions(folder.refusal(), {"not a regular file"});
}

TEST_CASE("JSON that is damaged is refused in one line that says where") {
  const Folder folder;
  scaling(2).save(folder.json);
  const std::string json = content_of(folder.json);
  const std::string edits[][3] = {
      {"opyard-graph", "opyard-registry", "no graph"},
      {R"("version": 1)", R"("version": 3)", "newer opyard"},
      {R"("data": ")", R"("data": "../)", "no folder"},
      {"Tensor other", "Tensor ?!", "schemas[0] is wrong"},
      {"float32", "float33", "inputs[0].dtype is wrong"},
      {"[1]", "[-1]", "inputs[0].shape is no shape"},
      {R"("name": "x")", R"("name": "w")", "constants[0].name defines 'w' again"},
      {R"("name": "x")", R"("name": "\u001b")", "cannot be a name"},
      {R"("buffer": "w")", R"("buffer": "v")", "constants[0].buffer is not among"},
      {R"("shape": [2], "strides")", R"("shape": [3], "strides")", "constants[0] is wrong"},
      {R"("op": "aten::mul)", R"("op": "aten::div)", "calls[0].op is not among"},
      {R"({"ref": "x"})", R"({"ref": "0"})",
       "calls[0].args.self.ref is '0', which nothing before it defines"},
      {R"({"ref": "x"})", "7", "calls[0].args.self is 7, but must be of type Tensor"},
      {R"({"ref": "x"})", R"({"tensors": [1]})", "tensors[0] must be a tensor"},
      {R"({"ref": "x"})", R"({"dict": [1]})", "keys and values"},
      {R"({"ref": "x"})", R"({"rfe": "x"})", "no kind of value"},
      {R"({"ref": "x"})", std::string(200, '[') + std::string(200, ']'), "nested deeper"},
      {R"("self": )", R"("extra": 1, "self": )", "no argument of aten::mul.Tensor"},
      {R"("other": )", R"("oter": )", R"(calls[0].args has no "other")"},
      {R"("results": [)", R"("results": [1, )", "length of 1"},
      {R"(["0"])", R"(["1"])", "outputs[0] is '1'"},
      {R"(["0"])", "{}", "outputs must be a list"},
  };
  for (const auto& [from, to, complaint] : edits) {
    CAPTURE(from, to);
    write(folder.json, std::string(json).replace(json.find(from), from.size(), to));
    check_mentions(folder.refusal(), {complaint});
  }
  for (std::size_t size = 0; size < json.size() - 1; size += 7) {
    write(folder.json, json.substr(0, size));
    folder.refusal();
  }
  write(folder.json, "\xEF\xBB\xBF{\"note\": 1,\r\n" + json.substr(1));
  CHECK(first_of(Graph::load(folder.json), {ones({1})}) == Floats{2, 2});
  fs::resize_file(folder.json, std::size_t{1} << 30U);
  check_mentions(folder.refusal(), {"over the limit"});
}

}  // namespace
