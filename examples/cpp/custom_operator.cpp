// Supplies the operator com.example.Swish, and runs an ONNX model that uses it on -2, -1, 0, ...
//
//   ./custom_operator swish.onnx
#include <cmath>
#include <iostream>
#include <numeric>

#include "trivet/compile.h"
#include "trivet/custom.h"
#include "trivet/error.h"
#include "trivet/executor.h"

namespace {

std::vector<trivet::ValueType> infer(const trivet::op::Custom& /*node*/,
                                     std::span<const trivet::ValueType* const> inputs) {
  if (inputs.size() != 1 || inputs[0]->dtype != trivet::DataType::f32) {
    throw std::invalid_argument("it takes one tensor of float32");
  }
  return {*inputs[0]};
}

void run(const trivet::op::Custom& node, trivet::KernelInputs inputs,
         trivet::KernelOutputs outputs) {
  const trivet::op::Attribute* attribute = node.find("beta");
  const float beta = attribute != nullptr ? attribute->floats.at(0) : 1;
  std::ranges::transform(inputs[0]->values<float>(), outputs[0].values<float>().begin(),
                         [beta](float x) { return x / (1 + std::exp(-beta * x)); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: custom_operator MODEL\n";
    return 2;
  }
  trivet::register_operator({"com.example.Swish", infer, run});
  trivet::Executor executor(trivet::compile(argv[1]));

  trivet::Tensor x(trivet::DataType::f32, {4});
  std::iota(x.values<float>().begin(), x.values<float>().end(), -2.0F);
  const trivet::NamedTensors outputs = executor.run({{"x", x}});
  for (const float y : outputs[0].tensor.values<float>()) {
    std::cout << y << '\n';
  }
} catch (const trivet::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
