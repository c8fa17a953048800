// A Library turns its users' calls into changes, and commits them or adds them to a staging.

#include <utility>

#include <opyard/detail/fail.h>
#include <opyard/registry/registration.h>

#include "core/base/intern.h"
#include "core/dispatcher/signature_check.h"
#include "core/registry/modules.h"
#include "core/registry/operator_tags.h"
#include "core/registry/owner_name.h"
#include "core/registry/staging.h"
#include "core/registry/validation.h"

namespace opyard {

using detail::Change;
using detail::fail;

struct Library::State {
  static constexpr std::string_view any_namespace = "_";

  State(std::string_view library_namespace, std::optional<Key> key, detail::OwnerName name,
        std::shared_ptr<Change*> staged)
      : name_space(library_namespace),
        default_key(key),
        owner_name(name),
        staging(std::move(staged)),
        owner(staging != nullptr ? (*staging)->owner : detail::next_id()) {
    if (name_space.find_first_of(":.") != std::string::npos ||
        !detail::is_operator_name(name_space + "::f")) {
      fail<RegistrationError>("'{}' cannot be a namespace: use an identifier", name_space);
    }
  }

  detail::Origin origin(SourceLine where) const {
    return {owner_name.current(), detail::intern(where.file != nullptr ? where.file : "?"), where.line};
  }

  std::string qualified(std::string_view name) const {
    if (!detail::is_operator_name(name)) {
      fail<RegistrationError>("'{}' is not an operator's name, such as add.Tensor or aten::add.Tensor", name);
    }
    const std::size_t colons = name.find("::");
    if (colons == std::string_view::npos) {
      if (name_space == any_namespace)
        fail<RegistrationError>("'{}' needs a namespace: this library has none", name);
      // Formatting it would be a tenth of the time that registering takes.
      std::string joined;
      joined.reserve(name_space.size() + 2 + name.size());
      joined.append(name_space).append("::").append(name);
      return joined;
    }
    if (name_space != any_namespace && name.substr(0, colons) != name_space) {
      fail<RegistrationError>(
          "{} is not in this library's namespace, {}. Use a library for {}, or one for _.", name, name_space,
          name.substr(0, colons));
    }
    return std::string(name);
  }

  Key kernel_key() const { return default_key ? *default_key : key(detail::composite_implicit); }

  Change::Addition definition(std::string_view text, const DefinitionOptions& options,
                              SourceLine where) const {
    Schema schema = parse_schema(text);
    schema.name = qualified(schema.name);
    detail::validate(schema);
    auto record = std::make_unique<detail::DefinitionRecord>();
    record->origin = origin(where);
    record->mixes_devices = options.mixes_devices;
    record->inputs = options.inputs;
    record->tags = detail::tags_of_definition(schema, options.tags);
    std::string name = schema.name;
    return {0, std::move(record), std::move(name), std::make_unique<Schema>(std::move(schema))};
  }

  /// With no name, a fallback.
  Change::Addition kernel(std::string name, Key key, Kernel kernel, KernelOptions options,
                          SourceLine where) const {
    const std::string_view what = name.empty() ? std::string_view("a fallback") : name;
    auto record = std::make_unique<detail::KernelRecord>(
        detail::KernelRecord{.origin = origin(where),
                             .key = key,
                             .priority = options.priority,
                             .name = std::string(options.name),
                             .data = std::move(kernel.data_),
                             .test = options.when.test_,
                             .predicate = std::move(options.when.callable_)});
    const detail::KernelData& data = record->data;
    if ((data.boxed != nullptr && data.callable.state == nullptr) ||
        (record->test != nullptr && record->predicate.state == nullptr)) {
      fail<RegistrationError>("{}: the function given for {} is null", what, key.name());
    }
    if (name.empty() && (data.signature != nullptr || !options.signature.empty())) {
      fail<RegistrationError>(
          "a fallback serves every schema, so the one for {} must be a void(BoxedCall&) with no signature",
          key.name());
    }
    if (!options.signature.empty()) {
      record->stated = std::make_unique<Schema>(parse_schema(fmt::format("kernel{}", options.signature)));
      record->written_for = record->stated.get();
    }
    for (const void* code : {reinterpret_cast<void*>(data.boxed), data.callable.state,
                             reinterpret_cast<void*>(record->test), record->predicate.state}) {
      if (code == nullptr) continue;
      detail::CodeHold hold(code, detail::Holder::Kernel);
      const bool held = !record->holds.empty() && record->holds.back().image() == hold.image();
      if (hold.image() != nullptr && !held) record->holds.push_back(std::move(hold));
    }
    return {0, std::move(record), std::move(name), nullptr};
  }

  Registration add_key(unsigned bit, bool explicit_composites, Ref<Backend> backend, SourceLine where) const {
    if ((detail::bit_at(bit) & detail::built_in_bits) != 0 && bit != detail::cuda_bit) {
      fail<RegistrationError>("{} is built in, and cannot be added", detail::bit_name(bit));
    }
    detail::KeyRecord record{origin(where), bit, explicit_composites, std::move(backend)};
    return submit(Change::Addition{0, std::make_unique<detail::KeyRecord>(std::move(record)), {}, nullptr});
  }

