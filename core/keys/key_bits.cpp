#include <opyard/detail/key_bits.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <mutex>
#include <unordered_map>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>

namespace opyard {
namespace detail {
namespace {

constexpr std::size_t max_key_name = 128;

void check_name(std::string_view name) {
  const auto is_word = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  if (name.empty() || name.size() > max_key_name || !std::ranges::all_of(name, is_word) ||
      std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
    fail<ArgumentError>("'{}' cannot name a key: use an identifier of at most {} characters, such as CPU",
                        name.substr(0, max_key_name), max_key_name);
  }
}

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

class KeyNames {
 public:
  /// Never destroyed, since keys stay valid during exit.
  static KeyNames& instance() {
    static auto* const names = new KeyNames;
    return *names;
  }

  KeyInfo& intern(std::string_view name) {
    if (const auto known = by_name_.find(name); known != by_name_.end()) return *known->second;
    KeyInfo& info = infos_.emplace_back();
    info.name = name;
    by_name_.emplace(info.name, &info);
    return info;
  }

  std::string runtime_name(unsigned functionality, unsigned backend) const {
    if (functionality == dense_bit) return bits[backend];
    return is_per_backend(functionality) ? bits[functionality] + bits[backend] : bits[functionality];
  }

  /// Gives `position` its name, and brings into being the keys that follow from it.
  void assign(unsigned position, std::string_view name) try {
    bits[position] = name;
    std::vector<std::pair<KeyInfo*, std::uint64_t>> keys;
    for (unsigned functionality = dense_bit; functionality < bits.size(); ++functionality) {
      if (bits[functionality].empty()) continue;
      if (!is_per_backend(functionality)) {
        if (functionality == position) keys.emplace_back(&intern(name), bit_at(position));
        continue;
      }
      for (unsigned backend = 0; backend < max_backends; ++backend) {
        if (bits[backend].empty() || (functionality != position && backend != position)) continue;
        keys.emplace_back(&intern(runtime_name(functionality, backend)),
                          bit_at(functionality) | bit_at(backend));
      }
    }
    for (const auto& [info, key_bits] : keys) {
      if (info->bits != 0 || info->name == composite_explicit || info->name == composite_implicit) {
        fail<RegistrationError>("cannot add '{}': there is a key named {} already", name, info->name);
      }
    }
    for (const auto& [info, key_bits] : keys) info->bits = key_bits;
  } catch (...) {
    bits[position].clear();
    throw;
  }

  /// The bit that `name` has already, which must be among `kind`.
  std::optional<unsigned> assigned(std::string_view name, std::uint64_t kind) const {
    check_name(name);
    for (unsigned position = 0; position < bits.size(); ++position) {
      // Devices are named in lower case, so two backends must differ in more than that.
      if (!same_but_for_case(bits[position], name)) continue;
      if (bits[position] == name && (bit_at(position) & kind) != 0) return position;
      fail<RegistrationError>("cannot add '{}': the name {} has been taken in this process", name,
                              bits[position]);
    }
    return std::nullopt;
  }

  unsigned reserve(std::string_view name, std::uint64_t kind, std::string_view what) {
    if (const auto position = assigned(name, kind)) return *position;
    for (unsigned position = 0; position < bits.size(); ++position) {
      if ((bit_at(position) & kind) == 0 || !bits[position].empty()) continue;
      assign(position, name);
      return position;
    }
    fail<RegistrationError>(
        "cannot add '{}': a process can name at most {} {}, built-in and unloaded ones included", name,
        __builtin_popcountll(kind), what);
  }

  std::string suggestion(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const KeyInfo& info : infos_) {
      if (info.bits != 0) names.push_back(info.name);
    }
    return did_you_mean(name, names);
  }

  Mutex mutex;
  std::array<std::string, 64> bits;

 private:
  KeyNames() {
    assign(dense_bit, "Dense");
    assign(autograd_bit, autograd_alias);
    assign(tracer_bit, "Tracer");
    assign(profiler_bit, "Profiler");
    assign(cpu_bit, "CPU");
    assign(cuda_bit, "CUDA");
    assign(meta_bit, "Meta");
    intern(autograd_alias).bits = bit_at(autograd_bit);
  }

