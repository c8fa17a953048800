#include "tools/call_op/tensor_word.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

#include "tools/call_op/random_tensor.h"
#include "tools/call_op/tensor_file.h"

namespace opyard::tools {
namespace {

bool is_shape_word(std::string_view word) {
  if (constexpr std::string_view module = "torch."; word.starts_with(module))
    word.remove_prefix(module.size());
  const std::size_t bracket = word.find('[');
  if (bracket == 0 || bracket == std::string_view::npos) return false;
  const std::string_view dtype = word.substr(0, bracket);
  if (std::ranges::count(dtype_table, dtype, &DtypeInfo::name) > 0) return true;
  // A misspelt dtype, unless it looks like other text.
  return std::ranges::all_of(dtype, [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; }) &&
         word.ends_with(']') && word.find_first_not_of("0123456789, ", bracket + 1) == word.size() - 1;
}

std::vector<std::int64_t> sizes_in(std::string_view word) {
  std::string_view rest = word.substr(word.find('[') + 1);
  const auto skip_spaces = [&] { rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size())); };
  std::vector<std::int64_t> sizes;
  for (skip_spaces(); rest != "]"; skip_spaces()) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), sizes.emplace_back());
    rest.remove_prefix(end - rest.data());
    skip_spaces();
    if (error != std::errc{} || sizes.back() < 0 || (rest != "]" && !rest.starts_with(','))) {
      detail::fail<Error>(
          "{:.80} is no shape. Write sizes of 0 or more between commas, as in float32[4,1024]", word);
    }
    if (rest.starts_with(',')) rest.remove_prefix(1);
  }
  return sizes;
}

}  // namespace

bool is_tensor_word(std::string_view word) { return is_shape_word(word) || split_file_word(word); }

Tensor TensorWords::read(std::string_view word) {
  if (const std::optional<TensorInFile> source = split_file_word(word)) return read_tensor(*source);
  const ScalarType dtype = parse_scalar_type(word.substr(0, word.find('[')));
  const std::vector<std::int64_t> sizes = sizes_in(word);
  if (shapes_only_) return make_tensor(sizes, dtype, DeviceType::Meta);
  return random_tensor(sizes, dtype, random_count_++, seed_);
}

}  // namespace opyard::tools
