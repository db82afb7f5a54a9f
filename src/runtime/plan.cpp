#include "runtime/plan.h"

#include <algorithm>
#include <map>

#include "base/allocate.h"
#include "base/checked.h"
#include "base/integer.h"
#include "runtime/shape_evaluator.h"

namespace trivet {
namespace {

// The parts that run meanwhile may then neither reuse their memory nor write over it.
void keep_values(std::span<const Instruction* const> instructions, uint32_t until,
                 Binding& binding) {
  for (const Instruction* instruction : instructions) {
    if (instruction == nullptr) {
      continue;
    }
    for (const std::vector<ValueId>* values : {&instruction->inputs, &instruction->outputs}) {
      for (const ValueId id : *values) {
        binding.memory.keep_until(id != kAbsentValue ? binding.values[id].location : Location{},
                                  until);
      }
    }
  }
}

}  // namespace

Plan::Plan(const Stage& stage, std::span<const Datum> slots, const Demand& demand,
           const Workspace& workspace) {
  Binding binding{.threads = workspace.threads.count(), .devices = workspace.devices};
  const ShapeEvaluator shapes(stage, slots, binding.values);
  for (const Stage::Input& input : stage.inputs) {
    const Location location = binding.memory.add_buffer();
    binding.values[input.value].location = location;
    inputs_.push_back({input.slot, location.buffer});
    intermediate_bytes_ += input.intermediate ? binding.values[input.value].bytes() : 0;
  }
  bind_parts(stage, demand, binding);
  bind_outputs(stage, demand, binding);

  const ArenaLayout& layout = binding.memory.lay_out();
  arena_bytes_ = layout.bytes;
  peak_live_bytes_ = layout.peak_live_bytes;
  std::map<const Backend*, int64_t> device_arenas;
  for (size_t i = 0; i < launches_.size(); ++i) {
    if (Launch* launch = launches_[i].get()) {
      launch->place(binding.memory);
      scratch_bytes_ = std::max(scratch_bytes_, launch->scratch_bytes());
      int64_t& largest = device_arenas[stage.parts[i].backend];
      device_bytes_ += std::max<int64_t>(launch->device_bytes() - largest, 0);
      largest = std::max(largest, launch->device_bytes());
    }
  }
  for (Output& output : outputs_) {
    output.source = binding.memory.resolve(output.source);
  }
  buffers_ = binding.memory.buffers();
  held_ = std::move(binding.held);
  if (!stage.overlaps.empty()) {
    relay_.emplace(stage.overlaps, launches_);
  }
  if (workspace.observer != nullptr) {
    Observer& observer = relay_ ? deferred_.emplace() : *workspace.observer;
    std::vector<int64_t> live_bytes(stage.instructions.size());
    binding.memory.add_live_bytes(live_bytes);
    for (const std::unique_ptr<Launch>& launch : launches_) {
      if (const MemoryMap* memory = launch != nullptr ? launch->device_memory() : nullptr) {
        memory->add_live_bytes(live_bytes);
      }
    }
    reporter_ =
        std::make_unique<Reporter>(observer, stage.instructions, binding.values, live_bytes);
  }
}

void Plan::bind_parts(const Stage& stage, const Demand& demand, Binding& binding) {
  const std::vector<bool> needed = demand.needed_instructions(stage);
  std::vector<const Instruction*> instructions;
  launches_.resize(stage.parts.size());
  for (size_t i = 0; i < stage.parts.size(); ++i) {
    const Stage::Part& part = stage.parts[i];
    instructions.clear();
    for (const uint32_t step : part.steps) {
      instructions.push_back(needed[step] ? &stage.instructions[step] : nullptr);
    }
    if (std::ranges::count(instructions, nullptr) == std::ssize(instructions)) {
      continue;
    }
    const size_t first_temporary = binding.memory.temporary_count();
    binding.partition = part.number;
    launches_[i] = part.partition->bind(instructions, binding);
    if (!stage.overlaps.empty() && stage.overlaps[i].until > 0) {
      binding.memory.enclose(first_temporary, part.steps.back(), stage.overlaps[i].until);
      keep_values(instructions, stage.overlaps[i].until, binding);
    }
  }
}

void Plan::bind_outputs(const Stage& stage, const Demand& demand, Binding& binding) {
  for (const Stage::Output& output : stage.outputs) {
    if (!demand.needs(output.slot)) {
      continue;
    }
    const BoundValue& value = binding.values[output.value];
    const Location source = binding.locate(output.value);
    const Location buffer = binding.memory.add_buffer();
    const bool in_place = binding.memory.move_to(source, value.bytes(), buffer);
    outputs_.push_back({.slot = output.slot,
                        .buffer = buffer.buffer,
                        .exclusive = output.exclusive,
                        .dtype = value.dtype,
                        .shape = value.shape,
                        .bytes = value.bytes(),
                        .source = in_place ? Location{} : source});
  }
}

size_t Plan::tensor_bytes(const Demand& demand) const {
  int64_t bytes = intermediate_bytes_;
  for (const Output& output : outputs_) {
    bytes = checked_add(bytes, demand.binding_of(output.slot) != nullptr ? 0 : output.bytes);
  }
  return bytes;
}

void Plan::provide_outputs(std::span<Datum> slots, const Demand& demand, Workspace& workspace) {
  for (const Output& output : outputs_) {
    Tensor& tensor = slots[output.slot].tensor;
    if (const OutputBinding* binding = demand.binding_of(output.slot)) {
      binding->place(tensor, output.shape);
    } else if (output.exclusive) {
      tensor.resize(output.dtype, output.shape);
    } else {
      workspace.tensors.provide(tensor, output.dtype, output.shape);
    }
    buffers_[output.buffer] = tensor.data();
  }
}

void Plan::submit_all(const RunContext& context, Workspace& workspace) {
  if (!relay_) {
    for (const std::unique_ptr<Launch>& launch : launches_) {
      if (launch != nullptr) {
        launch->submit(context).wait();
      }
    }
  } else if (deferred_) {
    deferred_->clear();
    relay_->run(context, workspace);
    deferred_->pass_on(*workspace.observer);
  } else {
    relay_->run(context, workspace);
  }
}

void Plan::run(std::span<Datum> slots, const Demand& demand, Workspace& workspace,
               uint64_t repetition) {
  // Each thread's scratch follows the tensors. Neighbouring cache lines are fetched in pairs.
  const int64_t scratch_start = round_up<int64_t>(arena_bytes_, 2 * kAlignment);
  const int64_t stride = round_up<int64_t>(scratch_bytes_, 2 * kAlignment);
  const int64_t bytes =
      checked_add(scratch_start, checked_multiply(stride, workspace.threads.count()));
  const std::unique_lock turn = workspace.interruption.lock(workspace.arena.data().mutex.get());
  workspace.expect_within_budget(checked_add(bytes, device_bytes_), tensor_bytes(demand));
  std::byte* arena = workspace.reserve(bytes, tensor_bytes(demand));

  buffers_[MemoryMap::kArena] = arena;
  for (const Input& input : inputs_) {
    buffers_[input.buffer] = slots[input.slot].tensor.data();
  }
  provide_outputs(slots, demand, workspace);
  const RunContext context{.buffers = buffers_,
                           .pool = &workspace.threads.pool(),
                           .interruption = &workspace.interruption,
                           .scratch = arena + scratch_start,
                           .scratch_stride = stride,
                           .repetition = repetition,
                           .reporter = reporter_.get(),
                           .whereabouts = &workspace.whereabouts};
  ExecutorStatistics& statistics = workspace.statistics;
  statistics.arena_bytes = std::max<size_t>(statistics.arena_bytes, arena_bytes_ + device_bytes_);
  statistics.peak_live_bytes = std::max<size_t>(statistics.peak_live_bytes, peak_live_bytes_);

  submit_all(context, workspace);
  for (const Output& output : outputs_) {
    if (output.source.present()) {
      Tensor& tensor = slots[output.slot].tensor;
      std::copy_n(context.address(output.source), tensor.byte_size(), tensor.data());
    }
  }
}

}  // namespace trivet