  template <class... Additions>
  Registration submit(Additions... additions) const {
    const std::uint64_t id = detail::next_id();
    Change own{owner};
    if (staging != nullptr && *staging == nullptr) {
      fail<RegistrationError>(
          "a block's Library is good only until its plugin has loaded. Make a Library of your own.");
    }
    Change& change = staging != nullptr ? **staging : own;
    // Room for all first, so that a block that catches the error is not left with a part.
    if (const std::size_t size = change.additions.size();
        size + sizeof...(additions) > change.additions.capacity())
      change.additions.reserve((2 * size) + sizeof...(additions));
    ((additions.id = id, change.additions.push_back(std::move(additions))), ...);
    if (staging == nullptr) {
      detail::run_linked_blocks();
      detail::Registry::instance().commit(own);
    }
    return {owner, id};
  }

  const std::string name_space;
  const std::optional<Key> default_key;
  const detail::OwnerName owner_name;
  const std::shared_ptr<Change*> staging;  // Of a block. It points to null once the staging is over.
  const std::uint64_t owner;
};

// The name of the source file is a literal in the caller's own program or library.
Library::Library(std::string_view name_space, SourceLine where)
    : state_(new State(name_space, std::nullopt, detail::OwnerName::at(where.file), nullptr)) {}

Library::Library(std::string_view name_space, Key default_key, SourceLine where)
    : state_(new State(name_space, default_key, detail::OwnerName::at(where.file), nullptr)) {}

Library::~Library() {
  const std::unique_ptr<State> state(state_);
  if (state && state->staging == nullptr) detail::Registry::instance().remove_without_failing(state->owner);
}

Library::State& Library::state() const {
  if (state_ == nullptr) fail<RegistrationError>("this Library has been moved from");
  return *state_;
}

Registration Library::def(std::string_view schema, const DefinitionOptions& options, SourceLine where) {
  return state().submit(state().definition(schema, options, where));
}

Registration Library::def(std::string_view schema_or_name, Kernel kernel, SourceLine where) {
  std::string schema(schema_or_name);
  if (schema.find('(') == std::string::npos) {
    if (kernel.data_.signature == nullptr) {
      fail<RegistrationError>("{}: a schema cannot be inferred from a boxed kernel. Write it out.", schema);
    }
    schema = infer_schema(state().qualified(schema), *kernel.data_.signature);
  }
  Change::Addition definition = state().definition(schema, {}, where);
  Change::Addition body = state().kernel(definition.name, state().kernel_key(), std::move(kernel), {}, where);
  return state().submit(std::move(definition), std::move(body));
}

Registration Library::impl(std::string_view name, Kernel kernel, KernelOptions options, SourceLine where) {
  return impl(name, state().kernel_key(), std::move(kernel), std::move(options), where);
}

Registration Library::impl(std::string_view name, Key key, Kernel kernel, KernelOptions options,
                           SourceLine where) {
  return state().submit(
      state().kernel(state().qualified(name), key, std::move(kernel), std::move(options), where));
}

Registration Library::fallback(Kernel kernel, KernelOptions options, SourceLine where) {
  const std::optional<Key> key = state().default_key;
  if (!key)
    fail<RegistrationError>("a fallback needs a key: pass one, or use OPYARD_LIBRARY_IMPL(_, KEY, m)");
  return fallback(*key, std::move(kernel), std::move(options), where);
}

Registration Library::fallback(Key key, Kernel kernel, KernelOptions options, SourceLine where) {
  return state().submit(state().kernel({}, key, std::move(kernel), std::move(options), where));
}

Registration Library::backend(std::string_view name, Ref<Backend> backend, BackendOptions options,
                              SourceLine where) {
  if (!backend) fail<RegistrationError>("the Backend given for {} is null", name);
  return state().add_key(detail::reserve_backend(name), options.explicit_composites, std::move(backend),
                         where);
}

Registration Library::layout(std::string_view name, LayoutOptions options, SourceLine where) {
  return state().add_key(detail::reserve_layout(name), options.explicit_composites, nullptr, where);
}

Registration Library::layer(std::string_view name, LayerPlace place, SourceLine where) {
  return state().add_key(detail::reserve_layer(name, place.neighbour_, place.is_above_),
                         /*explicit_composites=*/false, nullptr, where);
}

void Registration::remove() const {
  if (owner_ != 0 && !detail::Staging::withdraw(owner_, id_))
    detail::Registry::instance().remove(owner_, id_);
}

namespace detail {
namespace {

constinit thread_local Staging* innermost_staging = nullptr;

}  // namespace

struct LibraryAccess {
  template <class... Args>
  static Library make(const Args&... args) {
    return Library(new Library::State(args...));
  }
};

Staging::Staging(std::string_view owner_name)
    : owner_name_(intern(owner_name)), outer_(std::exchange(innermost_staging, this)) {}

Staging::~Staging() {
  innermost_staging = outer_;
  *link_ = nullptr;
}

Library Staging::library(std::string_view name_space, std::optional<Key> default_key) {
  namespaces.emplace_back(name_space);
  return LibraryAccess::make(name_space, default_key, OwnerName(owner_name_), link_);
}

bool Staging::is_under_way() noexcept { return innermost_staging != nullptr; }

bool Staging::withdraw(std::uint64_t owner, std::uint64_t id) {
  Staging* staging = innermost_staging;
  while (staging != nullptr && staging->change.owner != owner) staging = staging->outer_;
  return staging != nullptr &&
         std::erase_if(staging->change.additions,
                       [&](const Change::Addition& addition) { return addition.id == id; }) > 0;
}

}  // namespace detail
}  // namespace opyard
