// Finds the runs of elementwise operators that can share one pass over memory.
#include <algorithm>
#include <optional>

#include "backend/cpu/rule.h"
#include "ops/geometry.h"
#include "trivet/operators/elementwise.h"

namespace trivet::cpu {
namespace {

using kernels::Chain;

// Without its sources. Absent unless the node has vector micro-kernels.
std::optional<Chain::Step> step_of(const Emitter& node) {
  const op::Unary* unary = node.op().as<op::Unary>();
  const op::Binary* binary = node.op().as<op::Binary>();
  if ((unary == nullptr && binary == nullptr) || node.operand(0).dtype != DataType::f32) {
    return std::nullopt;
  }
  if (unary != nullptr && kernels::has_micro_kernel(unary->activation.function)) {
    return Chain::Step{.activation = unary->activation};
  }
  if (binary != nullptr && kernels::has_micro_kernel(binary->function)) {
    return Chain::Step{true, binary->function, 0, 0, binary->activation};
  }
  return std::nullopt;
}

// A chain, as it grows.
struct Links {
  struct Input {
    Emitter* reader;
    size_t operand;
  };

  Chain kernel;
  std::vector<Input> inputs;
  std::vector<ValueId> read;  // of the inputs
  std::vector<ValueId> made;  // by the steps

  uint8_t source_of(Emitter& node, size_t operand) {
    const ValueId value = node.instruction().inputs[operand];
    if (const auto step = std::ranges::find(made, value); step != made.end()) {
      return static_cast<uint8_t>(Chain::kMostInputs + (step - made.begin()));
    }
    if (std::ranges::count(read, value) == 0) {
      read.push_back(value);
      inputs.push_back({&node, operand});
    }
    return static_cast<uint8_t>(std::ranges::find(read, value) - read.begin());
  }

  void add(Emitter& node, Chain::Step step) {
    step.left = source_of(node, 0);
    step.right = step.binary ? source_of(node, 1) : 0;
    kernel.steps.at(kernel.step_count++) = step;
    made.push_back(node.instruction().outputs[0]);
  }
};

// The longest chain from the first node on whose only result is its last one's.
Links find_links(std::span<Emitter> nodes) {
  Links growing;
  Links complete;
  uint32_t needed_until = 0;
  for (Emitter& node : nodes.first(std::min(nodes.size(), Chain::kMostSteps))) {
    const std::optional<Chain::Step> step = step_of(node);
    if (!step || node.result().shape != nodes[0].result().shape) {
      break;
    }
    growing.add(node, *step);
    if (growing.inputs.size() > Chain::kMostInputs) {
      break;
    }
    if (needed_until <= node.instruction().step) {
      complete = growing;
    }
    needed_until = std::max(needed_until, node.result().last_read);
  }
  return complete;
}

}  // namespace

size_t lower_chain(std::span<Emitter> nodes) {
  if (nodes.size() < 2 || !step_of(nodes[0]) || !step_of(nodes[1]) || nodes[0].result().size == 0) {
    return 0;
  }
  Links links = find_links(nodes);
  const size_t count = links.kernel.step_count;
  if (count < 2) {
    return 0;
  }
  Emitter& last = nodes[count - 1];
  const Shape& shape = last.result().shape;
  std::array<Shape, Chain::kMostInputs + 1> strides;
  std::array<const Shape*, Chain::kMostInputs + 1> addresses = {};
  for (size_t i = 0; i < strides.size(); ++i) {
    strides[i] =
        i < links.inputs.size()
            ? links.inputs[i].reader->broadcast(links.inputs[i].operand, shape.size()).strides
            : strides_of(shape);
    addresses[i] = &strides[i];
  }
  // Where one broadcast makes the rows short, every step would pay for it.
  constexpr int64_t kShortestRow = 16;
  const auto walk = make_walk(shape, addresses);
  Chain& kernel = links.kernel;
  if (walk.depth > std::ssize(kernel.walk.loops) ||
      (walk.depth > 1 && walk.columns().count < kShortestRow)) {
    return 0;
  }
  kernel.walk.depth = walk.depth;
  for (int32_t i = 0; i < walk.depth; ++i) {
    kernel.walk.loops.at(i) = {walk.loops[i].count, walk.loops[i].strides};
  }
  kernel.elements = last.split(walk.size(), static_cast<int64_t>(count), 64);

  kernels::Locations operands;
  for (size_t i = 0; i < links.inputs.size(); ++i) {
    operands[i] = links.inputs[i].reader->input_until(links.inputs[i].operand, last);
  }
  operands[Chain::output] = last.output_over_any(links.read);
  last.emit(kernel, operands, nodes.first(count - 1));
  return count;
}

}  // namespace trivet::cpu
