#include "program/routine_builder.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "program/overlap.h"
#include "program/partitioner.h"
#include "program/schedule.h"
#include "program/slot_lifetimes.h"
#include "trivet/operators/control.h"

namespace trivet {
namespace {

// Gives a slot to each value that crosses from one step to another, or in or out of the routine.
class Slots {
 public:
  Slots(const Graph& graph, Compilation& compilation, Routine& routine)
      : compilation_(compilation), routine_(routine), slots_(graph.value_count(), kAbsentValue) {}

  bool has(Value value) const { return slots_[value.index()] != kAbsentValue; }

  Slot of(Value value) {
    if (!value) {
      return kAbsentValue;
    }
    Slot& slot = slots_[value.index()];
    if (slot == kAbsentValue) {
      slot = static_cast<Slot>(routine_.slot_count++);
      if (value.constant() != nullptr) {
        routine_.constants.push_back({slot, compilation_.weights.keep(*value.constant())});
      }
    }
    return slot;
  }

 private:
  Compilation& compilation_;
  Routine& routine_;
  std::vector<Slot> slots_;
};

template <class Number>
Instruction make_instruction(Node node, const Number& number) {
  Instruction instruction{.op = node.op(), .name = node.name(), .sources = node.sources()};
  std::ranges::transform(node.inputs(), std::back_inserter(instruction.inputs), number);
  std::ranges::transform(node.outputs(), std::back_inserter(instruction.outputs), number);
  return instruction;
}

class StageBuilder {
 public:
  StageBuilder(const Schedule& schedule, Slots& slots, Compilation& compilation)
      : schedule_(schedule), slots_(slots), compilation_(compilation) {}

  Stage build(std::span<const Node> nodes) && {
    level_ = schedule_.level[nodes.front().index()];
    const std::vector<PlacedNode> ordered =
        partition(nodes, schedule_, compilation_.placer, compilation_.records);
    for (const PlacedNode& placed : ordered) {
      add_instruction(placed.node);
    }
    add_parts(ordered);
    if (!compilation_.isolates_nodes) {
      plan_overlap(stage_, ordered, compilation_.records);
    }
    for (const PlacedNode& placed : ordered) {
      add_outputs(placed.node);
    }
    for (Stage::Input& input : stage_.inputs) {
      input.decides_shapes = read_at_bind_.contains(input.value);
    }
    return std::move(stage_);
  }

 private:
  bool is_here(Node node) const { return schedule_.level[node.index()] == level_; }

  NodeRecord& record_of(Node node) { return compilation_.records[&node.op()]; }

  ValueId id_of(Value value) {
    if (!value) {
      return kAbsentValue;
    }
    const auto [entry, is_new] = ids_.emplace(value.index(), stage_.values.size());
    if (is_new) {
      stage_.values.emplace_back();
      if (value.constant() != nullptr) {
        stage_.values.back().constant_type = value.type();
      } else if (!value.producer() || !is_here(*value.producer())) {
        stage_.inputs.push_back({.value = entry->second,
                                 .slot = slots_.of(value),
                                 .intermediate = value.producer().has_value()});
      }
    }
    return entry->second;
  }

  void keep_elements(Value value) {
    if (value && value.constant() != nullptr) {
      stage_.values[id_of(value)].constant = compilation_.weights.keep(*value.constant());
    }
  }

  void add_instruction(Node node) {
    Instruction instruction = make_instruction(node, [this](Value value) { return id_of(value); });
    instruction.step = static_cast<uint32_t>(stage_.instructions.size());
    const bool settled = schedule_.settled[node.index()];
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const ValueId id = instruction.inputs[i];
      if (id != kAbsentValue && reads_at_bind(node, i, schedule_)) {
        read_at_bind_.insert(id);
        keep_elements(node.input(i));
      }
      if (id != kAbsentValue && !settled) {
        stage_.values[id].last_read = instruction.step;
      }
    }
    stage_.instructions.push_back(std::move(instruction));
    stage_.settled.push_back(settled);
  }

  void add_parts(std::span<const PlacedNode> nodes) {
    std::vector<uint32_t> steps;
    for (uint32_t step = 0; step < nodes.size(); ++step) {
      if (nodes[step].backend == nullptr) {
        continue;
      }
      if (!steps.empty() && !shares_part(nodes[steps.back()], nodes[step])) {
        add_part(nodes, std::exchange(steps, {}));
      }
      steps.push_back(step);
    }
    if (!steps.empty()) {
      add_part(nodes, std::move(steps));
    }
  }

  bool shares_part(const PlacedNode& last, const PlacedNode& next) const {
    const Placer& placer = compilation_.placer;
    return next.backend == last.backend && !next.starts_partition && !compilation_.isolates_nodes &&
           placer.is_relaxed(next.node) == placer.is_relaxed(last.node);
  }

