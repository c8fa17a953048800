#include <opyard/base/error.h>
#include <opyard/detail/resolution.h>
#include <opyard/keys/key.h>

#include "harness/catch.h"

using namespace opyard;

TEST_CASE("a key set lists its keys from the highest down") {
  const KeySet keys = key("CUDA") | key("Tracer") | key("Autograd");
  CHECK(keys.to_string() == "Tracer, AutogradCUDA, CUDA");
  CHECK(keys.has(key("AutogradCUDA")));
  CHECK_FALSE(keys.has(key("AutogradCPU")));
  CHECK(keys.below().to_string() == "AutogradCUDA, CUDA");
  CHECK(keys.below().below() == KeySet(key("CUDA")));
  CHECK(keys.below().below().below().to_string().empty());
}

TEST_CASE("a key can be named before it exists, but not carried") {
  CHECK(key("CUP") == key("CUP"));
  CHECK_ERROR(LookupError, KeySet(key("CUP")), "no key named CUP", "Did you mean CPU?");
  CHECK_ERROR(LookupError, KeySet(key("CompositeImplicitAutograd")), "is an alias");
  CHECK_ERROR(ArgumentError, key("two words"), "identifier");
  CHECK_ERROR(ArgumentError, key(""), "identifier");
}

TEST_CASE("the resolution rule") {
  using Rule = detail::Resolution::Rule;
  const KeySpace space{{{"CPU"}, {"FPGA"}, {"AutogradCPU", {"CPU"}}, {"AutogradOther", {"FPGA"}, true}},
                       {{"Explicit", "default", {"CPU", "FPGA"}},
                        {"Implicit", "math", {"CPU", "FPGA", "AutogradCPU", "AutogradOther"}, {"Explicit"}},
                        {"Autograd", "autograd", {"AutogradCPU", "AutogradOther"}}}};
  const detail::Resolver resolver(space);
  const auto resolve = [&](std::string_view name, std::initializer_list<std::string_view> kernels,
                           bool fallback = false) {
    std::vector<detail::Presence> has(resolver.size());
    for (const auto kernel : kernels) has[*resolver.id(kernel)] = detail::Presence::Unconditional;
    return resolver.resolve(*resolver.id(name), has, fallback);
  };

  CHECK(resolve("CPU", {"CPU", "Explicit"}).rule == Rule::Kernel);
  CHECK(resolve("CPU", {"Implicit", "Explicit"}).source == resolver.id("Explicit"));
  CHECK(resolve("AutogradCPU", {"Implicit", "Autograd"}).source == resolver.id("Implicit"));
  CHECK(resolve("AutogradCPU", {"Implicit", "Autograd", "CPU"}).source == resolver.id("Autograd"));
  CHECK(resolve("AutogradCPU", {"Implicit", "Explicit"}, true).rule == Rule::Fallback);
  CHECK(resolve("AutogradOther", {"Implicit", "FPGA", "Autograd"}).rule == Rule::Ambiguous);
  CHECK(resolve("FPGA", {"CPU"}).rule == Rule::Missing);
}

TEST_CASE("a key space that contradicts itself is refused") {
  CHECK_ERROR(Error, detail::Resolver(KeySpace{{{"CPU"}, {"CPU"}}, {}}), "'CPU' is declared twice");
  CHECK_ERROR(Error, detail::Resolver(KeySpace{{{"CPU", {"GPU"}}}, {}}), "'GPU'", "not a runtime key");
}
