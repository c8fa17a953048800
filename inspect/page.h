#pragma once

// Web pages. Each is one file that loads nothing, and shows what a snapshot holds only as text.

#include <span>
#include <string>
#include <string_view>

#include "inspect/report.h"

namespace opyard::inspect {

/// The matrix of operators by runtime keys, with `keys` as for `write_table`.
std::string matrix_page(const Snapshot& snapshot, std::span<const std::string> keys);

std::string text_page(std::string_view title, std::string_view text);

/// An answer that has only text and JSON of its own, in any format.
template <class Answer>
std::string in_format(std::string_view title, const Answer& answer, ViewOptions options,
                      std::string (*text)(const Answer&, bool color), std::string (*json)(const Answer&)) {
  if (options.format == ViewFormat::Json) return json(answer) + '\n';
  if (options.format == ViewFormat::Html) return text_page(title, text(answer, false));
  return text(answer, options.color && options.format == ViewFormat::Text);
}

}  // namespace opyard::inspect
