#include <opyard/base/error.h>

#include "harness/catch.h"
#include "inspect/report.h"
#include "inspect/selection.h"
#include "sample_snapshot.h"

namespace opyard::inspect {
namespace {

using Names = std::vector<std::string>;

Names matching(const Names& patterns) {
  Snapshot snapshot = parse_snapshot(sample_snapshot);
  keep_matching_operators(snapshot, patterns);
  Names names;
  for (const auto& op : snapshot.operators) names.push_back(op.name);
  return names;
}

Names registered_at(const Names& keys) {
  Snapshot snapshot = parse_snapshot(sample_snapshot);
  keep_registrations_at(snapshot, keys);
  Names names;
  for (const auto& op : snapshot.operators) {
    names.push_back(op.name);
    for (const auto& kernel : op.kernels) names.push_back(kernel.debug);
  }
  for (const auto& fallback : snapshot.fallbacks) names.push_back(fallback.debug);
  return names;
}

std::vector<bool> runtime_keys(const Names& keys) {
  return select_runtime_keys(parse_snapshot(sample_snapshot).key_space, keys);
}

}  // namespace

TEST_CASE("a pattern may leave out the namespace and the overload") {
  CHECK(matching({"demo::add"}) == Names{"demo::add.Tensor", "demo::add.out"});
  CHECK(matching({"add"}) == Names{"demo::add.Tensor", "demo::add.out"});
  CHECK(matching({"add.out"}) == Names{"demo::add.out"});
}

TEST_CASE("the overload default is the one with no name") {
  CHECK(matching({"addmm.default"}) == Names{"other::addmm"});
  CHECK(matching({"*.default"}) == Names{"other::addmm"});
  CHECK_ERROR(LookupError, matching({"add.default"}), "no operator matches 'add.default'");
}

TEST_CASE("a pattern may be written as in Python") {
  CHECK(matching({"torch.ops.demo.add.out"}) == Names{"demo::add.out"});
  CHECK(matching({"torch.ops.demo.add"}) == matching({"demo::add"}));
  CHECK(matching({"demo.*"}) == matching({"demo::*"}));
  CHECK(matching({"torch.ops.*.addmm", "other.addmm.default"}) == Names{"other::addmm"});
  CHECK_ERROR(LookupError, matching({"*.addmm"}), "no operator matches");
  CHECK_ERROR(LookupError, matching({"torch.ops.demo.dad"}), "Did you mean demo::add?");
}

TEST_CASE("patterns are globs, and an operator that matches several is kept once") {
  CHECK(matching({}).size() == 3);
  CHECK(matching({"other::*"}) == Names{"other::addmm"});
  CHECK(matching({"add?[l-n]", "*.out", "addmm"}) == Names{"demo::add.out", "other::addmm"});
}

TEST_CASE("a pattern that matches nothing is refused, with the nearest names") {
  CHECK_ERROR(LookupError, matching({"add", "demo::dad"}), "no operator matches 'demo::dad'",
              "Did you mean demo::add?");
  CHECK_ERROR(LookupError, matching({"addmn"}), "Did you mean addmm?");
}

TEST_CASE("a list is narrowed to what is registered at a key, an alias or an awaited key") {
  CHECK(registered_at({"NPU", "Implicit"}) == Names{"demo::add.Tensor", "npu_add", "any_add"});
  CHECK(registered_at({"TPU"}) == Names{"other::addmm", "tpu_addmm"});
  CHECK(registered_at({"Tracer"}) == Names{"registered at trace.cpp:3", "old_tracer"});
  CHECK(registered_at({"CUDA"}).empty());
  CHECK_ERROR(LookupError, registered_at({"cuda"}), "there is no key 'cuda'", "Did you mean CUDA?");
}

TEST_CASE("in a table, an alias stands for the keys that it covers") {
  CHECK(runtime_keys({"Explicit", "Tracer"}) == std::vector{true, true, false, false, false, true});
  CHECK(runtime_keys({}) == std::vector(6, true));
  CHECK_ERROR(LookupError, runtime_keys({"Nowhere"}), "there is no key 'Nowhere'", "'keys' lists them");
}

}  // namespace opyard::inspect
