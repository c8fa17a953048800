// Convolutions by oneDNN's primitives. They want tensors in layouts of their own, so each call rearranges its
// tensors, even the weights: a cache could not see every write to those.

#include <omp.h>

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include <dnnl.hpp>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

using Description = dnnl::memory::desc;
using Sizes = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;
constexpr auto float32 = dnnl::memory::data_type::f32;

/// oneDNN does not check every allocation, so it is called only with this much memory to spare.
constexpr std::size_t room_to_plan = 64 << 20;

/// Never destroyed: operators may be called during exit.
const dnnl::engine& engine() {
  static const auto* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

// The differences between oneDNN 2 and 3.
#if DNNL_VERSION_MAJOR < 3
Sizes sizes_of(const Description& layout) { return layout.dims(); }

template <class... Problem>
dnnl::convolution_forward::primitive_desc choose(const dnnl::primitive_attr& attributes,
                                                 const Problem&... problem) {
  return {dnnl::convolution_forward::desc(problem...), attributes, engine(), /*allow_empty=*/true};
}
#else
Sizes sizes_of(const Description& layout) { return layout.get_dims(); }

template <class... Problem>
dnnl::convolution_forward::primitive_desc choose(const dnnl::primitive_attr& attributes,
                                                 const Problem&... problem) {
  return {engine(), problem..., attributes, /*allow_empty=*/true};
}
#endif

/// With a scratch memory for each call, threads may share a primitive.
dnnl::primitive_attr shareable() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

/// One call's stream, and the memory that it needs on the way.
class Execution {
 public:
  dnnl::memory temporary(const Description& layout) {
    Workspace& buffer = buffers_[buffer_count_++];
    buffer.reserve(static_cast<std::int64_t>(layout.get_size()));
    return {layout, engine(), buffer.data()};
  }

  void run(const dnnl::primitive& primitive, const Description& scratch,
           std::unordered_map<int, dnnl::memory> arguments) {
    if (scratch.get_size() > 0) arguments.emplace(DNNL_ARG_SCRATCHPAD, temporary(scratch));
    primitive.execute(stream_, arguments);
    stream_.wait();
  }

 private:
  dnnl::stream stream_{engine()};
  Workspace buffers_[7];  ///< For three tensors, and the scratch of four primitives.
  std::size_t buffer_count_ = 0;
};

/// The way from one layout of a tensor to another.
struct Move {
  Move(const Description& source, const Description& target) : from(source), to(target) {
    if (from == to) return;
    const dnnl::reorder::primitive_desc choice(engine(), from, engine(), to, shareable());
    reorder = dnnl::reorder(choice);
    scratch = choice.scratchpad_desc();
  }

  void run(Execution& execution, const dnnl::memory& source, const dnnl::memory& target) const {
    execution.run(reorder, scratch, {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, target}});
  }

  dnnl::memory moved(Execution& execution, void* elements) const {
    dnnl::memory source(from, engine(), elements);
    if (!reorder) return source;
    dnnl::memory target = execution.temporary(to);
    run(execution, source, target);
    return target;
  }

  Description from;
  Description to;
  dnnl::reorder reorder;  ///< Empty if the two are the same.
  Description scratch;
};

/// Everything that is generated for one shape of call.
struct Plan {
  dnnl::convolution_forward primitive;
  Description scratch;
  Description bias;
  Move input;
  Move weight;
  Move out;
};

/// One of the tensors of a call, given its first two sizes and which size of each axis it has.
Description describe(const ConvolutionCall& call, Sizes sizes, std::int64_t ConvolutionAxis::* spatial) {
  constexpr Tag contiguous[] = {Tag::ncw, Tag::nchw, Tag::ncdhw};
  for (const std::int64_t size : call.sizes.along(call.spatial_dims, spatial)) sizes.push_back(size);
  return {sizes, float32, call.channels_last ? Tag::nhwc : contiguous[call.spatial_dims - 1]};
}

/// Whether it is one of the direct kernels. Those built on oneDNN's matrix product move the stack pointer
/// into the heap, where a signal handler then writes, and its reference code is slow.
bool is_direct(std::string_view implementation) {
  // During version 3, "brgconv" became "brg_conv_fwd".
  constexpr std::string_view families[] = {"jit",          "jit_1x1",     "jit_dw",   "brgconv",
                                           "brg_conv_fwd", "brgconv_1x1", "brdgmm_dw"};
  return std::ranges::count(families, implementation.substr(0, implementation.find(':'))) > 0;
}

