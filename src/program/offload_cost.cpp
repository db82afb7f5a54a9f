#include "program/offload_cost.h"

#include <algorithm>
#include <set>

#include "ops/op_kind.h"
#include "trivet/operators/language.h"

namespace trivet {
namespace {

// Costs count the bytes that the host reads or writes in that time.
constexpr double kCostOfASecond = 20e9;
constexpr double kCostOfRoundTrip = 200'000;
constexpr double kCostOfMultiplyAdd = 0.25;
constexpr double kCostOfCopiedByte = 2;

// A free size is taken to be a batch of one on the first axis, and moderate on the others.
constexpr double kUsualSize = 128;

double likely_size(const Dim& size, size_t axis) {
  return size.is_known() ? static_cast<double>(size.value()) : axis == 0 ? 1 : kUsualSize;
}

double likely_elements(Value value) {
  double elements = value.has_rank() ? 1 : kUsualSize * kUsualSize;
  for (size_t axis = 0; value.has_rank() && axis < value.rank(); ++axis) {
    elements *= likely_size(value.shape()[axis], axis);
  }
  return elements;
}

double likely_bytes(Value value) {
  return value ? likely_elements(value) * static_cast<double>(size_of(value.dtype())) : 0;
}

double cost_on_host(Node node) {
  const OpTraits& traits = node.op().kind().traits;
  if (traits.reshapes) {
    return 0;
  }
  double cost = 0;
  for (const Values* values : {&node.inputs(), &node.outputs()}) {
    for (const Value value : *values) {
      cost += likely_bytes(value);
    }
  }
  if (const Value result = node.output(); traits.heavy && result.has_rank() && result.rank() > 0) {
    // Each row of the result meets all of the second operand.
    const double columns = std::max(likely_size(result.shape().back(), result.rank() - 1), 1.0);
    cost += kCostOfMultiplyAdd * likely_elements(result) / columns * likely_elements(node.input(1));
  }
  return cost;
}

}  // namespace

double likely_seconds(Node node) {
  return cost_on_host(node) / kCostOfASecond;
}

bool is_worth_offloading(std::span<const Node> nodes) {
  // A language model is little else, so whoever lists a device for one means it to take these.
  if (std::ranges::any_of(nodes, [](Node node) { return node.op().is<op::BlockMatMul>(); })) {
    return true;
  }
  std::set<uint32_t> inside;
  for (const Node node : nodes) {
    inside.insert(node.index());
  }
  const auto is_inside = [&](std::optional<Node> node) {
    return node && inside.contains(node->index());
  };
  std::set<uint32_t> crossing;
  double gain = -kCostOfRoundTrip;
  const auto cross = [&](Value value) {
    gain -= crossing.insert(value.index()).second ? kCostOfCopiedByte * likely_bytes(value) : 0;
  };
  for (const Node node : nodes) {
    gain += cost_on_host(node);
    for (const Value value : node.inputs()) {
      if (value && value.constant() == nullptr && !is_inside(value.producer())) {
        cross(value);
      }
    }
    for (const Value value : node.outputs()) {
      if (!std::ranges::all_of(value.consumers(), is_inside)) {
        cross(value);
      }
    }
  }
  return gain > 0;
}

}  // namespace trivet
