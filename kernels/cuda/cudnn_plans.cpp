// Choosing, keeping and running cuDNN's plans. The choice is the first engine of its heuristics that is
// precise enough: timing them would make the host wait.

#include <algorithm>
#include <list>
#include <optional>
#include <vector>

#include "kernels/cuda/convolution.h"
#include "kernels/cuda/cudnn_graph.h"
#include "kernels/cuda/per_stream.h"

namespace opyard::kernels::cuda {
namespace {

constexpr std::size_t max_plans = 512;
constexpr std::size_t max_engines = 64;

/// An engine with tensor cores may need a little more than a rearranged copy of every tensor.
std::int64_t max_workspace_bytes(const ConvolutionProblem& problem) {
  std::int64_t elements = 0;
  for (const Role role : {Role::X, Role::W, Role::Y}) elements += problem.numel(role);
  return std::max<std::int64_t>(std::int64_t{1} << 31,
                                4 * elements * static_cast<std::int64_t>(element_size(problem.dtype)));
}

/// Returns false if cuDNN has no way to do what the descriptor asks.
bool try_finalize(const Descriptor& descriptor) {
  const cudnnStatus_t status = cudnnBackendFinalize(descriptor.get());
  if (is_unsupported(status)) return false;
  check_cudnn(status);
  return true;
}

bool is_precise(const Descriptor& config, const ConvolutionProblem& problem) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendDescriptor_t raw = engine.get();
  config.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::span(&raw, 1));
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  const std::size_t count = engine.read<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                                     CUDNN_TYPE_NUMERICAL_NOTE, notes);
  // Tensor cores take float32 only as TF32.
  return std::none_of(notes, notes + count, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && problem.dtype == ScalarType::Float32 &&
            !problem.tf32);
  });
}

/// Those that one of cuDNN's heuristics suggests, best first.
std::vector<Descriptor> configs_for(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  const Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  std::vector<Descriptor> configs;
  if (!try_finalize(heuristic)) return configs;
  cudnnBackendDescriptor_t raw[max_engines];
  for (cudnnBackendDescriptor_t& config : raw)
    config = configs.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  const std::size_t count = heuristic.read<cudnnBackendDescriptor_t>(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                                                     CUDNN_TYPE_BACKEND_DESCRIPTOR, raw);
  while (configs.size() > count) configs.pop_back();
  return configs;
}

/// How to solve one problem, with all the descriptors that it refers to.
class Plan {
 public:
  Plan(cudnnHandle_t handle, const ConvolutionProblem& problem) : problem_(problem), operation_(problem) {
    graph_.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation_.operation)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
    if (!try_finalize(graph_)) return;
    for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
      for (Descriptor& config : configs_for(graph_, mode)) {
        if (is_precise(config, problem) && adopt(handle, config)) return;
      }
    }
  }

  const ConvolutionProblem& problem() const { return problem_; }

  /// Returns false, having done nothing, if no engine could take the problem.
  bool run(cudnnHandle_t handle, const ConvolutionData& data) const {
    if (!execution_) return false;
    const Tensor workspace = make_scratch({workspace_bytes_}, ScalarType::UInt8);
    const Descriptor addresses(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    addresses.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {0, 1, 2})
        .set_all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, data.size(),
                 static_cast<const void*>(data.data()))
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.raw_data())
        .finalize();
    check_cudnn(cudnnBackendExecute(handle, execution_->get(), addresses.get()));
    return true;
  }

 private:
  bool adopt(cudnnHandle_t handle, Descriptor& config) {
    Descriptor execution(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    execution.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config);
    // An engine may fail in any way on a problem that it was not made for, and then the next is tried.
    if (cudnnBackendFinalize(execution.get()) != CUDNN_STATUS_SUCCESS) return false;
    execution.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                   std::span(&workspace_bytes_, 1));
    if (workspace_bytes_ > max_workspace_bytes(problem_)) return false;
    config_ = std::move(config);
    execution_ = std::move(execution);
    return true;
  }

  ConvolutionProblem problem_;
  ConvolutionOperation operation_;
  Descriptor graph_{CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR};
  std::optional<Descriptor> config_;
  std::optional<Descriptor> execution_;
  std::int64_t workspace_bytes_ = 0;
};

class Cudnn {
 public:
  Cudnn() {
    check_cudnn(cudnnCreate(&handle_));
    check_cudnn(cudnnSetStream(handle_, current_scope().stream()));
  }

  bool run(const ConvolutionProblem& problem, const ConvolutionData& data) {
    if (const auto known = std::ranges::find(plans_, problem, &Plan::problem); known != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, known);
    } else {
      plans_.emplace_front(handle_, problem);
      if (plans_.size() > max_plans) plans_.pop_back();
    }
    return plans_.front().run(handle_, data);
  }

 private:
  cudnnHandle_t handle_ = nullptr;
  std::list<Plan> plans_;  ///< The last used first.
};

}  // namespace

bool convolve_with_cudnn(const ConvolutionProblem& problem, const ConvolutionData& data) {
  return with_stream_own<Cudnn>([&](Cudnn& cudnn) { return cudnn.run(problem, data); });
}

}  // namespace opyard::kernels::cuda
