#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <opyard/safetensors.h>

/// SmolLM2's byte-pair encoding, from the tables that export_models.py wrote.
class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& file);

  /// The tokens of a chat in which the user says this, in UTF-8, and the model is about to answer.
  std::vector<std::int64_t> chat(std::string_view prompt) const;
  bool ends_answer(std::int64_t token) const;
  std::string_view text_of(std::int64_t token) const;

 private:
  struct Merge {
    std::size_t rank;
    std::int64_t token;
  };

  void encode_word(std::string_view word, std::vector<std::int64_t>& tokens) const;

  opyard::TensorsByName tables_;
  std::unordered_map<char, std::int64_t> of_byte_;
  std::unordered_map<std::int64_t, Merge> merges_;  ///< By the two tokens, in the high and the low half.
};
