// Writes that no operator makes, to memory that a gradient depends on.

#include <memory>

#include <opyard/layers/derivative.h>
#include <opyard/opyard.h>
#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

Tensor unit_leaf() { return tensor({1.0}).requires_grad_(); }

/// Another library's hold on a tensor's memory.
class Consumer {
 public:
  explicit Consumer(const Tensor& tensor)
      : managed_(to_dlpack(tensor), [](DLManagedTensor* self) { self->deleter(self); }) {}
  float& first() const { return *static_cast<float*>(managed_->dl_tensor.data); }

 private:
  std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)> managed_;
};

}  // namespace

TEST_CASE("a small tensor that is shared already is saved as a copy") {
  float number = 2;
  const Tensor exported = tensor({5.0});
  const Consumer consumer(exported);
  const Tensor w = unit_leaf();
  const Tensor y = w * from_blob(&number, {1}) + w * exported;
  consumer.first() = 100;
  from_blob(&number, {1}).mul_(50);
  y.backward();
  CHECK(w.grad().item<float>() == 7);
}

TEST_CASE("a large tensor that is shared already may be read, and a write to it is an error") {
  std::vector<float> numbers(1 << 18, 2);
  const Tensor w = unit_leaf();
  const Tensor y = (w * from_blob(numbers.data(), {std::ssize(numbers)})).sum();
  y.backward({}, {.retain_graph = true});
  CHECK(w.grad().item<float>() == 1 << 19);
  numbers[12345] = 3;
  CHECK_ERROR(GradientError, y.backward(), "'other'", "written to since");
}

TEST_CASE("a saved tensor that is exported later may be read, and a write to it is an error") {
  const bool is_released = GENERATE(false, true);
  const Tensor saved = tensor({2.0});
  const Tensor w = unit_leaf();
  const Tensor y = w * saved;
  CHECK(Consumer(saved).first() == 2);
  auto consumer = std::make_unique<Consumer>(saved);
  y.backward({}, {.retain_graph = true});
  CHECK(w.grad().item<float>() == 2);
  consumer->first() = 100;
  if (is_released) consumer.reset();
  CHECK_ERROR(GradientError, y.backward(), "'other'", "written to since");
}

TEST_CASE("a result that another library writes to has no gradient any more") {
  const Tensor y = unit_leaf() * 2;
  const Consumer consumer(y);
  y.mul_(3);
  const Tensor earlier = y.sum();
  consumer.first() = 0;
  CHECK_NOTHROW(earlier.backward());
  CHECK_ERROR(GradientError, y.sum().backward(), "a write that autograd did not see");
}

TEST_CASE("copy_into counts as a write") {
  const Tensor saved = tensor({2.0});
  const Tensor y = unit_leaf() * saved;
  copy_into(saved, ones({1}));
  CHECK_ERROR(GradientError, y.backward(), "written to since");

  const Tensor result = unit_leaf() * 2;
  copy_into(result, saved);
  CHECK_ERROR(GradientError, result.backward(), "a write that autograd did not see");
}

TEST_CASE("a tensor that requires a gradient cannot be resized, and a saved one keeps its shape") {
  const Tensor w = unit_leaf();
  CHECK_ERROR(ArgumentError, resize_tensor(w, {3}), "requires a gradient");
  CHECK_ERROR(ArgumentError, resize_tensor(w * 2, {1, 1}), "requires a gradient");

  const Tensor saved = tensor({2.0});
  const Tensor y = w * saved;
  resize_tensor(saved, {1000});
  y.backward();
  CHECK(elements(w.grad()) == Numbers{2});
}

TEST_CASE("a kernel may return its own buffer, and fill it again") {
  Library lib("t");
  float buffer = 0;
  lib.def("square(Tensor x) -> Tensor");
  lib.impl("square", key("CPU"), [&](const Tensor& x) {
    buffer = *x.data<float>() * *x.data<float>();
    return from_blob(&buffer, {1});
  });
  const auto slope = [](const RecordedCall& recorded) { return recorded.grad() * 2 * recorded.arg("x"); };
  lib.impl("square", key("Autograd"), derivative({{.of = "x", .reads = "x", .compute = slope}}));
  const Tensor x = tensor({3.0}).requires_grad_();
  const auto first = call("t::square", {x}).to<Tensor>();
  const Tensor total = call("t::square", {x * 2}).to<Tensor>() + first;
  CHECK(total.item<float>() == 45);
  CHECK(grad({total}, {x})[0].item<float>() == 30);
}
