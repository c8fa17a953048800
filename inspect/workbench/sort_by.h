#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace opyard::workbench {

/// A stable sort of a short list. Clang warns of a deprecated function inside libstdc++ 12's own.
template <class T, class Key>
void sort_by(std::vector<T>& items, Key key) {
  for (auto next = items.begin(); next != items.end(); ++next)
    std::rotate(std::ranges::upper_bound(items.begin(), next, std::invoke(key, *next), {}, key), next,
                next + 1);
}

}  // namespace opyard::workbench
