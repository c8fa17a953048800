#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include <opyard/registry/watcher.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

namespace {

using Names = std::vector<std::string>;

Names tags_of(std::string_view name) {
  const auto tags = find_operator(name).tags();
  return {tags.begin(), tags.end()};
}

}  // namespace

TEST_CASE("an operator has the tags that its definition gives, sorted and copied") {
  Library lib("t");
  {
    const std::string own = "t::longer_than_a_short_string";
    lib.def("f(Tensor x) -> Tensor", {.tags = {own, "pointwise", own}});
  }
  lib.def("g(Tensor x) -> Tensor");
  CHECK(tags_of("t::f") == Names{"pointwise", "t::longer_than_a_short_string"});
  CHECK(take_snapshot_of("t::f").tags == tags_of("t::f"));
  CHECK(find_operator("t::f").has_tag("pointwise"));
  CHECK_FALSE(find_operator("t::f").has_tag("point"));
  CHECK(tags_of("t::g").empty());
  CHECK_FALSE(find_operator("t::g").has_tag("pointwise"));
}

TEST_CASE("the tag view follows from the schema") {
  Library lib("t");
  lib.def("one(Tensor(a) x) -> Tensor(a)");
  lib.def("many(Tensor(a -> *) x) -> Tensor(a)[]", {.tags = {"z"}});
  lib.def("in_place_(Tensor(a!) x) -> Tensor(a!)");
  CHECK(tags_of("t::one") == Names{"view"});
  CHECK(tags_of("t::many") == Names{"view", "z"});
  CHECK(tags_of("t::in_place_").empty());
}

TEST_CASE("an operator with several owners has the tags of those that are left") {
  Library lib("t");
  const Registration first = lib.def("f() -> ()", {.tags = {"a", "b"}});
  const auto at_first = find_operator("t::f").tags();
  lib.def("f() -> ()");
  const Registration second = lib.def("f() -> ()", {.tags = {"b", "c"}});
  CHECK(tags_of("t::f") == Names{"a", "b", "c"});
  first.remove();
  CHECK(tags_of("t::f") == Names{"b", "c"});
  second.remove();
  CHECK(tags_of("t::f").empty());
  CHECK(Names(at_first.begin(), at_first.end()) == Names{"a", "b"});
}

TEST_CASE("a definition that is refused leaves no tag") {
  Library lib("t");
  lib.def("f() -> ()", {.tags = {"a"}});
  CHECK_ERROR(RegistrationError, lib.def("f(int n) -> ()", {.tags = {"b"}}), "defined already");
  for (const char* wrong : {"", "two words", "a.b", "1st"}) {
    const DefinitionOptions options{.tags = {"b", wrong}};
    CHECK_ERROR(RegistrationError, lib.def("f() -> ()", options), "t::f", "cannot be a tag");
  }
  CHECK(tags_of("t::f") == Names{"a"});
}

TEST_CASE("tags can be read while another thread changes them") {
  Library lib("t");
  lib.def("f() -> ()", {.tags = {"kept"}});
  const Operator op = find_operator("t::f");
  std::atomic<bool> done = false;
  std::jthread writer([&] {
    for (int i = 0; i < 200; ++i) Library("t").def("f() -> ()", {.tags = {"extra" + std::to_string(i)}});
    done = true;
  });
  bool always_kept = op.has_tag("kept");
  while (!done) always_kept &= op.has_tag("kept");
  CHECK(always_kept);
}
