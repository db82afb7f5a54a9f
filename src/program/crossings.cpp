#include "program/crossings.h"

#include <algorithm>

#include "ops/inference.h"
#include "trivet/operators/shape.h"

namespace trivet {
namespace {

Dim bytes_of(Value value) {
  const auto element = static_cast<int64_t>(size_of(value.dtype()));
  return value.has_rank() ? product(value.shape()) * element : Dim::unknown();
}

bool decides_shapes(Value value, Node consumer) {
  for (size_t i = 0; i < consumer.inputs().size(); ++i) {
    if (consumer.input(i) == value && consumer.op().kind().decides_shape(i)) {
      return true;
    }
  }
  return false;
}

}  // namespace

NodePlacement* Crossings::find(std::optional<Node> node) const {
  const auto found = node ? records_.find(&node->op()) : records_.end();
  if (found == records_.end()) {
    return nullptr;
  }
  const std::optional<size_t> place = found->second.place;
  return place ? &placement_[*place] : nullptr;
}

bool Crossings::is_read_elsewhere(Value value) const {
  const size_t partition = find(value.producer())->partition;
  return std::ranges::any_of(value.consumers(), [&](Node consumer) {
    const NodePlacement* placed = find(consumer);
    return placed != nullptr ? placed->partition != partition : !consumer.op().is<op::ShapeOf>();
  });
}

const Backend* Crossings::find_home(const Graph& graph, const GraphState& state) const {
  const NodePlacement* writer = find(state.next.producer());
  const auto is_read_there = [&](Node consumer) {
    const NodePlacement* reader = find(consumer);
    return reader == nullptr
               ? consumer.op().is<op::ShapeOf>()
               : reader->backend == writer->backend && !decides_shapes(state.value, consumer);
  };
  const bool stays = writer != nullptr && bytes_of(state.value) != 0 &&
                     find_backend(writer->backend).is_remote() &&
                     count_exits(graph, state.value) == 0 && count_exits(graph, state.next) == 1 &&
                     std::ranges::all_of(state.value.consumers(), is_read_there) &&
                     !is_read_elsewhere(state.next);
  return stays ? &find_backend(writer->backend) : nullptr;
}

void Crossings::count(const Graph& graph, const std::set<std::string>& residents) const {
  enum class Fate : uint8_t { inner, leaves, stays };
  std::vector<Fate> fates(graph.value_count());
  for (const GraphOutput& output : graph.outputs()) {
    fates[output.value.index()] = Fate::leaves;
  }
  for (const GraphState& state : graph.states()) {
    const Fate fate = residents.contains(state.name) ? Fate::stays : Fate::leaves;
    fates[state.value.index()] = fates[state.next.index()] = fate;
  }

  std::set<std::pair<size_t, uint32_t>> arrived;  // partitions, and their values
  for (const Node node : graph.nodes()) {
    NodePlacement* placed = find(node);
    if (placed == nullptr || !find_backend(placed->backend).has_device()) {
      continue;
    }
    for (const Value value : node.inputs()) {
      if (!value || value.constant() != nullptr || fates[value.index()] == Fate::stays) {
        continue;
      }
      const std::optional<Node> producer = value.producer();
      const bool is_settled =
          producer && find(producer) == nullptr && !producer->op().kind().traits.dynamic;
      if (!is_settled && arrived.emplace(placed->partition, value.index()).second) {
        placed->bytes_in = placed->bytes_in + bytes_of(value);
      }
    }
    for (const Value value : node.outputs()) {
      arrived.emplace(placed->partition, value.index());
      if (fates[value.index()] == Fate::leaves || is_read_elsewhere(value)) {
        placed->bytes_out = placed->bytes_out + bytes_of(value);
      }
    }
  }
}

}  // namespace trivet
