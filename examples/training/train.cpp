// Usage: train [GRAPH.json [DEVICE PLUGIN]]
// Trains a small convolutional network to tell which way a stroke runs, and saves it as a graph.

#include <cmath>
#include <cstdio>

#include <opyard/layers/tracer.h>
#include <opyard/opyard.h>

using opyard::Device;
using opyard::Tensor;

namespace {

constexpr std::int64_t side = 16;

struct Batch {
  Tensor images;
  Tensor classes;  ///< The stroke is level, upright, falling or rising.
};

Batch make_batch(std::int64_t count) {
  const Tensor x = opyard::arange(side) - (side / 2);
  const Tensor y = x.view({side, 1});
  const Tensor distances = opyard::stack({y + (0 * x), x + (0 * y), y - x, y + x});
  const Tensor classes = opyard::randint(4, {count});
  const Tensor strokes = distances.index_select(0, classes) == opyard::randint(-4, 5, {count, 1, 1});
  return {(strokes + (0.3 * opyard::randn({count, side, side}))).unsqueeze(1), classes};
}

class Network {
 public:
  explicit Network(Device device) : device_(device) {}

  Tensor operator()(const Tensor& images, bool training) const {
    Tensor x = conv2d(images, first_, {}, {1, 1}, {1, 1});
    x = max_pool2d(relu(batch_norm(x, scale_, shift_, mean_, variance_, training, 0.1, 1e-5, false)), {2, 2});
    x = opyard::call("net::squareplus", {conv2d(x, second_, second_bias_, {1, 1}, {1, 1})}).to<Tensor>();
    return linear(avg_pool2d(x, {2, 2}).flatten(1), last_, last_bias_);
  }

  std::vector<Tensor> parameters() const {
    return {first_, scale_, shift_, second_, second_bias_, last_, last_bias_};
  }

 private:
  Tensor parameter(const Tensor& start) const { return start.to(device_).requires_grad_(); }
  Tensor weights(opyard::IntList sizes) const {
    const Tensor noise = opyard::randn(sizes);
    return parameter(noise / std::sqrt(noise[0].numel()));
  }

  Device device_;
  Tensor first_ = weights({8, 1, 3, 3});
  Tensor scale_ = parameter(opyard::ones({8}));
  Tensor shift_ = parameter(opyard::zeros({8}));
  Tensor mean_ = opyard::zeros({8}).to(device_);
  Tensor variance_ = opyard::ones({8}).to(device_);
  Tensor second_ = weights({16, 8, 3, 3});
  Tensor second_bias_ = parameter(opyard::zeros({16}));
  Tensor last_ = weights({4, side* side});
  Tensor last_bias_ = parameter(opyard::zeros({4}));
};

void train(const Network& network, Device device) {
  for (int step = 0; step <= 150; ++step) {
    const auto [images, classes] = make_batch(32);
    const Tensor loss = cross_entropy_loss(network(images.to(device), true), classes.to(device));
    loss.backward();

    const opyard::NoGrad updates_are_not_recorded;
    for (const Tensor& parameter : network.parameters()) {
      parameter.sub_(parameter.grad(), 0.04);
      parameter.set_grad({});
    }
    if (step % 50 == 0) std::printf("step %3d: loss %.3f\n", step, loss.item<double>());
  }
}

void save(const Network& network, const Tensor& image, const std::string& path) {
  const opyard::NoGrad no_gradients;
  const opyard::Graph graph = opyard::trace(
      {{"images", image}}, [&](opyard::TensorList inputs) { return network(inputs[0], false); });
  graph.save(path);

  const Tensor scores = network(image, false)[0];
  std::printf("scores of a falling stroke:");
  for (const Tensor& score : scores.unbind()) std::printf(" %.9g", score.item<double>());
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    opyard::load_plugin("squareplus");
    if (argc > 3) opyard::load_plugin(argv[3]);
    const Device device(argc > 2 ? argv[2] : "cpu");
    opyard::manual_seed(1);
    const Network network(device);
    train(network, device);
    if (argc > 1) save(network, opyard::eye(side).view({1, 1, side, side}).to(device), argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "train: %s\n", error.what());
    return 1;
  }
}
