#include "runtime/demand.h"

#include <algorithm>
#include <ranges>

#include "base/checked.h"

namespace trivet {

void expect_room(const Buffer& buffer, DataType dtype, const Shape& shape, const char* role,
                 std::string_view name) {
  const int64_t bytes =
      checked_multiply(element_count(shape), static_cast<int64_t>(size_of(dtype)));
  if (std::cmp_greater(bytes, buffer.size())) {
    fail(ErrorCode::bad_argument, "{} '{}' is {}{}, which takes {} bytes, but its buffer has {}",
         role, name, name_of(dtype), to_string(shape), bytes, buffer.size());
  }
}

void OutputBinding::place(Tensor& tensor, const Shape& shape) const {
  const Buffer& memory = buffer.value();
  expect_room(memory, info->dtype, shape, "output", info->name);
  tensor.refer_to(info->dtype, shape, memory.data(), memory.owner());
}

bool Demand::needs(const Step& step) const {
  if (needed.empty()) {
    return true;
  }
  const auto is_needed = [this](Slot slot) { return needed[slot]; };
  const auto* stage = std::get_if<Stage>(&step);
  return stage != nullptr
             ? std::ranges::any_of(stage->outputs, is_needed, &Stage::Output::slot)
             : std::ranges::any_of(std::get<DynamicStep>(step).instruction.outputs, is_needed);
}

// A stage that runs at all is bound to the shapes of all its inputs.
void Demand::trace_back(const Routine& routine) {
  for (const Step& step : std::views::reverse(routine.steps)) {
    if (!needs(step)) {
      continue;
    }
    if (const auto* stage = std::get_if<Stage>(&step)) {
      for (const Stage::Input& input : stage->inputs) {
        needed[input.slot] = true;
      }
      continue;
    }
    for (const Slot slot : std::get<DynamicStep>(step).instruction.inputs) {
      if (slot != kAbsentValue) {
        needed[slot] = true;
      }
    }
  }
}

std::vector<bool> Demand::needed_instructions(const Stage& stage) const {
  const auto is_needed = [this](const Stage::Output& output) { return needs(output.slot); };
  const bool all = std::ranges::all_of(stage.outputs, is_needed);
  std::vector<bool> runs(stage.instructions.size(), all);
  if (all) {
    return runs;
  }
  std::vector<bool> read(stage.values.size());
  for (const Stage::Output& output : stage.outputs) {
    read[output.value] = is_needed(output);
  }
  const auto is_read = [&](uint32_t step) {
    return std::ranges::any_of(stage.instructions[step].outputs,
                               [&](ValueId value) -> bool { return read[value]; });
  };
  for (const Stage::Part& part : std::views::reverse(stage.parts)) {
    const bool whole = !part.partition->is_divisible() && std::ranges::any_of(part.steps, is_read);
    for (const uint32_t step : std::views::reverse(part.steps)) {
      runs[step] = whole || is_read(step);
      for (const ValueId value : stage.instructions[step].inputs) {
        if (runs[step] && value != kAbsentValue) {
          read[value] = true;
        }
      }
    }
  }
  return runs;
}

}  // namespace trivet
