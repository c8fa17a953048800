#pragma once

// The boxing traits of the containers that own their elements: vectors, tuples and Dict.

#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <utility>
#include <vector>

#include <opyard/value/boxing.h>

namespace opyard {

/// The C++ type of `Dict(K, V)`: its entries, in order.
template <class K, class V>
struct Dict : std::vector<std::pair<K, V>> {
  using std::vector<std::pair<K, V>>::vector;

  /// The value for `key`, or null. It searches from the start.
  const V* find(const K& key) const {
    for (const auto& entry : *this) {
      if (detail::Boxing<K>::box(entry.first) == detail::Boxing<K>::box(key)) return &entry.second;
    }
    return nullptr;
  }
};

namespace detail {

/// Builds an owning list, tuple or dict, one element at a time.
class OPYARD_API ContainerBuilder {
 public:
  ContainerBuilder(opyard_tag tag, std::size_t capacity);

  /// The element must be of the kind that the tag stores.
  void add(Value element) noexcept;
  Value finish() noexcept { return std::move(container_); }

 private:
  Value container_;
};

template <HasBoxing T>
struct Boxing<std::vector<T>> {
  static constexpr TypeSpec type = container_of<T>(TypeKind::List);

  static auto box(const std::vector<T>& items) {
    if constexpr (list_tag<T> != OPYARD_LIST && !std::same_as<T, bool>) {
      return Boxing<std::span<const T>>::box(items);
    } else {
      ContainerBuilder list(list_tag<T>, items.size());
      for (const T& item : items) list.add(Boxing<T>::box(item));
      return list.finish();
    }
  }

  static std::vector<T> unbox(const ValueView& value) {
    if constexpr (list_tag<T> != OPYARD_LIST) {
      return {unbox_array<T>(value).begin(), unbox_array<T>(value).end()};
    } else {
      std::vector<T> items;
      items.reserve(value.items().size());
      for (const ValueView& item : value.items()) items.emplace_back(Boxing<T>::unbox(item));
      return items;
    }
  }
};

template <HasBoxing... Ts>
struct Boxing<std::tuple<Ts...>> {
  static constexpr TypeSpec type = container_of<Ts...>(TypeKind::Tuple);

  static Value box(const std::tuple<Ts...>& items) {
    ContainerBuilder tuple(OPYARD_TUPLE, sizeof...(Ts));
    std::apply([&](const Ts&... item) { (tuple.add(Boxing<Ts>::box(item)), ...); }, items);
    return tuple.finish();
  }

  static std::tuple<Ts...> unbox(const ValueView& value) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<Ts...>(Boxing<Ts>::unbox(value.items()[I])...);
    }(std::index_sequence_for<Ts...>());
  }
};

template <HasBoxing K, HasBoxing V>
struct Boxing<Dict<K, V>> {
  static constexpr TypeSpec type = container_of<K, V>(TypeKind::Dict);

  static Value box(const Dict<K, V>& entries) {
    ContainerBuilder dict(OPYARD_DICT, 2 * entries.size());
    for (const auto& entry : entries) {
      dict.add(Boxing<K>::box(entry.first));
      dict.add(Boxing<V>::box(entry.second));
    }
    return dict.finish();
  }

  static Dict<K, V> unbox(const ValueView& value) {
    const std::span<const ValueView> items = value.items();
    Dict<K, V> entries;
    entries.reserve(items.size() / 2);
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      entries.emplace_back(Boxing<K>::unbox(items[i]), Boxing<V>::unbox(items[i + 1]));
    }
    return entries;
  }
};

}  // namespace detail
}  // namespace opyard
