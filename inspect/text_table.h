#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opyard::inspect {

enum class Style : std::uint8_t { Plain, Bold, Faint, Red, Green, Yellow, Cyan };

/// Rows in aligned columns, mixed with lines that span them all. All text is made safe for a terminal.
class TextTable {
 public:
  struct Cell {
    std::string_view text;
    Style style = Style::Plain;
  };

  explicit TextTable(bool color) : color_(color) {}

  /// An indented row. A column that is empty in every row takes no room.
  void add_row(std::span<const Cell> cells);
  void add_row(std::initializer_list<Cell> cells) { add_row(std::span(cells)); }
  void add_line(std::string_view text = {}, Style style = Style::Plain);
  /// Lines beneath a row: `lead`, then `names` with commas, wrapped to a readable width.
  void add_names(std::string_view lead, std::span<const std::string> names, Style style = Style::Faint);

  std::string str() const;

 private:
  struct Piece {
    std::string text;
    std::size_t width;
    Style style;
  };
  struct Line {
    std::vector<Piece> pieces;
    bool aligned;
  };

  static Piece make_piece(Cell cell);
  void append(std::string& out, const Piece& piece) const;

  bool color_;
  std::vector<Line> lines_;
  std::vector<std::size_t> widths_;
};

}  // namespace opyard::inspect
