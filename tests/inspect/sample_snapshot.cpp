#include "sample_snapshot.h"

const std::string_view sample_snapshot =
    R"json({"format": "opyard-registry", "version": 1, "source": "sample 1.0",
 "keys": [
  {"name": "CPU"},
  {"name": "CUDA"},
  {"name": "NPU"},
  {"name": "AutogradOther", "over": ["NPU"], "shared": true},
  {"name": "AutogradCPU", "over": ["CPU"]},
  {"name": "Tracer"}],
 "aliases": [
  {"name": "Explicit", "label": "default backend kernel", "covers": ["CPU", "CUDA"]},
  {"name": "Implicit", "label": "math kernel", "covers": ["CPU", "CUDA", "NPU", "AutogradOther", "AutogradCPU"], "yields_to": ["Explicit"]}],
 "fallbacks": [
  {"key": "Tracer", "debug": "registered at trace.cpp:3", "forms": ["fallthrough", "boxed"]},
  {"key": "Tracer", "debug": "old_tracer", "forms": ["boxed"]}],
 "operators": [
  {"name": "demo::add.Tensor", "schema": "demo::add.Tensor(Tensor a, Tensor b) -> Tensor", "debug": "registered at add.cpp:1", "alias_analysis": "FROM_SCHEMA", "owner": "libdemo.so", "location": "add.cpp:1", "kernels": [
    {"key": "CPU", "debug": "halves", "forms": ["boxed"], "owner": "libfast.so", "location": "half.cpp:9", "priority": 5, "conditional": true, "signature": null},
    {"key": "CPU", "debug": "registered at add.cpp:7", "forms": ["boxed", "unboxed"], "owner": "libdemo.so", "location": "add.cpp:7", "signature": "(Tensor _0, Tensor _1) -> Tensor _0"},
    {"key": "CPU", "debug": "first_add", "forms": ["boxed"], "signature": null},
    {"key": "NPU", "debug": "npu_add", "forms": ["boxed"], "signature": null},
    {"key": "Implicit", "debug": "any_add", "forms": ["boxed"], "signature": null}]},
  {"name": "demo::add.out", "schema": "demo::add.out(Tensor(a!) out) -> ()", "debug": "registered at add.cpp:2", "kernels": []},
  {"name": "other::addmm", "schema": null, "kernels": [
    {"key": "TPU", "debug": "tpu_addmm", "forms": ["boxed"], "signature": null}]}]}
)json";
