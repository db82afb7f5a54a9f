#include "runtime/frame.h"

#include "base/error.h"
#include "runtime/control_flow.h"
#include "trivet/operators/control.h"

namespace trivet {
namespace {

// Checks a data-dependent operator's operands, and runs its plain loop, which sizes the outputs.
void evaluate_in_slots(const DynamicStep& step, std::span<Datum> slots) {
  const Instruction& instruction = step.instruction;
  std::vector<ValueType> types = step.operand_types;
  std::vector<Operand> operands(types.size());
  std::vector<const Datum*> inputs(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (instruction.inputs[i] == kAbsentValue) {
      continue;
    }
    inputs[i] = &slots[instruction.inputs[i]];
    operands[i].type = &types[i];
    if (!types[i].sequence) {
      types[i].shape = to_dims(inputs[i]->tensor.shape());
      operands[i].data = &inputs[i]->tensor;
    }
  }
  infer_types(instruction.op, operands);
  std::vector<Datum*> outputs;
  outputs.reserve(instruction.outputs.size());
  for (const Slot slot : instruction.outputs) {
    outputs.push_back(&slots[slot]);
  }
  evaluate(instruction.op, inputs, outputs);
}

ValueType type_of(const Datum& datum) {
  const Tensor& tensor = datum.tensor;
  return datum.sequence.size() > 0 ? ValueType{.dtype = datum.sequence[0].dtype(), .sequence = true}
                                   : ValueType{tensor.dtype(), to_dims(tensor.shape())};
}

void evaluate_observed(const DynamicStep& step, std::span<Datum> slots, Observer& observer) {
  ObservedNode node = observed_node(step.instruction);
  for (const Slot slot : step.instruction.inputs) {
    if (slot != kAbsentValue) {
      node.operands.push_back(type_of(slots[slot]));
    }
  }
  const Interval time = timed([&] { evaluate_in_slots(step, slots); });
  for (const Slot slot : step.instruction.outputs) {
    node.results.push_back(type_of(slots[slot]));
  }
  report_plain_loop(observer, node, time);
}

}  // namespace

Frame::Frame(const Routine& routine)
    : routine_(routine), slots_(routine.slot_count), states_(routine.steps.size()) {
  for (const auto& [slot, tensor] : routine.constants) {
    slots_[slot].tensor = *tensor;
  }
  for (size_t i = 0; i < states_.size(); ++i) {
    if (const auto* step = std::get_if<DynamicStep>(&routine.steps[i])) {
      for (const Routine& body : step->bodies) {
        states_[i].bodies.emplace_back(body);
      }
    }
  }
}

Frame::Call::~Call() {
  frame_.empty(frame_.routine_.transient);
}

void Frame::Call::run(Workspace& workspace, const Demand& demand) {
  const Routine& routine = frame_.routine_;
  routine.signature.check(frame_.slots_, demand.given);
  workspace.interruption.check();
  for (size_t i = 0; i < routine.steps.size(); ++i) {
    if (!demand.needs(routine.steps[i])) {
      continue;
    }
    StepState& state = frame_.states_[i];
    if (const auto* stage = std::get_if<Stage>(&routine.steps[i])) {
      Plan& plan = state.plans.plan_for(*stage, frame_.slots_, demand, workspace);
      plan.run(frame_.slots_, demand, workspace, state.runs++);
    } else {
      const auto& step = std::get<DynamicStep>(routine.steps[i]);
      with_context([&] { return step.instruction.describe(); },
                   [&] { frame_.run_dynamic(step, state, workspace); });
      workspace.interruption.check();
    }
    frame_.empty(routine.expiring[i]);
  }
}

void Frame::empty(std::span<const Slot> slots) {
  for (const Slot slot : slots) {
    slots_[slot].tensor.clear();
    slots_[slot].sequence.clear();
  }
}

void Frame::run_dynamic(const DynamicStep& step, StepState& state, Workspace& workspace) {
  const Op& op = step.instruction.op;
  if (op.is<op::If>()) {
    run_if(step.instruction, state.bodies, slots_, workspace);
  } else if (op.is<op::Loop>()) {
    run_loop(step.instruction, state.bodies.front(), state.loop, slots_, workspace);
  } else if (workspace.observer != nullptr) {
    evaluate_observed(step, slots_, *workspace.observer);
  } else {
    evaluate_in_slots(step, slots_);
  }
  size_t made = 0;
  for (const Slot slot : step.instruction.outputs) {
    made += slots_[slot].tensor.byte_size() + slots_[slot].sequence.byte_size();
  }
  workspace.expect_within_budget(0, made);
}

}  // namespace trivet
