#include "inspect/suite/suite.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include <hwy/targets.h>

#include <opyard/detail/format.h>
#include <opyard/schema/schema.h>

#include "inspect/suite/comparison.h"
#include "inspect/suite/placed_call.h"

namespace opyard::suite {
namespace {

void check_aliases(const PlacedCall& call, const std::vector<Value>& results, const Options& options) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Type& type = call.schema().returns[i].type;
    const bool marked = !(type.elements.empty() ? type : type.elements[0]).alias.empty();
    for (const Tensor& tensor : tensors_in(results[i])) {
      const bool aliases = call.is_alias(tensor);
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

void check_refusal(const PlacedCall& call, std::string_view mention) {
  const std::optional<std::string> message = call.refusal();
  require(message.has_value(), "it was not refused");
  require(message->find(mention) != std::string::npos, fmt::format("'{}' is not in: {}", mention, *message));
}

void check_forms(const PlacedCall& call, const std::vector<Expected>& expected, const Options& options) {
  const auto check_form = [&](Operator form, const std::vector<Tensor>& targets, bool are_outs) {
    in_context(form.name(), [&] {
      const std::vector<Value> results = call.run(form, are_outs ? targets : std::vector<Tensor>());
      require(std::ranges::equal(as_tensors(results), targets, &Tensor::is_same),
              "it does not return its target");
      compare(targets, expected, options);
    });
  };
  if (const std::optional<Operator> form = out_form(call.op())) {
    for (const bool is_empty : {true, false}) {
      std::vector<Tensor> outs;
      outs.reserve(expected.size());
      for (const Expected& one : expected)
        outs.push_back(
            arranged(is_empty ? Shape{0} : one.shape, one.dtype, Arrangement::WithGaps, call.device()));
      check_form(*form, outs, true);
    }
  }
  if (const std::optional<Operator> form = in_place_form(call.op())) {
    const Tensor& self = call.tensors()[0];
    if (self.dtype() == expected[0].dtype && shape_of(self) == expected[0].shape)
      check_form(*form, {self}, false);
  }
}

/// The operator that the error says has no kernel, or nothing.
std::string_view lacking_in(const std::exception& error) {
  const std::string_view text = error.what();
  const std::size_t end = text.find(" has no kernel for ");
  return dynamic_cast<const DispatchError*>(&error) == nullptr || end == std::string_view::npos
             ? ""
             : text.substr(0, end);
}

}  // namespace

bool Suite::excuses(const std::exception& error) {
  const std::string_view name = lacking_in(error);
  if (device_.is_cpu() || name.empty()) return false;
  const Operator op = find_operator(name);
  if (op.has_tag("primitive") || (op.has_tag("core") && !name.starts_with("aten::_fft"))) return false;
  listener_.lacks(name, false);
  return true;
}

void Suite::attempt(std::string_view text, const std::function<void()>& body) {
  listener_.begins(text);
  try {
    body();
  } catch (const std::exception& error) {
    if (excuses(error)) return;
    ++failures_;
    if (const std::string_view name = lacking_in(error); !name.empty()) {
      listener_.lacks(name, true);
    } else {
      listener_.fails(std::string(text) + target_, error.what());
    }
  }
}

void Suite::check(const Call& call, const std::vector<Expected>& expected, const Options& options) {
  attempt(describe(call), [&] {
    const Placement last = options.needs_strides ? Placement::Dense : Placement::Sliced;
    for (const Placement placement : {Placement::Dense, Placement::ColumnMajor, Placement::Sliced}) {
      in_context(describe(placement), [&] {
        const PlacedCall placed(call, device_, placement);
        const std::vector<Value> results = placed.run();
        check_results(placed, results, expected, options);
        if (!options.needs_data) placed.check_meta(results);
      });
      if (placement == last) break;
    }
    if (options.needs_data) in_context("on Meta", [&] { check_refusal({call, DeviceType::Meta, last}, ""); });
    check_forms({call, device_, last}, expected, options);
  });
}

void Suite::refuses(const Call& call, std::string_view mention) {
  refuses_data(call, mention);
  attempt(describe(call) + " on Meta",
          [&] { check_refusal({call, DeviceType::Meta, Placement::Dense}, mention); });
}

void Suite::refuses_data(const Call& call, std::string_view mention) {
  attempt(describe(call), [&] {
    const PlacedCall placed(call, device_, Placement::Dense);
    check_refusal(placed, mention);
    placed.check_unwritten(/*even_marked=*/true);
  });
}

std::vector<Tensor> Suite::run(const Call& call) {
  listener_.begins(describe(call));
  std::vector<Tensor> results = as_tensors(PlacedCall(call, device_, Placement::Dense).run());
  for (Tensor& result : results) result = copy_to(result, DeviceType::CPU);
  return results;
}

void Suite::expect(bool holds, std::string_view what) {
  attempt("a property", [&] { require(holds, what); });
}

void Suite::on_every_target(const std::function<void()>& body) {
  if (!device_.is_cpu()) {
    body();
    return;
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    target_ = std::string(", with ") + hwy::TargetName(target);
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  target_.clear();
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace opyard::suite