/// Null if oneDNN has no direct kernel for the call.
std::shared_ptr<const Plan> make_plan(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const bool channels_last = call.channels_last;
  const std::int64_t channels = sizes.groups * sizes.outputs;
  const Description input =
      describe(call, {sizes.batch, sizes.groups * sizes.inputs}, &ConvolutionAxis::input);
  const Description out = describe(call, {sizes.batch, channels}, &ConvolutionAxis::output);
  const Description bias = call.bias != nullptr ? Description({channels}, float32, Tag::x) : Description();
  Description weight = describe(call, {channels, sizes.inputs}, &ConvolutionAxis::kernel);
  if (call.sizes.groups > 1) {
    Sizes grouped = sizes_of(weight);
    grouped[0] = call.sizes.outputs;
    grouped.insert(grouped.begin(), call.sizes.groups);
    weight = weight.reshape(grouped);
  }
  Sizes strides;
  Sizes gaps;
  Sizes padding;
  for (const ConvolutionAxis& axis : std::span(call.sizes.axes).last(call.spatial_dims)) {
    strides.push_back(axis.stride);
    gaps.push_back(axis.kernel == 1 ? 0 : axis.dilation - 1);
    padding.push_back(axis.padding);
  }
  const auto any = [](const Description& layout) { return Description(sizes_of(layout), float32, Tag::any); };
  const dnnl::convolution_forward::primitive_desc choice =
      choose(shareable(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
             channels_last ? input : any(input), any(weight), bias, channels_last ? out : any(out), strides,
             gaps, padding, padding);
  if (!choice || !is_direct(choice.impl_info_str())) return nullptr;
  return std::make_shared<Plan>(Plan{dnnl::convolution_forward(choice),
                                     choice.scratchpad_desc(),
                                     bias,
                                     {input, choice.src_desc()},
                                     {weight, choice.weights_desc()},
                                     {choice.dst_desc(), out}});
}

/// The plans that were used last. A plan lives on while a call runs it.
class PlanCache {
 public:
  struct Key {
    Convolution sizes;
    std::int64_t spatial_dims;
    bool channels_last;
    bool has_bias;
    int threads;  ///< A primitive divides its work when it is made.

    bool operator==(const Key&) const = default;
  };

  std::optional<std::shared_ptr<const Plan>> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return found->plan;
  }

  void add(const Key& key, const std::shared_ptr<const Plan>& plan) {
    const std::lock_guard lock(mutex_);
    entries_.push_front({key, plan});
    if (entries_.size() > capacity) entries_.pop_back();
  }

 private:
  static constexpr std::size_t capacity = 256;

  struct Entry {
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  Mutex mutex_;
  std::list<Entry> entries_;  ///< The latest first.
};

void run(const Plan& plan, const ConvolutionCall& call) {
  Execution execution;
  const dnnl::memory out(plan.out.to, engine(), call.out);
  const dnnl::memory computed = plan.out.reorder ? execution.temporary(plan.out.from) : out;
  std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, plan.input.moved(execution, call.input)},
      {DNNL_ARG_WEIGHTS, plan.weight.moved(execution, call.weight)},
      {DNNL_ARG_DST, computed}};
  if (call.bias != nullptr) arguments.emplace(DNNL_ARG_BIAS, dnnl::memory(plan.bias, engine(), call.bias));
  execution.run(plan.primitive, plan.scratch, std::move(arguments));
  if (plan.out.reorder) plan.out.run(execution, computed, out);
}

bool plan_and_run(const ConvolutionCall& call) {
  static auto* const cache = new PlanCache;  // Never destroyed, like the engine.
  const PlanCache::Key key{call.sizes, call.spatial_dims, call.channels_last, call.bias != nullptr,
                           get_num_threads()};
  if (const auto known = cache->find(key)) {
    if (*known) run(**known, call);
    return *known != nullptr;
  }
  if (!has_room_for(room_to_plan)) return false;
  // oneDNN takes locks of its own to make a primitive, and to set up what the first run needs.
  const DeferFork while_locked;
  const std::shared_ptr<const Plan> plan = make_plan(call);
  if (plan) run(*plan, call);
  cache->add(key, plan);
  return plan != nullptr;
}

}  // namespace

bool convolve_with_onednn(const ConvolutionCall& call) {
  const OpenMpScope threads;
  try {
    return plan_and_run(call);
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) return false;
    detail::fail<Error>("aten::convolution: oneDNN failed: {}", error.what());
  }
}

}  // namespace opyard::kernels::cpu
