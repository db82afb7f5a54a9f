#include "program/slot_lifetimes.h"

#include <algorithm>

namespace trivet {
namespace {

// The slots that a step reads or writes. Some may be absent.
std::vector<Slot> slots_of(const Step& step) {
  std::vector<Slot> slots;
  if (const auto* stage = std::get_if<Stage>(&step)) {
    std::ranges::transform(stage->inputs, std::back_inserter(slots), &Stage::Input::slot);
    std::ranges::transform(stage->outputs, std::back_inserter(slots), &Stage::Output::slot);
  } else {
    const Instruction& instruction = std::get<DynamicStep>(step).instruction;
    slots = instruction.inputs;
    slots.insert(slots.end(), instruction.outputs.begin(), instruction.outputs.end());
  }
  return slots;
}

}  // namespace

void plan_lifetimes(Routine& routine) {
  enum class Life : uint8_t { short_lived, whole_call, exclusive, constant };
  std::vector<Life> lives(routine.slot_count, Life::short_lived);
  for (const Routine::Output& output : routine.outputs) {
    lives[output.slot] =
        std::max(lives[output.slot], output.exclusive ? Life::exclusive : Life::whole_call);
  }
  for (const Routine::ConstantSlot& constant : routine.constants) {
    lives[constant.slot] = Life::constant;
  }
  for (Slot slot = 0; slot < routine.slot_count; ++slot) {
    if (lives[slot] <= Life::whole_call) {
      routine.transient.push_back(slot);
    }
  }

  routine.expiring.resize(routine.steps.size());
  std::vector<bool> used_later(routine.slot_count);
  for (size_t i = routine.steps.size(); i-- > 0;) {
    for (const Slot slot : slots_of(routine.steps[i])) {
      if (slot != kAbsentValue && lives[slot] == Life::short_lived && !used_later[slot]) {
        used_later[slot] = true;
        routine.expiring[i].push_back(slot);
      }
    }
    if (auto* stage = std::get_if<Stage>(&routine.steps[i])) {
      for (Stage::Output& output : stage->outputs) {
        output.exclusive = lives[output.slot] == Life::exclusive;
      }
    }
  }
}

}  // namespace trivet
