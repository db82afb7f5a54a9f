#include "backend/cpu/commands.h"

#include "backend/backend.h"

namespace trivet::cpu {
namespace {

Cost cost_of(const kernels::Command& command) {
  const kernels::Footprint footprint = kernels::footprint(command);
  Cost cost{footprint.multiply_adds, footprint.arithmetic, footprint.touched_bytes};
  for (size_t i = 0; footprint.touched_bytes == 0 && i < kernels::kMaxOperands; ++i) {
    cost.bytes +=
        command.operands[i].present() ? static_cast<double>(footprint.operands[i].bytes) : 0;
  }
  return cost;
}

}  // namespace

void Commands::add(const kernels::Command& command, CommandSource source) {
  list_.push_back(command);
  sources_.push_back(std::move(source));
}

void Commands::resolve(const MemoryMap& memory) {
  for (kernels::Command& command : list_) {
    for (Location& operand : command.operands) {
      operand = memory.resolve(operand);
    }
  }
}

size_t Commands::task_count() const {
  size_t count = 0;
  for (const kernels::Command& command : list_) {
    count += command.tasks;
  }
  return count;
}

Error Commands::error_for(size_t command, const kernels::Fault& fault) const {
  return index_error(source_of(command), fault.found, fault.low, fault.high);
}

void Commands::report(const Reporter& reporter, ObservedCommand where,
                      std::span<const ObservedTask> tasks) const {
  for (size_t i = 0; i < list_.size(); ++i) {
    where.index = i > 0 && &source_of(i) == &source_of(i - 1) ? where.index + 1 : 0;
    where.kernel = kernels::kernel_name(list_[i]);
    where.cost = cost_of(list_[i]);
    where.tasks = tasks.first(list_[i].tasks);
    reporter.report(sources_[i], where);
    tasks = tasks.subspan(list_[i].tasks);
  }
}

}  // namespace trivet::cpu
