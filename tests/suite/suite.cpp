#include "suite/suite.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>
#include <hwy/targets.h>

#include <opyard/schema/schema.h>

#include "suite/comparison.h"
#include "suite/placed_call.h"

namespace opyard::suite {
namespace {

/// The message of the `E` that the call throws.
template <class E>
std::string refusal_of(const PlacedCall& call) {
  try {
    call.run();
  } catch (const E& error) {
    return error.what();
  }
  throw std::runtime_error("it was not refused");
}

std::string layouts_of(const std::vector<Tensor>& tensors) {
  std::string text;
  for (const Tensor& tensor : tensors) {
    text += fmt::format("{}{}", to_string(tensor.dtype()), to_string(tensor.sizes()));
    text += tensor.numel() == 0 ? " " : to_string(tensor.strides()) + " ";
  }
  return text;
}

void check_aliases(const PlacedCall& call, const std::vector<Value>& results, const Options& options) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Type& type = call.schema().returns[i].type;
    const bool marked = !(type.elements.empty() ? type : type.elements[0]).alias.empty();
    for (const Tensor& tensor : tensors_in(results[i])) {
      const bool aliases = std::ranges::any_of(
          call.tensors(), [&](const Tensor& argument) { return tensor.shares_storage_with(argument); });
      require(marked == aliases || (marked && options.may_copy),
              aliases ? "a result is an alias, against its schema" : "a result is no alias");
    }
  }
}

void check_results(const PlacedCall& call, const std::vector<Value>& results,
                   const std::vector<Expected>& expected, const Options& options) {
  check_aliases(call, results, options);
  call.check_unwritten(/*even_marked=*/false);
  for (const Value& result : results) {
    for (const Tensor& tensor : tensors_in(result)) {
      require(tensor.device().type() == call.device().type(), "a result is on another device");
    }
  }
  compare(as_tensors(results), expected, options);
}

void check_meta(const PlacedCall& meta, const std::vector<Value>& results, const Options& options) {
  if (options.needs_data) {
    refusal_of<Error>(meta);
    return;
  }
  const std::string wanted = layouts_of(as_tensors(results));
  const std::string got = layouts_of(as_tensors(meta.run()));
  require(got == wanted, fmt::format("Meta gives {}for {}", got, wanted));
}

/// The overload of `name` that has the arguments of `schema`, and then `extra` written ones.
std::optional<Operator> form_of(const Schema& schema, const std::string& name, std::size_t extra) {
  const auto alike = [](const Argument& a, const Argument& b) {
    return a.name == b.name && a.type.spelling() == b.type.spelling();
  };
  for (const Operator& form : find_overloads(name)) {
    const std::span arguments(form.schema().arguments);
    if (arguments.size() == schema.arguments.size() + extra &&
        (extra == 0 || arguments.back().type.writes()) &&
        std::ranges::equal(arguments.first(schema.arguments.size()), schema.arguments, alike)) {
      return form;
    }
  }
  return std::nullopt;
}

}  // namespace

void Suite::attempt(const Call& call, const std::function<void()>& body) {
  ++checks_;
  try {
    body();
  } catch (const std::exception& error) {
    ++failures_;
    std::cerr << "FAILED" << target_ << ": " << describe(call) << "\n  " << error.what() << '\n';
  }
}

void Suite::check(const Call& call, const std::vector<Expected>& expected, const Options& options) {
  called_.insert("aten::" + call.overload);
  attempt(call, [&] {
    for (const Placement& placement : placements(options.needs_strides)) {
      in_context(describe(placement), [&] {
        const PlacedCall placed(call, device_, placement);
        const std::vector<Value> results = placed.run();
        check_results(placed, results, expected, options);
        check_meta(PlacedCall(call, DeviceType::Meta, placement), results, options);
      });
    }
    if (expected.size() == 1) check_forms(call, expected[0], options);
  });
}

void Suite::check_forms(const Call& call, const Expected& expected, const Options& options) {
  const PlacedCall placed(call, device_, placements(options.needs_strides).back());
  const std::string name = "aten::" + call.overload.substr(0, call.overload.find('.'));
  const auto check_form = [&](const Operator& form, const Tensor& target, const Tensor& out) {
    called_.emplace(form.name());
    in_context(form.name(), [&] {
      require(placed.run(form.name(), out)[0].tensor().is_same(target), "it does not return its target");
      compare({target}, {expected}, options);
    });
  };

  if (const std::optional<Operator> form = form_of(placed.schema(), name, 1)) {
    for (const Shape& shape : {Shape{0}, expected.shape}) {
      const Tensor out = arranged(shape, expected.dtype, Arrangement::WithGaps, device_);
      check_form(*form, out, out);
    }
  }
  if (const std::optional<Operator> form = form_of(placed.schema(), name + "_", 0)) {
    const Tensor& self = placed.tensors()[0];
    if (self.dtype() == expected.dtype && shape_of(self) == expected.shape) check_form(*form, self, {});
  }
}

void Suite::refuses(const Call& call, std::string_view mention) {
  refuses_data(call, mention);
  attempt(call, [&] {
    const std::string message = refusal_of<ArgumentError>(PlacedCall(call, DeviceType::Meta, {}));
    require(message.find(mention) != std::string::npos, "Meta says: " + message);
  });
}

void Suite::refuses_data(const Call& call, std::string_view mention) {
  attempt(call, [&] {
    const PlacedCall placed(call, device_, {});
    const std::string message = refusal_of<ArgumentError>(placed);
    require(message.find(mention) != std::string::npos, fmt::format("'{}' is not in: {}", mention, message));
    placed.check_unwritten(/*even_marked=*/true);
  });
}

std::vector<Tensor> Suite::run(const Call& call) {
  called_.insert("aten::" + call.overload);
  std::vector<Tensor> results = as_tensors(PlacedCall(call, device_, {}).run());
  for (Tensor& result : results) result = copy_to(result, DeviceType::CPU);
  return results;
}

void Suite::expect(bool holds, std::string_view what) {
  attempt({"a property", {}}, [&] { require(holds, what); });
}

void Suite::on_every_target(const std::function<void()>& body) {
  if (!device_.is_cpu()) {
    body();
    return;
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    target_ = std::string(" with ") + hwy::TargetName(target);
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  target_.clear();
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace opyard::suite
