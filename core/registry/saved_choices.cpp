#include "core/registry/saved_choices.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/detail/steering.h>
#include <opyard/detail/terminal_safe.h>

#include "core/plugin/sibling_libraries.h"
#include "core/registry/registry.h"
#include "core/registry/staging.h"
#include "core/registry/steering.h"

namespace opyard::detail {
namespace {

constinit std::atomic<ChoiceFile (*)(const std::string&)> choice_reader{nullptr};
/// Keeps a thread that is late with the variable's file from undoing a later load. It is taken before the
/// registry's lock.
constinit RecursiveMutex choices_mutex;

void check_measured_call(const MeasuredCall& call) {
  if (!is_operator_name(call.op) || call.op.find("::") == std::string::npos)
    fail<Error>("'{}' is not an operator's full name, such as aten::add.Tensor", terminal_safe(call.op));
  const Key backend = key(call.key);
  if (is_alias(backend) || (KeyAccess::info(backend)->bits & layer_bits) != 0)
    fail<Error>("{}: a choice is for a backend or a layout, such as CPU, and {} is neither", call.op,
                call.key);
  // Any other name waits for its plugin, as a device's name such as "cpu" would do for ever.
  for (unsigned bit = 0; bit < max_backends; ++bit) {
    if (const std::string name = bit_name(bit);
        name != call.key && ::strcasecmp(name.c_str(), call.key.c_str()) == 0)
      fail<Error>("{}: the key '{}' is spelt {}", call.op, call.key, name);
  }
  if (call.kernel.empty()) fail<Error>("{}: a choice names no kernel", call.op);
  for (const MeasuredCall::Operand& tensor : call.tensors) {
    dtype_info(tensor.dtype);
    if (std::ranges::any_of(tensor.shape, [](std::int64_t size) { return size < -1; }))
      fail<Error>("{}: a choice has a negative size", call.op);
  }
}

/// By operator and key.
std::map<std::pair<std::string, std::string>, std::vector<MeasuredCall>> grouped_calls(
    std::span<const MeasuredCall> calls) {
  constexpr std::string_view no_overload = ".default";
  std::map<std::pair<std::string, std::string>, std::vector<MeasuredCall>> groups;
  for (MeasuredCall call : calls) {
    if (call.op.ends_with(no_overload)) call.op.resize(call.op.size() - no_overload.size());
    check_measured_call(call);
    auto& group = groups[{call.op, call.key}];
    group.push_back(std::move(call));
  }
  for (const auto& [place, group] : groups) {
    std::set<std::string_view> kernels;
    for (const MeasuredCall& call : group) kernels.insert(call.kernel);
    if (kernels.size() > ChoiceTable::max_kernels)
      fail<Error>("{}: the choices for {} name more than {} kernels", place.first, place.second,
                  ChoiceTable::max_kernels);
  }
  return groups;
}

void install_file(const ChoiceFile& file) {
  std::multimap<std::string, std::shared_ptr<const ChoiceTable>> tables;
  for (auto& [place, group] : grouped_calls(file.calls))
    tables.emplace(place.first, std::make_shared<const ChoiceTable>(file.path, std::move(group)));
  Registry::instance().steer([&](NameIndex& names, Registry::Steerings& changed) {
    for (const auto& [name, table] : tables) {
      OperatorEntry& op = names.find_or_add(name);
      std::unique_ptr<Steering>& steering = changed[&op];
      if (!steering) steering = copy_steering(op);
      std::erase(steering->choices, steering->choices_at(table->key()));
      steering->choices.push_back(table);
    }
  });
}

}  // namespace

constinit std::atomic<bool> choices_variable_waits{true};

void read_choices_variable() {
  const char* const path = secure_getenv("OPYARD_CHOICES");
  if (path != nullptr && *path != '\0') {
    // A bad file is no fault of the library whose block is running.
    if (Staging::is_under_way()) return;
    try {
      if (choice_reader == nullptr) load_sibling_library("libopyard_layers");
      const auto read = choice_reader.load();
      if (read == nullptr)
        throw Error("choices need libopyard_layers, which is not installed beside libopyard");
      const ChoiceFile file = read(path);
      const std::lock_guard lock(choices_mutex);
      if (choices_variable_waits) install_file(file);
      choices_variable_waits = false;
    } catch (const Error& error) {
      fail<Error>("OPYARD_CHOICES: {}\n  Mend the file, or unset the variable.", error.what());
    }
  }
  choices_variable_waits = false;
}

void check_choices(std::span<const MeasuredCall> calls) { grouped_calls(calls); }

void install_choices(const ChoiceFile& file) {
  apply_choices_variable();
  install_file(file);
}

void remove_choices() {
  const std::lock_guard lock(choices_mutex);
  Registry::instance().steer([](NameIndex& names, Registry::Steerings& changed) {
    for (OperatorEntry& op : names.entries()) {
      if (op.steering && !op.steering->choices.empty()) (changed[&op] = copy_steering(op))->choices.clear();
    }
  });
  choices_variable_waits = false;
}

void set_choice_reader(ChoiceFile (*reader)(const std::string& path)) noexcept { choice_reader = reader; }

}  // namespace opyard::detail
