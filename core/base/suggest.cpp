#include <opyard/detail/suggest.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace opyard::detail {
namespace {

constexpr std::size_t max_suggestions = 3;
constexpr std::size_t max_distance = 3;
constexpr std::size_t max_compared_length = 256;  // The comparison is quadratic.

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// Insertions, deletions, substitutions and swaps of neighbours. Case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates) {
  if (name.size() > max_compared_length) return {};
  std::size_t best = std::clamp<std::size_t>(name.size() / 3, 1, max_distance);
  std::vector<std::string_view> nearest;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > name.size() + best || name.size() > candidate.size() + best) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance > best) continue;
    if (distance < best) nearest.clear();
    best = distance;
    nearest.push_back(candidate);
  }
  if (nearest.empty()) return {};

  std::ranges::sort(nearest);
  nearest.erase(std::ranges::unique(nearest).begin(), nearest.end());
  nearest.resize(std::min(nearest.size(), max_suggestions));
  std::string text = " Did you mean ";
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    if (i > 0) text += i + 1 == nearest.size() ? " or " : ", ";
    text += nearest[i];
  }
  return text + '?';
}

}  // namespace opyard::detail
