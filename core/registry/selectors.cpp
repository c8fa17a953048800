#include "core/registry/selectors.h"

#include <algorithm>
#include <charconv>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "core/plugin/plugin_file.h"
#include "core/registry/registry.h"

namespace opyard::detail {
namespace {

constexpr std::string_view built_in_selector = "builtin";
constexpr std::size_t max_listed_ids = 12;

/// A selector names the kernels that it fits best. So "fast" is the kernel of that name, even in libfast.so.
enum class Fit : std::uint8_t { None, Abbreviated, Exact };

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_opyards_own(const KernelRecord& kernel) {
  const std::string_view file = last_part(*kernel.origin.owner);
  return file.starts_with("libopyard_ops") || file.starts_with("libopyard_cuda");
}

/// "libdemo.so" is also "libdemo", "demo.so" and "demo".
bool abbreviates(std::string_view text, std::string_view file) {
  const auto fits = [&](std::string_view name) {
    return !text.empty() && name.starts_with(text) &&
           (name.size() == text.size() || name[text.size()] == '.');
  };
  return fits(file) || (file.starts_with("lib") && fits(file.substr(3)));
}

Fit fit_of_plugin(const KernelRecord& kernel, std::string_view text) {
  const std::string_view owner = *kernel.origin.owner;
  if (text == owner || (text == built_in_selector && is_opyards_own(kernel))) return Fit::Exact;
  const std::string& path = Registry::instance().path_of_owner(kernel.origin.owner);
  if (text.find('/') != std::string_view::npos && path.starts_with('/')) {
    if (const std::optional<FileId> file = file_at(path); file && file == file_at(std::string(text)))
      return Fit::Exact;
  }
  // By the end of its path, which holds in any current folder.
  const auto folders = [](std::string_view whole) {
    return "/" + std::string(whole, 0, whole.rfind('/') + 1);
  };
  return abbreviates(last_part(text), last_part(path)) && folders(path).ends_with(folders(text))
             ? Fit::Abbreviated
             : Fit::None;
}

std::string file_and_line(const KernelRecord& kernel) {
  return fmt::format("{}:{}", last_part(*kernel.origin.file), kernel.origin.line);
}

Fit fit_of(const KernelRecord& kernel, std::string_view selector) {
  if (selector.empty() || kernel.is_fallthrough()) return Fit::None;
  const auto is_own = [&](std::string_view text) {
    return !text.empty() && (text == kernel.name || text == kernel.key.name());
  };
  if (is_own(selector)) return Fit::Exact;
  Fit best = fit_of_plugin(kernel, selector);
  // A plugin's name, and a kernel's, may have colons too.
  for (std::size_t colon = selector.find(':'); colon != std::string_view::npos;
       colon = selector.find(':', colon + 1)) {
    const std::string_view rest = selector.substr(colon + 1);
    if (is_own(rest) || rest == std::to_string(kernel.origin.line) || rest == file_and_line(kernel))
      best = std::max(best, fit_of_plugin(kernel, selector.substr(0, colon)));
  }
  return best;
}

KernelList best_fitting(const OperatorEntry& op, std::string_view selector) {
  KernelList found;
  Fit best = Fit::Abbreviated;
  for (const KernelRecord* kernel : op.kernels) {
    const Fit fit = fit_of(*kernel, selector);
    if (fit < best) continue;
    if (std::exchange(best, fit) != fit) found.clear();
    found.push_back(kernel);
  }
  std::ranges::sort(found, {}, &KernelRecord::age);
  return found;
}

/// Whether `other`, picked together with `kernel`, would run in its place in some call.
bool would_displace(const KernelRecord& other, const KernelRecord& kernel) {
  if (other.key == kernel.key) return true;
  if (!is_alias(kernel.key)) return false;
  const bool is_derivative = other.key.name().starts_with(autograd_alias);
  if (kernel.key.name() == autograd_alias) return is_derivative;
  if (is_alias(other.key)) return other.key.name() == composite_explicit;
  return (KeyAccess::info(other.key)->bits & layer_bits) == 0;
}

std::string list_ids(const OperatorEntry& op, const KernelList& kernels) {
  std::string text;
  for (std::size_t i = 0; i < std::min(kernels.size(), max_listed_ids); ++i) {
    const KernelRecord& kernel = *kernels[i];
    text += "\n  " + terminal_safe(fmt::format("{}  ({}, {})", kernel_id(op, kernel), kernel.key.name(),
                                               kernel.origin.brief()));
  }
  if (kernels.size() > max_listed_ids)
    text += fmt::format("\n  and {} more", kernels.size() - max_listed_ids);
  return text;
}

}  // namespace

KernelList kernels_fitting(const OperatorEntry& op, std::string_view selector) {
  KernelList found = best_fitting(op, selector);
  const std::size_t mark = selector.rfind('#');
  if (!found.empty() || mark == std::string_view::npos) return found;
  const std::string_view digits = selector.substr(mark + 1);
  std::size_t place = 0;
  if (std::from_chars(digits.begin(), digits.end(), place).ptr != digits.end()) return {};
  found = best_fitting(op, selector.substr(0, mark));
  if (place == 0 || place > found.size()) return {};
  return {found[place - 1]};
}

KernelList select_kernels(const OperatorEntry& op, std::string_view selector) {
  KernelList found = kernels_fitting(op, selector);
  if (found.empty()) {
    const KernelList all = listed_kernels(op);
    fail<LookupError>("{} has no kernel '{}'. It has{}{}", op.name, terminal_safe(selector),
                      all.empty() ? " none at all." : ":", list_ids(op, all));
  }
  KernelList rivals = found;
  std::erase_if(rivals, [&](const KernelRecord* kernel) {
    return std::ranges::count(found, kernel->key, &KernelRecord::key) == 1;
  });
  if (!rivals.empty()) {
    fail<LookupError>("{}: '{}' is ambiguous. Name one of these kernels:{}", op.name, terminal_safe(selector),
                      list_ids(op, rivals));
  }
  return found;
}

std::string kernel_id(const OperatorEntry& op, const KernelRecord& kernel) {
  const auto names_it = [&](const std::string& selector) {
    const KernelList found = kernels_fitting(op, selector);
    // With two at another key, the selector would be refused as ambiguous.
    const auto is_obstacle = [&](const KernelRecord* other) {
      return other != &kernel && (would_displace(*other, kernel) ||
                                  std::ranges::count(found, other->key, &KernelRecord::key) > 1);
    };
    return std::ranges::count(found, &kernel) == 1 && std::ranges::none_of(found, is_obstacle);
  };
  const std::string plugin = is_opyards_own(kernel) ? std::string(built_in_selector) : *kernel.origin.owner;
  const std::string by_line = fmt::format("{}:{}", plugin, kernel.origin.line);
  // Those that outlast an edit of the source come first.
  for (const std::string& selector :
       {kernel.name, plugin, plugin + ':' + kernel.name, fmt::format("{}:{}", plugin, kernel.key.name()),
        by_line, plugin + ':' + file_and_line(kernel)}) {
    if (names_it(selector)) return selector;
  }
  const KernelList alike = kernels_fitting(op, by_line);
  return fmt::format("{}#{}", by_line, std::ranges::find(alike, &kernel) - alike.begin() + 1);
}

KernelList listed_kernels(const OperatorEntry& op) {
  KernelList kernels(op.kernels.begin(), op.kernels.end());
  std::erase_if(kernels, [](const KernelRecord* kernel) { return kernel->is_fallthrough(); });
  const LiveKeys& keys = Registry::instance().routing().keys;
  std::ranges::sort(
      kernels, [&](const KernelRecord* a, const KernelRecord* b) { return is_listed_before(keys, a, b); });
  return kernels;
}

}  // namespace opyard::detail
