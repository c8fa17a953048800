#include "inspect/text_table.h"

#include <algorithm>
#include <array>

#include <opyard/detail/terminal_safe.h>

namespace opyard::inspect {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t max_column_width = 48;  // One outlandish name juts out, and does not widen every row.
constexpr std::size_t wrap_width = 100;
constexpr std::string_view names_indent = "    ";

// In the order of Style.
constexpr auto escapes = std::to_array<std::string_view>(
    {"", "\033[1m", "\033[2m", "\033[31m", "\033[32m", "\033[33m", "\033[36m"});
constexpr std::string_view reset = "\033[0m";

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

}  // namespace

TextTable::Piece TextTable::make_piece(Cell cell) {
  std::string text = detail::terminal_safe(cell.text);
  const auto width = static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
  return {.text = std::move(text), .width = width, .style = cell.style};
}

void TextTable::add_row(std::span<const Cell> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  std::vector<Piece> pieces;
  pieces.reserve(cells.size());
  for (const Cell& cell : cells) {
    std::size_t& width = widths_[pieces.size()];
    pieces.push_back(make_piece(cell));
    width = std::max(width, std::min(pieces.back().width, max_column_width));
  }
  lines_.push_back({.pieces = std::move(pieces), .aligned = true});
}

void TextTable::add_line(std::string_view text, Style style) {
  lines_.push_back({.pieces = {make_piece({.text = text, .style = style})}, .aligned = false});
}

void TextTable::add_names(std::string_view lead, std::span<const std::string> names, Style style) {
  if (names.empty()) return;
  std::string line = std::string(names_indent).append(lead);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0 && line.size() + names[i].size() + gap > wrap_width) {
      add_line(line, style);
      line.assign(names_indent.size() + lead.size(), ' ');
    }
    line.append(line.size() > names_indent.size() ? " " : "")
        .append(names[i])
        .append(i + 1 < names.size() ? "," : "");
  }
  add_line(line, style);
}

void TextTable::append(std::string& out, const Piece& piece) const {
  const bool styled = color_ && piece.style != Style::Plain;
  if (styled) out += escapes.at(static_cast<std::size_t>(piece.style));
  out += piece.text;
  if (styled) out += reset;
}

std::string TextTable::str() const {
  std::string out;
  for (const Line& line : lines_) {
    std::size_t padding =
        line.aligned ? gap : 0;  // Written only before text, so that no line ends in spaces.
    for (std::size_t column = 0; column < line.pieces.size(); ++column) {
      const Piece& piece = line.pieces[column];
      if (!piece.text.empty()) {
        out.append(padding, ' ');
        append(out, piece);
        padding = 0;
      }
      if (line.aligned && widths_[column] > 0)
        padding += std::max(widths_[column], piece.width) - piece.width + gap;
    }
    out += '\n';
  }
  return out;
}

}  // namespace opyard::inspect
