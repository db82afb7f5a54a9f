#include "kernels/emitted.h"

#include <fmt/format.h>

#include <cstring>

#include "kernels/barriers.h"
#include "kernels/extreme_cases.h"
#include "runtime/shape_evaluator.h"

namespace trivet {
namespace {

std::vector<kernels::Command> placed;

}  // namespace

// A launch shows its commands to nothing else, so this is linked in place of the library's.
void kernels::place_barriers(std::span<const Command> commands, std::span<Job> jobs) {
  for (size_t i = 0; i < commands.size(); ++i) {
    placed.push_back(commands[i]);
    jobs[i] = {.tasks = commands[i].tasks, .barrier = true};
  }
}

namespace test {

Program compile_for(const Sketch& sketch, InstructionSet set, Precision precision) {
  CompileOptions options = {.precision = precision, .optimize = false};
  options.target = name_of(set);
  return compile(sketch.graph, options);
}

Emitted emit(const Program& program, const NamedTensors& inputs, int threads) {
  const Routine& routine = program.data().entries.front().routine;
  const auto& stage = std::get<Stage>(routine.steps.front());
  std::vector<Datum> slots(routine.slot_count);
  for (size_t i = 0; i < inputs.size(); ++i) {
    slots[i].tensor = inputs[i].tensor;
  }
  Binding binding{.threads = threads};
  const ShapeEvaluator shapes(stage, slots, binding.values);
  std::vector<int64_t> sizes = {0};  // the arena's comes first
  for (const Stage::Input& input : stage.inputs) {
    binding.values[input.value].location = binding.memory.add_buffer();
    sizes.push_back(binding.values[input.value].bytes());
  }
  std::vector<std::unique_ptr<Launch>> launches;
  for (const Stage::Part& part : stage.parts) {
    std::vector<const Instruction*> instructions;
    instructions.reserve(part.steps.size());
    for (const uint32_t step : part.steps) {
      instructions.push_back(&stage.instructions[step]);
    }
    launches.push_back(part.partition->bind(instructions, binding));
  }
  for (const Tensor& tensor : binding.held) {
    sizes.push_back(static_cast<int64_t>(tensor.byte_size()));
  }
  sizes.front() = binding.memory.lay_out().bytes;
  placed.clear();
  for (const std::unique_ptr<Launch>& launch : launches) {
    launch->place(binding.memory);
  }
  return {placed, sizes};
}

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const auto& [group, cases] : {std::pair("integer_", integer_cases()),
                                     {"language_", language_cases()},
                                     {"layer_", layer_cases()},
                                     {"tensor_", tensor_cases()},
                                     {"extreme_", extreme_cases()}}) {
    for (const auto& [name, build] : cases) {
      all.push_back({group + name, build});
    }
  }
  return all;
}

std::vector<Precision> precisions_of(InstructionSet set) {
  return traits_of(set).bf16 ? std::vector{Precision::full, Precision::relaxed}
                             : std::vector{Precision::full};
}

std::string describe(const kernels::Command& command) {
  std::string text = fmt::format("{} of {} tasks, on", kernel_name(command), command.tasks);
  for (const kernels::Location& operand : command.operands) {
    text += operand.present() ? fmt::format(" {}+{}", operand.buffer, operand.offset) : " -";
  }
  std::vector<int64_t> words(ceil_divide(kernels::kernel_infos()[command.kernel].bytes, 8U));
  std::memcpy(words.data(), command.parameters.data(), words.size() * sizeof(int64_t));
  return fmt::format("{}, with {}", text, fmt::join(words, " "));
}

}  // namespace test
}  // namespace trivet
