#include "program/schedule.h"

#include <algorithm>
#include <ranges>

#include "ops/op_kind.h"
#include "trivet/operators/shape.h"

namespace trivet {
namespace {

// Whether `accepts(value)` holds for every operand that does not decide shapes.
template <class Accepts>
bool all_data_operands(Node node, const Accepts& accepts) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i) && !node.op().kind().decides_shape(i) && !accepts(node.input(i))) {
      return false;
    }
  }
  return true;
}

// Whether a value is a constant or comes from one of the marked nodes.
auto constant_or_from(const std::vector<bool>& marked) {
  return [&marked](Value value) {
    const std::optional<Node> producer = value.producer();
    return producer ? marked[producer->index()] : value.constant() != nullptr;
  };
}

// The nodes that bind could compute.
std::vector<bool> find_derivable(const Graph& graph) {
  std::vector<bool> derivable(graph.nodes().size());
  for (const Node node : graph.nodes()) {
    const OpTraits& traits = node.op().kind().traits;
    derivable[node.index()] =
        !traits.dynamic && !traits.random &&
        (node.op().is<op::ShapeOf>() || all_data_operands(node, constant_or_from(derivable)));
  }
  return derivable;
}

bool is_small(Value value) {
  constexpr int64_t kSmall = 64;
  const std::optional<Shape> shape = value.has_rank() ? to_shape(value.shape()) : std::nullopt;
  return shape && element_count(*shape) <= kSmall;
}

// Of those, the ones that it should: what decides shapes, and what is too small to be worth a
// command. A mask or a table of positions is left to run, where it takes no memory in each plan.
void find_settled(const Graph& graph, Schedule& result) {
  const std::vector<bool> derivable = find_derivable(graph);
  std::vector<bool> wanted(graph.nodes().size());
  for (const Node node : std::views::reverse(graph.nodes())) {
    const bool trivial = node.op().is<op::ShapeOf>() ||
                         all_data_operands(node, [](Value) { return false; }) ||
                         (is_small(node.output()) && all_data_operands(node, is_small));
    result.settled[node.index()] = derivable[node.index()] && (wanted[node.index()] || trivial);
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (node.input(i) && node.input(i).producer() && reads_at_bind(node, i, result)) {
        wanted[node.input(i).producer()->index()] = true;
      }
    }
  }
}

int32_t level_of(Node node, const Schedule& result) {
  int32_t level = 0;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (const std::optional<Node> producer =
            node.input(i) ? node.input(i).producer() : std::nullopt) {
      const bool must_have_run =
          reads_at_bind(node, i, result) && !result.settled[producer->index()];
      level = std::max(level, result.level[producer->index()] + (must_have_run ? 1 : 0));
    }
  }
  const int32_t parity = node.op().kind().traits.dynamic ? 1 : 0;
  return level % 2 == parity ? level : level + 1;
}

}  // namespace

bool reads_at_bind(Node node, size_t operand, const Schedule& schedule) {
  const OpKind& kind = node.op().kind();
  return !kind.traits.dynamic && !node.op().is<op::ShapeOf>() &&
         (kind.decides_shape(operand) || schedule.settled[node.index()]);
}

Schedule schedule(const Graph& graph) {
  const size_t count = graph.nodes().size();
  Schedule result{.settled = std::vector<bool>(count), .level = std::vector<int32_t>(count)};
  find_settled(graph, result);
  for (const Node node : graph.nodes()) {
    result.level[node.index()] = level_of(node, result);
  }
  return result;
}

}  // namespace trivet
