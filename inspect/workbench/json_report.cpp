#include <cmath>

#include "inspect/workbench/reports.h"
#include "support/json_writer.h"

namespace opyard::workbench {
namespace {

std::string json_texts(const std::vector<std::string>& texts) {
  return json_array(texts, [](const std::string& text) { return json_string(text); });
}

std::string json_nanoseconds(double nanoseconds) { return json_real(std::round(nanoseconds * 10) / 10); }

std::string json_fault(const KernelFault& fault) {
  JsonObject object;
  object.text("kind", fault.kind).text("message", fault.message).text_if_any("call", fault.call);
  object.text_if_any("command", fault.command).text_if_any("reference_command", fault.reference_command);
  if (!fault.arguments.empty()) object.json("arguments", fault.arguments);
  return object.str();
}

std::string json_kernel(const KernelCheck& check) {
  return JsonObject()
      .text("op", check.op)
      .text("key", check.key)
      .text("kernel", check.kernel)
      .text("location", check.location)
      .text("verdict", verdict_name(check.verdict))
      .json("reference", check.reference.empty() ? "null" : json_string(check.reference))
      .text("inputs", check.inputs)
      .json("calls", std::to_string(check.calls))
      .json("gradient_calls", std::to_string(check.gradient_calls))
      .json("dtypes",
            json_array(check.dtypes, [](ScalarType dtype) { return json_string(to_string(dtype)); }))
      .json("notes", json_texts(check.notes))
      .json("fault", check.fault ? json_fault(*check.fault) : "null")
      .str();
}

std::string json_family(const FamilyCheck& family) {
  return JsonObject()
      .text("name", family.name)
      .json("operators", std::to_string(family.operators))
      .json("checks", std::to_string(family.checks))
      .json("failed", std::to_string(family.failed))
      .json("faults", json_array(family.faults, json_fault))
      .json("suspects", json_texts(family.suspects))
      .json("missing", json_texts(family.missing))
      .json("passed_over", json_texts(family.passed_over))
      .str();
}

std::string json_timing(const CallTiming& timing) {
  const auto tensor = [](const KernelChoice::Operand& operand) {
    return JsonObject()
        .text("dtype", to_string(operand.dtype))
        .json("shape", json_array(operand.shape, [](std::int64_t size) { return std::to_string(size); }))
        .str();
  };
  const auto time = [](const CallTiming::Time& one) {
    return JsonObject()
        .text("kernel", one.kernel)
        .flag("reference", one.is_reference)
        .json("median_ns", json_nanoseconds(one.median))
        .json("low_ns", json_nanoseconds(one.low))
        .json("high_ns", json_nanoseconds(one.high))
        .flag("disturbed", one.is_disturbed)
        .str();
  };
  return JsonObject()
      .text("op", timing.choice.op)
      .text("key", timing.choice.key)
      .text("series", timing.series)
      .json("tensors", json_array(timing.choice.tensors, tensor))
      .json("times", json_array(timing.times, time))
      .text("fastest", timing.choice.kernel)
      .str();
}

template <class Items, class ToJson>
std::string one_a_line(const Items& items, ToJson to_json) {
  std::string out;
  for (const auto& item : items) out += (out.empty() ? "\n  " : ",\n  ") + to_json(item);
  return "[" + out + "]";
}

}  // namespace

std::string json_report(const CheckReport& report) {
  return JsonObject()
             .flag("passed", report.passed())
             .text_if_any("device", report.device)
             .json("threads", std::to_string(report.threads))
             .json("kernels", one_a_line(report.kernels, json_kernel))
             .json("families", one_a_line(report.families, json_family))
             .json("timings", one_a_line(report.timings, json_timing))
             .str() +
         '\n';
}

}  // namespace opyard::workbench
