#include <opyard/base/error.h>
#include <opyard/safetensors.h>
#include <opyard/tensor/memory.h>

#include "harness/catch.h"
#include "harness/scratch_file.h"

using namespace opyard;

namespace {

/// Its bytes count from 0, or for bools take turns.
Tensor counting(IntList sizes, ScalarType dtype) {
  Tensor tensor = make_tensor(sizes, dtype);
  auto* const bytes = static_cast<std::uint8_t*>(tensor.raw_data());
  for (std::size_t i = 0; i < tensor.numel() * element_size(dtype); ++i)
    bytes[i] = dtype == ScalarType::Bool ? i % 2 : i;
  return tensor;
}

std::string bytes_in(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.raw_data()), tensor.numel() * element_size(tensor.dtype())};
}

std::string file_with(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(": {"dtype": ")" + dtype + R"(", "shape": )" + shape + R"(, "data_offsets": )" +
         offsets + '}';
}

/// The message of the Error that `action` throws.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

bool mentions(const std::string& text, const std::string& part) {
  UNSCOPED_INFO(text);
  return text.find(part) != std::string::npos;
}

TEST_CASE("tensors of every dtype come back from a safetensors file, with its metadata") {
  TensorsByName saved{{"", counting({}, ScalarType::Int16)},
                      {"\"é\"\n", counting({2, 0}, ScalarType::Float32)}};
  for (const DtypeInfo& info : dtype_table) saved.emplace(info.name, counting({3, 1}, info.dtype));
  const SafetensorsMetadata metadata{{"format", "pt"}, {"a\\b", "\"\t"}};
  const ScratchFile file({}, ".safetensors");
  save_safetensors(saved, file.path(), metadata);

  const TensorsByName loaded = load_safetensors(file.path());
  REQUIRE(loaded.size() == saved.size());
  for (const auto& [name, tensor] : saved) {
    CHECK(loaded.at(name).dtype() == tensor.dtype());
    CHECK(loaded.at(name).sizes() == tensor.sizes());
    CHECK(bytes_in(loaded.at(name)) == bytes_in(tensor));
  }
  CHECK(load_safetensors_metadata(file.path()) == metadata);
}

TEST_CASE("views of any strides and element size are saved in row-major order") {
  const ScratchFile file;
  for (const DtypeInfo& info : dtype_table) {
    const Tensor whole = counting({6}, info.dtype);
    const auto elements = [&](std::initializer_list<std::size_t> places) {
      std::string bytes;
      for (const std::size_t place : places) bytes += bytes_in(whole).substr(place * info.size, info.size);
      return bytes;
    };
    save_safetensors({{"transposed", make_view(whole, {3, 2}, {1, 3}, 0)},
                      {"narrow", make_view(whole, {2, 2}, {3, 1}, 1)},
                      {"expanded", make_view(whole, {3}, {0}, 5)}},
                     file.path());
    const TensorsByName loaded = load_safetensors(file.path());
    CHECK(bytes_in(loaded.at("transposed")) == elements({0, 3, 1, 4, 2, 5}));
    CHECK(bytes_in(loaded.at("narrow")) == elements({1, 2, 4, 5}));
    CHECK(bytes_in(loaded.at("expanded")) == elements({5, 5, 5}));
  }
}

TEST_CASE("some tensors of a file load alone, even beside a dtype that opyard lacks") {
  const ScratchFile file(
      file_with('{' + entry("a", "F4", "[4]", "[0, 2]") + ',' + entry("b", "BOOL", "[2]", "[2, 4]") + '}',
                {"..\0\7", 4}));
  const std::vector<std::string> names{"b"};
  const TensorsByName loaded = load_safetensors(file.path(), {}, names);
  CHECK(loaded.size() == 1);
  CHECK(bytes_in(loaded.at("b")) == std::string("\0\1", 2));
  CHECK(load_safetensors(file.path(), DeviceType::Meta, names).at("b").device() == Device(DeviceType::Meta));
  CHECK(mentions(refusal([&] { load_safetensors(file.path()); }), "'a' has the dtype F4"));
  CHECK_THROWS_AS(load_safetensors(file.path(), {}, std::vector<std::string>{"c"}), LookupError);
}

TEST_CASE("a refused save leaves the earlier file") {
  const ScratchFile file("earlier");
  const Tensor one = counting({1}, ScalarType::Int8);
  CHECK_THROWS_AS(save_safetensors({{"a", one}, {"b", Tensor()}}, file.path()), ArgumentError);
  CHECK_THROWS_AS(save_safetensors({{"a", copy_to(one, DeviceType::Meta)}}, file.path()), ArgumentError);
  CHECK_THROWS_AS(save_safetensors({{"__metadata__", one}}, file.path()), ArgumentError);
  CHECK_THROWS_AS(save_safetensors({{"\xFF", one}}, file.path()), ArgumentError);
  CHECK_THROWS_AS(save_safetensors({}, file.path(), {{"key", "\xFF"}}), ArgumentError);
  CHECK(file.content() == "earlier");
  CHECK(
      mentions(refusal([&] { save_safetensors({}, file.path() + ".pt"); }), "End the name in .safetensors"));
}

TEST_CASE("a damaged safetensors file is an error that names it and the fault") {
  const auto one = [](const std::string& shape, const std::string& offsets, const std::string& data) {
    return file_with('{' + entry("a", "I16", shape, offsets) + '}', data);
  };
  const std::pair<std::string, std::string> cases[] = {
      {"", "it is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"PK\3\4 and so on", "zip archive"},
      {file_with("{]", ""), "not JSON"},
      {file_with("[]", ""), "must be an object"},
      {file_with(R"({"a": {}})", ""), R"(a has no "shape")"},
      {one("[2]", "[0, 4]", "..."), "cut short"},
      {one("[2]", "[0, 4]", "....."), "last 1 bytes"},
      {one("[2]", "[1, 5]", "....."), "1 bytes before 'a'"},
      {one("[3]", "[0, 4]", "...."), "6 bytes apart"},
      {one("[2]", "[-4, 0]", "...."), "4 bytes apart"},
      {one("[0]", "[]", ""), "0 bytes apart"},
      {one("[-2]", "[0, 4]", "...."), "is no shape"},
      {one("[4611686018427387904, 4]", "[0, 0]", ""), "is no shape"},
      {file_with('{' + entry("a", "U8", "[2]", "[0, 2]") + ',' + entry("b", "U8", "[2]", "[1, 3]") + '}',
                 "..."),
       "'b' overlaps"},
  };
  for (const auto& [content, fault] : cases) {
    const ScratchFile file(content);
    const std::string message = refusal([&] { load_safetensors(file.path()); });
    CHECK(mentions(message, fault));
    CHECK(mentions(message, file.path()));
    CHECK(refusal([&] { load_safetensors_metadata(file.path()); }) == message);
  }
}

}  // namespace
