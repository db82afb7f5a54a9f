// Spots keywords in a stream of feature frames, on the Hexagon DSP.
//
//   spot_keywords MODEL FEATURES_IN_A_FRAME FRAMES_IN_A_RUN < frames.raw
//
// The model classifies a window of frames. Here that window is a state, which stays on the DSP:
// each run sends only the new frames. They are in the model's own type, as its input is.
#include <iostream>

#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/floats.h"
#include "trivet/import.h"

namespace {

trivet::TensorInfo describe(trivet::Value value) {
  if (!value.type().quantization) {
    throw std::runtime_error("the model's input and output must be quantised");
  }
  return {.dtype = value.dtype(), .quantization = *value.type().quantization};
}

// Adds the model's nodes to `graph`, with `input` for its own, and gives its first output.
trivet::Value call(const trivet::Graph& model, trivet::Value input, trivet::Graph& graph) {
  trivet::Values copies(model.value_count());
  copies[model.inputs().at(0).value.index()] = input;
  for (const trivet::Value constant : model.constants()) {
    copies[constant.index()] = graph.constant(*constant.constant());
  }
  for (const trivet::Node node : model.nodes()) {
    trivet::Values operands;
    for (const trivet::Value operand : node.inputs()) {
      operands.push_back(operand ? copies[operand.index()] : operand);
    }
    graph.set_sources(node.sources());
    const trivet::Node copy = graph.add(node.op(), operands);
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      copies[node.output(i).index()] = copy.output(i);
    }
  }
  return copies[model.outputs().at(0).value.index()];
}

// Each run pushes so many features into the window, and as many out.
trivet::Graph slide(const trivet::Graph& model, int64_t features) {
  const trivet::Value whole = model.inputs().at(0).value;
  trivet::Shape shape;
  for (const trivet::Dim& size : whole.shape()) {
    shape.push_back(size.is_known() ? size.value() : 1);  // the batch may be free
  }
  const int64_t size = trivet::element_count(shape);
  const trivet::Tensor silence =
      quantize_input(trivet::Tensor::zeros(trivet::DataType::f32, {size}), describe(whole));

  trivet::Graph graph;
  const auto frames = graph.input("frames", whole.dtype(), {features});
  const auto window = graph.state("window", trivet::Constant(silence));
  const auto next = trivet::concat({slice(window, 0, features, size), frames}, 0);
  graph.assign(window, next);
  graph.output("scores", call(model, reshape(next, shape), graph));
  return graph;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "Usage: spot_keywords MODEL FEATURES_IN_A_FRAME FRAMES_IN_A_RUN < frames.raw\n";
    return 2;
  }
  const trivet::Graph model = trivet::import_model(argv[1]);
  const int64_t hop = std::stoll(argv[3]);
  const int64_t features = std::stoll(argv[2]) * hop;
  const trivet::Program program =
      compile(slide(model, features), {.backends = {"hexagon"}, .strict = true});
  trivet::Executor executor(program);

  trivet::Tensor frames(program.inputs()[0].dtype, {features});
  const auto bytes = static_cast<std::streamsize>(frames.byte_size());
  for (int64_t seen = hop; std::cin.read(reinterpret_cast<char*>(frames.data()), bytes);
       seen += hop) {
    const trivet::Tensor scores = dequantize_output(executor.run({{"frames", frames}})[0].tensor,
                                                    describe(model.outputs()[0].value));
    const std::span<const float> shares = scores.values<float>();
    const auto best = std::ranges::max_element(shares);
    std::cout << "frame " << seen << ": class " << best - shares.begin() << ", " << *best << '\n';
  }
  const trivet::DeviceStatistics crossed = executor.statistics().devices;
  std::cout << crossed.bytes_in << " bytes went to the DSP, and " << crossed.bytes_out
            << " came back\n";
} catch (const std::exception& error) {
  std::cerr << "spot_keywords: " << error.what() << '\n';
  return 1;
}