  std::deque<KeyInfo> infos_;
  std::unordered_map<std::string_view, KeyInfo*> by_name_;  // Abseil's does not survive a failed allocation.
};

/// The free bit nearest to `anchor` on one side, short of the next built-in key. The bit beside a built-in
/// anchor goes last, which leaves room to put a later layer between the two.
std::optional<unsigned> free_bit_beside(const KeyNames& names, unsigned anchor, bool above) {
  std::optional<unsigned> last_resort;
  const int step = above ? 1 : -1;
  for (unsigned position = anchor + step; position >= first_layer_bit && position < 64; position += step) {
    if ((bit_at(position) & built_in_bits) != 0) break;
    if (!names.bits[position].empty()) continue;
    if (position != anchor + step || (bit_at(anchor) & built_in_bits) == 0) return position;
    last_resort = position;
  }
  return last_resort;
}

}  // namespace

bool is_alias(Key key) {
  return key.name() == composite_explicit || key.name() == composite_implicit || key.name() == autograd_alias;
}

Key runtime_key(unsigned functionality, unsigned backend) {
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  return KeyAccess::key(&names.intern(names.runtime_name(functionality, backend)));
}

std::optional<Key> highest_key(std::uint64_t bits) {
  if ((bits & ~backend_bits) == 0) return std::nullopt;
  return runtime_key(highest_bit(bits), highest_bit((bits & backend_bits) | 1));
}

std::string bit_name(unsigned position) {
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  return names.bits.at(position);
}

unsigned reserve_backend(std::string_view name) {
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  return names.reserve(name, backend_bits, "backends");
}

unsigned reserve_layout(std::string_view name) {
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  return names.reserve(name, layout_bits, "layouts");
}

unsigned reserve_layer(std::string_view name, Key neighbour, bool above) {
  const std::string_view side = above ? "above" : "below";
  unsigned anchor = highest_bit(KeyAccess::bits(neighbour));
  if (anchor < first_layer_bit) {
    if (!above)
      fail<RegistrationError>("cannot add '{}' below {}: backends come last", name, neighbour.name());
    anchor = first_layer_bit - 1;
  }

  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  if (const auto position = names.assigned(name, layer_bits & ~built_in_bits)) {
    if (above ? *position > anchor : *position < anchor) return *position;
    fail<RegistrationError>(
        "cannot put '{}' {} {}: a layer keeps its first place for the life of the process", name, side,
        neighbour.name());
  }
  const auto position = free_bit_beside(names, anchor, above);
  if (!position) {
    fail<RegistrationError>(
        "cannot add '{}': there is no room for another layer {} {}. Choose another place.", name, side,
        neighbour.name());
  }
  names.assign(*position, name);
  return *position;
}

}  // namespace detail

using detail::KeyAccess;
using detail::KeyNames;

Key key(std::string_view name) {
  detail::check_name(name);
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  return KeyAccess::key(&names.intern(name));
}

std::string_view Key::name() const noexcept { return info_->name; }

KeySet::KeySet(Key key) : bits_(KeyAccess::info(key)->bits) {
  if (bits_ != 0) return;
  if (detail::is_alias(key)) {
    detail::fail<LookupError>("{} is an alias: kernels are registered at it, but no call carries it",
                              key.name());
  }
  KeyNames& names = KeyNames::instance();
  const std::lock_guard lock(names.mutex);
  detail::fail<LookupError>("there is no key named {}.{}", key.name(), names.suggestion(key.name()));
}

std::string KeySet::to_string() const {
  std::string text;
  for (std::uint64_t left = bits_; const auto key = detail::highest_key(left);
       left ^= detail::bit_at(detail::highest_bit(left))) {
    if (!text.empty()) text += ", ";
    text += key->name();
  }
  return text;
}

}  // namespace opyard
