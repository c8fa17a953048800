// Owning, comparing and printing boxed values.

#include <cstring>
#include <new>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/generator_watch.h>
#include <opyard/detail/layout.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/value/containers.h>

namespace opyard {
namespace detail {
namespace {

std::size_t element_bytes(std::uint32_t tag) {
  if (tag_sets::with_items.contains(static_cast<Tag>(tag))) return sizeof(opyard_value);
  return tag == OPYARD_STR || tag == OPYARD_BOOL_LIST ? 1 : sizeof(std::int64_t);
}

opyard_value allocate_array(std::uint32_t tag, std::size_t capacity) {
  if (capacity > UINT32_MAX) throw_too_long(capacity);
  return {tag, 0, {.pointer = capacity == 0 ? nullptr : operator new(capacity * element_bytes(tag))}};
}

}  // namespace

ContainerBuilder::ContainerBuilder(opyard_tag tag, std::size_t capacity)
    : container_(detail::adopt_value(allocate_array(tag, capacity))) {}

void ContainerBuilder::add(Value element) noexcept {
  opyard_value container = release_value(std::move(container_));
  const std::size_t bytes = element_bytes(container.tag);
  void* place = static_cast<std::byte*>(const_cast<void*>(container.as.pointer)) + (container.size++ * bytes);
  const opyard_value item = release_value(std::move(element));
  if (view_of(container).is_in(tag_sets::with_items)) {
    new (place) ValueView(view_of(item));
  } else if (container.tag == OPYARD_BOOL_LIST) {
    new (place) bool(item.as.integer != 0);
  } else {
    std::memcpy(place, &item.as, bytes);
  }
  container_ = detail::adopt_value(container);
}

opyard_value clone(opyard_value value) {
  const ValueView view = view_of(value);
  if (value.tag == OPYARD_TENSOR) {
    TensorAccess::get(view.tensor())->owners.retain();
    return value;
  }
  if (value.tag == OPYARD_OBJECT) {
    retain(object_in(view));
    return value;
  }
  if (!view.is_in(tag_sets::nested)) {
    opyard_value copy = allocate_array(value.tag, value.size);
    copy.size = value.size;
    if (value.size > 0) {
      std::memcpy(const_cast<void*>(copy.as.pointer), value.as.pointer,
                  value.size * element_bytes(value.tag));
    }
    return copy;
  }
  ContainerBuilder copy(static_cast<opyard_tag>(value.tag), value.size);
  for (std::size_t i = 0; i < value.size; ++i) copy.add(element_at(view, i));
  return release_value(copy.finish());
}

void dispose(opyard_value value) noexcept {
  void* pointer = const_cast<void*>(value.as.pointer);
  if (value.tag == OPYARD_TENSOR) {
    TensorAccess::adopt(static_cast<TensorImpl*>(pointer));
  } else if (value.tag == OPYARD_OBJECT) {
    release(*static_cast<const Object*>(pointer));
  } else {
    if (view_of(value).is_in(tag_sets::nested)) {
      for (std::size_t i = 0; i < value.size; ++i) detail::adopt_value(raw(element_at(view_of(value), i)));
    }
    operator delete(pointer);
  }
}

GeneratorState::~GeneratorState() = default;

void throw_too_long(std::size_t size) {
  fail<ArgumentError>("a string or list holds at most {} elements, not {}", UINT32_MAX, size);
}

void throw_not_an_integer(double value) { fail<ArgumentError>("{} does not fit a 64-bit integer", value); }

void throw_wrong_length(ValueView list, std::size_t wanted) {
  fail<ArgumentError>("expected a list of {} elements, got {}", wanted, list.to_string());
}

void throw_wrong_class(ValueView value, std::string_view wanted) {
  if (value.is_none()) fail<ArgumentError>("expected {}, got None", wanted);
  fail<ArgumentError>("expected {}, got an object of another C++ class with that name", wanted);
}

}  // namespace detail

namespace {
constinit std::atomic<void (*)(const Generator&)> generator_watcher{nullptr};
}  // namespace

void detail::set_generator_watcher(void (*watcher)(const Generator&)) noexcept {
  generator_watcher = watcher;
}

Generator::Generator(std::uint64_t seed) : state_(make_ref<detail::GeneratorState>(seed)) {
  if (const auto watcher = generator_watcher.load()) watcher(*this);
}

std::uint64_t Scalar::to_uint() const {
  if (exceeds_int64() || (holds_int64() && bits_ >= 0)) return static_cast<std::uint64_t>(bits_);
  if (!holds_int64() && real() > -1 && real() < 0x1p64) {
    const auto whole = static_cast<std::uint64_t>(real());
    if (is_float() || (imag() == 0 && static_cast<double>(whole) == real())) return whole;
  }
  detail::fail<ArgumentError>("uint64 cannot hold {}", ValueView(*this).to_string());
}

void Scalar::refuse(Scalar value, const char* wanted) {
  const std::string_view op = detail::running_operator();
  detail::fail<ArgumentError>("{}{}{} does not fit {}", op, op.empty() ? "" : ": ",
                              ValueView(value).to_string(), wanted);
}

Value Value::of(Tag container, std::span<const ValueView> items) {
  if (!tag_sets::with_items.contains(container) || (container == Tag::Dict && items.size() % 2 != 0)) {
    detail::fail<ArgumentError>("Value::of makes a List, a Tuple, or a Dict from keys and values in turn");
  }
  return detail::box_array(static_cast<opyard_tag>(container), items.data(), items.size());
}

bool ValueView::operator==(const ValueView& other) const {
  if (tag() != other.tag()) return false;
  if (is_none()) return true;
  if (is_in(tag_sets::numbers)) return to<Scalar>() == other.to<Scalar>();
  if (tag() == Tag::Str) return to<std::string_view>() == other.to<std::string_view>();
  if (!is_in(tag_sets::containers)) return raw_.as.integer == other.raw_.as.integer;
  if (raw_.size != other.raw_.size) return false;
  for (std::size_t i = 0; i < raw_.size; ++i) {
    if (detail::element_at(*this, i) != detail::element_at(other, i)) return false;
  }
  return true;
}

namespace {

constexpr std::size_t max_printed_elements = 8;
constexpr std::size_t max_printed_text = 40;

std::string text_to_string(std::string_view text) {
  if (text.size() <= max_printed_text) return fmt::format("\"{}\"", text);
  std::size_t cut = max_printed_text;
  while (cut > 0 && (static_cast<unsigned char>(text[cut]) & 0xC0U) == 0x80U)
    --cut;  // Not within a character.
  return fmt::format("\"{}...\"", text.substr(0, cut));
}

std::string container_to_string(ValueView container) {
  const bool is_dict = container.tag() == Tag::Dict;
  const std::string_view brackets = is_dict ? "{}" : container.tag() == Tag::Tuple ? "()" : "[]";
  std::string text(1, brackets[0]);
  for (std::size_t i = 0; i < detail::raw(container).size; ++i) {
    if (i > 0) text += is_dict && i % 2 == 1 ? ": " : ", ";
    if (i == max_printed_elements) return text + "..." + brackets[1];
    text += detail::element_at(container, i).to_string();
  }
  return text + brackets[1];
}

}  // namespace

std::string ValueView::to_string() const {
  switch (tag()) {
    case Tag::None: return "None";
    case Tag::Bool: return to<bool>() ? "True" : "False";
    case Tag::Int: return std::to_string(to<std::int64_t>());
    case Tag::UInt: return std::to_string(to<Scalar>().to_uint());
    case Tag::Float: {
      const std::string text = fmt::format("{}", to<double>());
      return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
    }
    case Tag::Complex: {
      const Complex<double> number = to<Scalar>().to_complex();
      return fmt::format("{}{:+}j", number.real(), number.imag());
    }
    case Tag::ScalarType: return std::string(opyard::to_string(to<ScalarType>()));
    case Tag::Layout: return std::string(opyard::to_string(to<Layout>()));
    case Tag::MemoryFormat: return std::string(opyard::to_string(to<MemoryFormat>()));
    case Tag::Device: return to<Device>().to_string();
    case Tag::Tensor:
      return fmt::format(
          "Tensor({}{}, {})", opyard::to_string(tensor().dtype()), opyard::to_string(tensor().sizes()),
          tensor().is_strided() ? tensor().device().to_string() : detail::layout_key_name(tensor()));
    case Tag::Object: return fmt::format("<{}>", detail::class_name(detail::object_in(*this)));
    case Tag::Str: return text_to_string(to<std::string_view>());
    default: return container_to_string(*this);
  }
}

}  // namespace opyard
