#include "analysis/faulty_backend.h"

#include <algorithm>
#include <cmath>

#include "compiler/passes/rewriter.h"
#include "runtime/slow_backends.h"
#include "trivet/builder.h"

namespace trivet::test {

void nudge(std::span<float> result) {
  const float largest = std::ranges::max(result, {}, [](float x) { return std::abs(x); });
  result[result.size() / 2] += largest / 100;
}

std::string add_faulty_backend(const std::string& op, const Damage& damage) {
  static int count = 0;
  const std::string name = "faulty" + std::to_string(count++);
  const auto same_type = [](const op::Custom&, std::span<const ValueType* const> inputs) {
    return std::vector{*inputs[0]};
  };
  const auto copy_badly = [damage](const op::Custom&, KernelInputs inputs, KernelOutputs outputs) {
    std::ranges::copy(inputs[0]->values<float>(), outputs[0].values<float>().begin());
    damage(outputs[0].values<float>());
  };
  register_operator({name, same_type, copy_badly});

  const auto compile_part = [=](const Graph& graph) {
    Graph damaged;
    passes::Rewriter rewriter(graph, damaged);
    rewriter.for_each_node([&](Node node) {
      const Value y = trivet::apply(node.op(), rewriter(node.inputs()));
      rewriter.set(node.output(), node.op().name() == op ? apply(op::Custom{name}, {y}) : y);
    });
    rewriter.finish();
    return reference_kernel(damaged);
  };
  register_backend({name, [](Node) { return ""; }, compile_part});
  return name;
}

}  // namespace trivet::test
