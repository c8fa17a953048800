// Optimiser updates as single operators, with PyTorch's formulas. They are element-wise, so on Lazy they
// share a pass with the calls around them.

#include <cmath>

#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/kernel.h>

#include "lazy/node.h"

namespace opyard::lazy {
namespace {

constexpr DtypeSet update_dtypes = ScalarType::Float32 | ScalarType::Float64;

/// The Meta kernel of both, whose tensors come first and whose numbers are all bounded.
void check(Operator op, std::span<const ValueView> args) {
  const Tensor& param = args[0].tensor();
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Argument& declared = op.schema().arguments[i];
    const ValueView& arg = args[i];
    const auto require = [&](bool holds, const char* wanted) {
      OPYARD_CHECK(holds, "'{}' must {}, but is {}", declared.name, wanted,
                   arg.tag() == Tag::Tensor ? describe(arg.tensor()) : arg.to_string());
    };
    if (arg.tag() == Tag::Tensor) {
      const Tensor& tensor = arg.tensor();
      require(update_dtypes.contains(tensor.dtype()), "be float32 or float64");
      require(tensor.dtype() == param.dtype() && tensor.sizes() == param.sizes(),
              "have the dtype and shape of 'param'");
      require(!declared.type.writes() || tensor.numel() == 0 || !may_overlap_itself(tensor),
              "have elements that share no memory");
    } else if (arg.tag() == Tag::Int) {
      require(arg.to<std::int64_t>() >= 1, "count from 1");
    } else if (arg.tag() == Tag::Float) {
      require(arg.to<double>() >= 0, "be 0 or more");
      require(!declared.name.starts_with("beta") || arg.to<double>() < 1, "be less than 1");
    }
  }
}

/// The tensors of a call, each contiguous.
using Rows = std::span<const Tensor>;

template <class T>
void sgd_momentum(Rows rows, std::span<const ValueView> options) {
  const auto lr = static_cast<T>(options[0].to<double>());
  const auto momentum = static_cast<T>(options[1].to<double>());
  const auto decay = static_cast<T>(options[2].to<double>());
  const bool nesterov = options[3].to<bool>();
  T* const param = rows[0].data<T>();
  const T* const grad = rows[1].data<T>();
  T* const velocity = rows[2].data<T>();
  for (std::int64_t i = 0, count = rows[0].numel(); i < count; ++i) {
    const T slope = decay == 0 ? grad[i] : grad[i] + decay * param[i];
    const T speed = velocity[i] = momentum * velocity[i] + slope;
    param[i] -= lr * (nesterov ? slope + momentum * speed : speed);
  }
}

template <class T>
void adam(Rows rows, std::span<const ValueView> options) {
  const auto step = static_cast<double>(options[0].to<std::int64_t>());
  const auto beta1 = options[2].to<double>();
  const auto beta2 = options[3].to<double>();
  const auto rate = static_cast<T>(options[1].to<double>() / (1 - std::pow(beta1, step)));
  const auto correction = static_cast<T>(1 / std::sqrt(1 - std::pow(beta2, step)));
  const auto eps = static_cast<T>(options[4].to<double>());
  const auto decay = static_cast<T>(options[5].to<double>());
  T* const param = rows[0].data<T>();
  const T* const grad = rows[1].data<T>();
  T* const means = rows[2].data<T>();
  T* const squares = rows[3].data<T>();
  for (std::int64_t i = 0, count = rows[0].numel(); i < count; ++i) {
    const T slope = decay == 0 ? grad[i] : grad[i] + decay * param[i];
    const T mean = means[i] = static_cast<T>(beta1) * means[i] + static_cast<T>(1 - beta1) * slope;
    const T square = squares[i] =
        static_cast<T>(beta2) * squares[i] + static_cast<T>(1 - beta2) * slope * slope;
    param[i] -= rate * mean / (std::sqrt(square) * correction + eps);
  }
}

constexpr std::string_view sgd_name = "lazy::sgd_momentum_";
constexpr std::string_view adam_name = "lazy::adam_";

}  // namespace

bool is_update(std::string_view name) { return name == sgd_name || name == adam_name; }

void run_update(Operator op, std::span<const ValueView> args) {
  check(op, args);
  // An alias has no autograd key.
  std::vector<Tensor> rows;
  while (args[rows.size()].tag() == Tag::Tensor)
    rows.push_back(contiguous(make_alias(args[rows.size()].tensor())));
  const std::span<const ValueView> options = args.subspan(rows.size());
  visit_dtype<update_dtypes>(rows[0].dtype(), [&]<class T>() {
    (op.name() == adam_name ? &adam<T> : &sgd_momentum<T>)(rows, options);
  });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Tensor& tensor = args[i].tensor();
    if (!tensor.is_contiguous() && op.schema().arguments[i].type.writes()) copy_(make_alias(tensor), rows[i]);
  }
}

OPYARD_LIBRARY(lazy, m) {
  m.def(
      "sgd_momentum_(Tensor(a!) param, Tensor grad, Tensor(b!) momentum_buffer, float lr, float "
      "momentum=0.9, "
      "float weight_decay=0, bool nesterov=False) -> ()",
      {.tags = {"pointwise"}});
  m.def(
      "adam_(Tensor(a!) param, Tensor grad, Tensor(b!) exp_avg, Tensor(c!) exp_avg_sq, int step, float "
      "lr=0.001, "
      "float beta1=0.9, float beta2=0.999, float eps=1e-08, float weight_decay=0) -> ()",
      {.tags = {"pointwise"}});
  for (const std::string_view name : {sgd_name, adam_name}) {
    m.impl(name, key("CPU"), [](BoxedCall& call) { run_update(call.op(), call.args()); });
    m.impl(name, key("Meta"), [](BoxedCall& call) { check(call.op(), call.args()); });
  }
}

}  // namespace opyard::lazy
