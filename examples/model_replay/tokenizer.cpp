#include "tokenizer.h"

#include <algorithm>
#include <bit>
#include <span>

namespace {

template <class T>
std::span<const T> elements(const opyard::Tensor& table) {
  return {table.data<T>(), static_cast<std::size_t>(table.numel())};
}

struct Letter {
  std::size_t start;  ///< In bytes.
  char kind;          ///< 'L' for a letter, 'N' for a digit, ' ' for a space, and '.' for any other.
};

/// One more, of no kind, stands at the end.
std::vector<Letter> letters_of(std::string_view text, std::span<const std::uint8_t> kinds) {
  std::vector<Letter> letters;
  for (std::size_t i = 0; i < text.size();) {
    const std::size_t start = i++;
    const auto lead = static_cast<std::uint8_t>(text[start]);
    std::size_t code = lead & (0x7FU >> std::countl_one(lead));
    for (; lead >= 0xC0 && i < text.size() && std::countl_one(static_cast<std::uint8_t>(text[i])) == 1; ++i)
      code = (code << 6U) | (static_cast<std::uint8_t>(text[i]) & 0x3FU);
    const char kind = code < kinds.size() ? static_cast<char>(kinds[code]) : '.';
    letters.push_back({start, kind == 'L' || kind == 'N' || kind == ' ' ? kind : '.'});
  }
  letters.push_back({text.size(), '\0'});
  return letters;
}

/// A word is one digit, a contraction, a run of one kind with the blank before it, or a run of spaces.
std::size_t end_of_word(std::string_view text, const std::vector<Letter>& letters, std::size_t first) {
  const std::string_view rest = text.substr(letters[first].start);
  if (letters[first].kind == 'N') return first + 1;
  for (const std::string_view contraction : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (rest.starts_with(contraction)) return first + contraction.size();
  }
  const auto takes_blank = [&](std::size_t i) { return letters[i].kind == 'L' || letters[i].kind == '.'; };
  std::size_t end = rest[0] == ' ' && takes_blank(first + 1) ? first + 1 : first;
  const char kind = letters[end].kind;
  while (letters[end].kind == kind) ++end;
  return kind == ' ' && takes_blank(end) && end - first > 1 ? end - 1 : end;
}

}  // namespace

Tokenizer::Tokenizer(const std::filesystem::path& file) : tables_(opyard::load_safetensors(file)) {
  for (std::int64_t token = 0; token + 1 < tables_.at("starts").numel(); ++token) {
    if (const std::string_view text = text_of(token); text.size() == 1) of_byte_[text[0]] = token;
  }
  const auto merges = elements<std::int64_t>(tables_.at("merges"));
  for (std::size_t i = 0; i + 2 < merges.size(); i += 3)
    merges_[(merges[i] << 32) | merges[i + 1]] = {i, merges[i + 2]};
}

std::string_view Tokenizer::text_of(std::int64_t token) const {
  const auto starts = elements<std::int64_t>(tables_.at("starts"));
  const auto texts = elements<std::uint8_t>(tables_.at("texts"));
  if (static_cast<std::size_t>(token) + 1 >= starts.size()) return {};
  const std::string_view all(reinterpret_cast<const char*>(texts.data()), texts.size());
  return all.substr(starts[token], starts[token + 1] - starts[token]);
}

bool Tokenizer::ends_answer(std::int64_t token) const {
  return std::ranges::count(elements<std::int64_t>(tables_.at("stop")), token) > 0;
}

/// Starts from the bytes, and joins the neighbours of the lowest rank until none are left.
void Tokenizer::encode_word(std::string_view word, std::vector<std::int64_t>& tokens) const {
  std::vector<std::int64_t> parts;
  for (const char byte : word) {
    if (const auto found = of_byte_.find(byte); found != of_byte_.end()) parts.push_back(found->second);
  }
  while (true) {
    const Merge* best = nullptr;
    std::size_t place = 0;
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
      const auto found = merges_.find((parts[i] << 32) | parts[i + 1]);
      if (found == merges_.end() || (best != nullptr && best->rank <= found->second.rank)) continue;
      best = &found->second;
      place = i;
    }
    if (best == nullptr) break;
    parts[place] = best->token;
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(place) + 1);
  }
  tokens.insert(tokens.end(), parts.begin(), parts.end());
}

std::vector<std::int64_t> Tokenizer::chat(std::string_view prompt) const {
  const auto before = elements<std::int64_t>(tables_.at("before"));
  const auto after = elements<std::int64_t>(tables_.at("after"));
  std::vector<std::int64_t> tokens(before.begin(), before.end());
  const std::vector<Letter> letters = letters_of(prompt, elements<std::uint8_t>(tables_.at("kinds")));
  for (std::size_t first = 0, end = 0; first + 1 < letters.size(); first = end) {
    end = end_of_word(prompt, letters, first);
    encode_word(prompt.substr(letters[first].start, letters[end].start - letters[first].start), tokens);
  }
  tokens.insert(tokens.end(), after.begin(), after.end());
  return tokens;
}
