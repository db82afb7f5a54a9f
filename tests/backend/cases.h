// The conformance suite's cases: small graphs that every backend must run as `reference` does.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/expect.h"
#include "trivet/builder.h"

namespace trivet::test {

// A graph under construction, with the inputs to run it on.
struct Sketch {
  Graph graph;
  NamedTensors inputs;

  Value given(const Tensor& tensor) {
    inputs.push_back({"x" + std::to_string(inputs.size()), tensor});
    return graph.input(inputs.back().name, tensor.dtype(), to_dims(tensor.shape()));
  }

  Value input(const Shape& shape, DataType dtype = DataType::f32, double low = -1,
              double high = 1) {
    return given(random_tensor(shape, graph.value_count(), dtype, low, high));
  }

  Value weights(const Shape& shape) {
    return graph.constant(random_tensor(shape, graph.value_count()));
  }

  Value list(const std::vector<int64_t>& values) { return integers(graph, values); }

  // A value in the arena, which a node may overwrite.
  Value temporary(const Shape& shape) { return unary(UnaryFunction::negate, input(shape)); }

  void output(Value value) { graph.output("y" + std::to_string(graph.outputs().size()), value); }

  void add(const Op& op, const Values& operands) {
    for (const Value value : graph.add(op, operands).outputs()) {
      output(value);
    }
  }
};

struct Case {
  std::string name;
  std::function<void(Sketch&)> build;

  friend void PrintTo(const Case& test, std::ostream* out) { *out << test.name; }
};

std::vector<Case> integer_cases();
std::vector<Case> language_cases();
std::vector<Case> layer_cases();
std::vector<Case> tensor_cases();

}  // namespace trivet::test