  Target target_of(const Backend& backend, Node node) const {
    Target target = compilation_.target;
    target.relaxed = compilation_.placer.is_relaxed(node);
    const auto device = std::ranges::find(compilation_.devices, &backend, &DeviceChoice::backend);
    if (device != compilation_.devices.end()) {
      target.instruction_set = device->instruction_set;
    }
    return target;
  }

  void add_part(std::span<const PlacedNode> all, std::vector<uint32_t> steps) {
    const Backend& backend = *all[steps.front()].backend;
    const size_t number = compilation_.partition_count++;
    std::vector<Node> nodes;
    std::vector<Form> saved;
    for (const uint32_t step : steps) {
      const Node node = nodes.emplace_back(all[step].node);
      saved.push_back(record_of(node).form);
      compilation_.placer.note(node, record_of(node), number);
      stage_.instructions[step].place = record_of(node).place;
    }
    std::unique_ptr<Partition> partition =
        backend.compile(nodes, target_of(backend, nodes.front()), saved);
    for (size_t n = 0; n < nodes.size(); ++n) {
      const PackedOperand packed = partition->packed(n);
      record_of(nodes[n]).form = packed.form;
      for (size_t i = 0; i < nodes[n].inputs().size(); ++i) {
        if (packed.form.tensor != nullptr && i == packed.operand) {
          compilation_.weights.add(*nodes[n].input(i).constant(), packed.form);
          compilation_.packed_count += packed.form.tensor != saved[n].tensor ? 1 : 0;
        } else {
          keep_elements(nodes[n].input(i));
        }
      }
    }
    stage_.parts.push_back({std::move(partition), std::move(steps), number, &backend});
  }

  void add_outputs(Node node) {
    for (const Value value : node.outputs()) {
      const auto here = [this](Node consumer) { return is_here(consumer); };
      if (slots_.has(value) || !std::ranges::all_of(value.consumers(), here)) {
        stage_.outputs.push_back({id_of(value), slots_.of(value)});
        stage_.values[id_of(value)].last_read = std::numeric_limits<uint32_t>::max();
      }
    }
  }

  const Schedule& schedule_;
  Slots& slots_;
  Compilation& compilation_;
  int32_t level_ = 0;
  Stage stage_;
  std::unordered_map<uint32_t, ValueId> ids_;
  std::unordered_set<ValueId> read_at_bind_;
};

DynamicStep build_dynamic_step(Node node, Slots& slots, Compilation& compilation) {
  DynamicStep step{make_instruction(node, [&](Value value) { return slots.of(value); })};
  for (const Value input : node.inputs()) {
    step.operand_types.push_back(input ? input.type() : ValueType{});
  }
  // The subgraphs hold the model's constants, so they must not stay in the operator.
  if (const auto* branches = node.op().as<op::If>()) {
    step.bodies.push_back(build_routine(*branches->then_branch, Role::body, compilation));
    step.bodies.push_back(build_routine(*branches->else_branch, Role::body, compilation));
    step.instruction.op = op::If{};
  } else if (const auto* loop = node.op().as<op::Loop>()) {
    step.bodies.push_back(build_routine(*loop->body, Role::body, compilation));
    step.instruction.op = op::Loop{.carried = loop->carried};
  }
  return step;
}

void add_output(Value value, Role role, Slots& slots, Routine& routine) {
  const std::optional<Node> producer = value.producer();
  const bool exclusive =
      role == Role::main && !slots.has(value) && producer && !producer->op().kind().traits.dynamic;
  routine.outputs.push_back(
      {.slot = slots.of(value), .type = value.type(), .exclusive = exclusive});
}

}  // namespace

Routine build_routine(const Graph& graph, Role role, Compilation& compilation) {
  compilation.graphs.push_back(&graph);
  Routine routine{.signature = Signature(graph.inputs())};
  Slots slots(graph, compilation, routine);
  for (const GraphInput& input : graph.inputs()) {
    slots.of(input.value);
  }
  for (const GraphState& state : graph.states()) {
    slots.of(state.value);
  }
  for (const GraphOutput& output : graph.outputs()) {
    add_output(output.value, role, slots, routine);
  }
  for (const GraphState& state : graph.states()) {
    add_output(state.next, role, slots, routine);
  }

  const Schedule order = schedule(graph);
  std::map<int32_t, std::vector<Node>> levels;
  for (const Node node : graph.nodes()) {
    levels[order.level[node.index()]].push_back(node);
  }
  for (const auto& [level, nodes] : levels) {
    if (level % 2 == 0) {
      routine.steps.emplace_back(StageBuilder(order, slots, compilation).build(nodes));
      continue;
    }
    for (const Node node : nodes) {
      routine.steps.emplace_back(build_dynamic_step(node, slots, compilation));
    }
  }
  plan_lifetimes(routine);
  return routine;
}

}  // namespace trivet
