#include "backend/opencl/opencl_launch.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/error.h"
#include "base/integer.h"

namespace trivet::opencl {
namespace {

// Queued work cannot be taken back, so a run that may be cut short queues about so many
// multiply-adds at a time, and waits for each lot only when it has queued the next.
constexpr double kWorkInALot = 0x1p32;
constexpr double kWorkOfAByte = 16;

Owned<cl_event> mark(cl_command_queue queue) {
  cl_event event = nullptr;
  TRIVET_CL(clEnqueueMarkerWithWaitList, queue, 0, nullptr, &event);
  Owned<cl_event> owned(event);
  TRIVET_CL(clFlush, queue);
  return owned;
}

// Unlike clFinish, this tells of a command that failed.
void wait_for(const Owned<cl_event>& marker) {
  cl_event event = marker.get();
  TRIVET_CL(clWaitForEvents, 1, &event);
}

std::chrono::nanoseconds time_of(const Owned<cl_event>& event, cl_profiling_info moment) {
  cl_ulong time = 0;
  TRIVET_CL(clGetEventProfilingInfo, event.get(), moment, sizeof(time), &time, nullptr);
  return std::chrono::nanoseconds(time);
}

}  // namespace

OpenClLaunch::OpenClLaunch(OpenClDevice& device, const Turn& turn, Offload offload,
                           Commands commands, size_t partition)
    : device_(device),
      offload_(std::move(offload)),
      commands_(std::move(commands)),
      partition_(partition),
      slots_(offload_.ports.size() + offload_.constants.size() + 2),
      faults_start_(round_up(offload_.arena_bytes, kAlignment)),
      faults_(commands_.checks.size()) {
  for (size_t i = 0; i < offload_.ports.size(); ++i) {
    const Offload::Port& port = offload_.ports[i];
    const size_t slot = 1 + i + (port.is_result ? offload_.constants.size() : 0);
    crossings_.push_back({static_cast<uint32_t>(slot), faults_start_});
    faults_start_ += static_cast<int64_t>(round_up(port.bytes, kAlignment));
  }
  for (size_t command = 0; command < commands_.list.size(); ++command) {
    std::vector<Location>& operands = commands_.list[command].operands;
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      const Location place = operands[operand] = offload_.memory.resolve(operands[operand]);
      Slot& slot = place.buffer == kFaults
                       ? slots_.back()
                       : slots_[place.present() ? place.buffer : MemoryMap::kArena];
      slot.uses.push_back({command, operand});
    }
  }
  load(turn);
}

void OpenClLaunch::place(const MemoryMap& memory) {
  for (Offload::Port& port : offload_.ports) {
    port.host = memory.resolve(port.host);
  }
}

void OpenClLaunch::load(const Turn& turn) {
  context_.reset();
  kernels_.clear();
  weights_.clear();
  for (const Command& command : commands_.list) {
    cl_kernel kernel = kernels_.emplace_back(turn.make_kernel(command.kernel)).get();
    TRIVET_CL(clSetKernelArg, kernel, 0, command.parameters.size(), command.parameters.data());
  }
  for (Slot& slot : slots_) {
    slot.memory = nullptr;
  }
  auto number = static_cast<uint32_t>(1 + offload_.operand_count);
  for (const Tensor& constant : offload_.constants) {
    if (Slot& slot = slots_[number]; !slot.uses.empty()) {
      const bool halved = commands_.halved.contains(number);
      weights_.push_back(turn.context()->upload(constant, halved, turn.counts()));
      point(slot, weights_.back()->memory.get(), 0);
    }
    ++number;
  }
  context_ = turn.context();
}

void OpenClLaunch::point(Slot& slot, cl_mem memory, int64_t start) {
  if (slot.memory == memory && slot.start == start) {
    return;
  }
  slot.memory = nullptr;
  for (const auto [command, operand] : slot.uses) {
    const Location place = commands_.list[command].operands[operand];
    const auto offset = place.present() ? static_cast<cl_uint>(start + place.offset) : CL_UINT_MAX;
    const auto argument = static_cast<cl_uint>(1 + (2 * operand));
    cl_kernel kernel = kernels_[command].get();
    TRIVET_CL(clSetKernelArg, kernel, argument, sizeof(cl_mem), static_cast<const void*>(&memory));
    TRIVET_CL(clSetKernelArg, kernel, argument + 1, sizeof(offset), &offset);
  }
  slot.memory = memory;
  slot.start = start;
}

// OpenCL leaves buffers over the same bytes undefined.
bool OpenClLaunch::overlaps_another(const Crossing& crossing) const {
  const auto address = [](const Crossing& of) {
    return reinterpret_cast<uintptr_t>(of.host.data());
  };
  return std::ranges::any_of(crossings_, [&](const Crossing& other) {
    return &other != &crossing && address(other) < address(crossing) + crossing.host.size() &&
           address(crossing) < address(other) + other.host.size();
  });
}

void OpenClLaunch::send(const Turn& turn, const RunContext& context, cl_command_queue queue,
                        cl_mem arena) {
  if (arena_number_ != turn.arena_number()) {  // a new one may have the old one's address
    arena_number_ = turn.arena_number();
    slots_.front().memory = slots_.back().memory = nullptr;
    for (const Crossing& crossing : crossings_) {
      slots_[crossing.slot].memory = nullptr;
    }
  }
  point(slots_.front(), arena, 0);
  point(slots_.back(), arena, faults_start_);
  for (size_t i = 0; i < crossings_.size(); ++i) {
    crossings_[i].host = {context.address(offload_.ports[i].host), offload_.ports[i].bytes};
  }
  bytes_in_ = 0;
  for (size_t i = 0; i < crossings_.size(); ++i) {
    auto& [slot, start, host, borrowed] = crossings_[i];
    const bool is_result = offload_.ports[i].is_result;
    if (context_->may_borrow(host.size()) && !overlaps_another(crossings_[i])) {
      borrowed = context_->borrow(is_result ? CL_MEM_READ_WRITE : kConstantFlags, host);
    }
    point(slots_[slot], borrowed ? borrowed.get() : arena, borrowed ? 0 : start);
    if (!borrowed && !is_result && !host.empty()) {
      TRIVET_CL(clEnqueueWriteBuffer, queue, arena, CL_FALSE, start, host.size(), host.data(), 0,
                nullptr, nullptr);
      bytes_in_ += host.size();
    }
  }
  if (!faults_.empty()) {
    std::ranges::fill(faults_, Fault{});
    TRIVET_CL(clEnqueueWriteBuffer, queue, arena, CL_FALSE, faults_start_,
              std::span(faults_).size_bytes(), faults_.data(), 0, nullptr, nullptr);
  }
}

void OpenClLaunch::enqueue(cl_command_queue queue, const Interruption& interruption,
                           bool is_timed) {
  const bool may_end_early = interruption.stop.stop_possible() || interruption.deadline;
  Owned<cl_event> last_lot;
  double work = 0;
  for (size_t i = 0; i < kernels_.size(); ++i) {
    if (may_end_early && work > kWorkInALot) {
      work = 0;
      if (const Owned<cl_event> earlier = std::exchange(last_lot, mark(queue))) {
        wait_for(earlier);
      }
    }
    interruption.check();
    const Command& command = commands_.list[i];
    const size_t items = command.groups * command.group_size;
    cl_event event = nullptr;
    const auto enqueue_command = [&] {
      TRIVET_CL(clEnqueueNDRangeKernel, queue, kernels_[i].get(), 1, nullptr, &items,
                &command.group_size, 0, nullptr, is_timed ? &event : nullptr);
    };
    with_context([&] { return command.source->describe(); }, enqueue_command);
    if (is_timed) {
      events_.emplace_back(event);
    }
    work += command.cost.multiply_adds + (kWorkOfAByte * command.cost.bytes);
  }
}

// To map what was borrowed is what makes the host's view of it current.
void OpenClLaunch::receive(const Turn& turn, cl_command_queue queue, cl_mem arena) {
  bytes_out_ = 0;
  for (const auto& [slot, start, host, borrowed] :
       std::span(crossings_).subspan(offload_.operand_count)) {
    if (cl_mem memory = borrowed.get()) {
      const size_t size = host.size();
      void* mapped = TRIVET_CL_MAKE(clEnqueueMapBuffer, queue, memory, CL_FALSE, CL_MAP_READ, 0,
                                    size, 0, nullptr, nullptr);
      TRIVET_CL(clEnqueueUnmapMemObject, queue, memory, mapped, 0, nullptr, nullptr);
    } else if (!host.empty()) {
      TRIVET_CL(clEnqueueReadBuffer, queue, arena, CL_FALSE, start, host.size(), host.data(), 0,
                nullptr, nullptr);
      bytes_out_ += host.size();
    }
  }
  if (!faults_.empty()) {
    TRIVET_CL(clEnqueueReadBuffer, queue, arena, CL_FALSE, faults_start_,
              std::span(faults_).size_bytes(), faults_.data(), 0, nullptr, nullptr);
  }
  wait_for(mark(queue));
  ++turn.counts().requests;
  turn.counts().bytes_in += bytes_in_;
  turn.counts().bytes_out += bytes_out_;
}

void OpenClLaunch::run(const Turn& turn, const RunContext& context) {
  if (context_ != turn.context()) {
    load(turn);
  }
  const bool is_timed = context.reporter != nullptr || turn.tuner().is_timing();
  const auto now = [&] {
    return is_timed ? Interval::Clock::now() : Interval::Clock::time_point();
  };
  const auto let_go = [&] {
    for (Crossing& crossing : crossings_) {
      slots_[crossing.slot].memory = crossing.borrowed ? nullptr : slots_[crossing.slot].memory;
      crossing.borrowed.reset();
    }
  };
  cl_command_queue queue = turn.queue(is_timed);
  cl_mem arena = turn.arena(faults_start_ + std::span(faults_).size_bytes());
  events_.clear();
  Interval whole{now()};
  Interval::Clock::time_point first_queued;
  try {
    send(turn, context, queue, arena);
    first_queued = now();
    enqueue(queue, *context.interruption, is_timed);
    receive(turn, queue, arena);
  } catch (...) {
    // What is queued must not outlive the host's memory. The error to tell of is the first.
    api().clFinish(queue);
    let_go();
    throw;
  }
  let_go();
  whole.end = now();
  if (!is_timed) {
    return;
  }
  const std::vector<Interval> times = read_times(first_queued);
  for (const auto& [problem, tiling, first, last] : commands_.trials) {
    turn.tuner().note(problem, tiling, Interval{times[first].start, times[last].end}.seconds());
  }
  if (context.reporter != nullptr) {
    report(*context.reporter, whole, times);
  }
}

void OpenClLaunch::expect_no_fault() const {
  for (size_t i = 0; i < faults_.size(); ++i) {
    if (const auto [happened, low_bits, high_bits] = faults_[i]; happened != 0) {
      const auto [source, size] = commands_.checks[i];
      const int64_t index = (int64_t{high_bits} << 32) | static_cast<uint32_t>(low_bits);
      throw index_error(*source, index, -size, size - 1);
    }
  }
}

// The device has a clock of its own, which is set by the moment when the first command was queued.
std::vector<Interval> OpenClLaunch::read_times(Interval::Clock::time_point first_queued) const {
  std::vector<Interval> times;
  if (!events_.empty()) {
    const auto origin = first_queued - time_of(events_.front(), CL_PROFILING_COMMAND_QUEUED);
    for (const Owned<cl_event>& event : events_) {
      times.push_back({origin + time_of(event, CL_PROFILING_COMMAND_START),
                       origin + time_of(event, CL_PROFILING_COMMAND_END)});
    }
  }
  return times;
}

void OpenClLaunch::report(const Reporter& reporter, const Interval& whole,
                          std::span<const Interval> times) const {
  const auto within = [&](Interval::Clock::time_point moment) {
    return std::clamp(moment, whole.start, whole.end);
  };
  const auto start = times.empty() ? whole.start : within(times.front().start);
  const auto end = times.empty() ? whole.start : within(times.back().end);
  reporter.report_transfer(*offload_.first, kName, kTransferIn, bytes_in_, {whole.start, start});
  uint32_t index = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const Command& command = commands_.list[i];
    index = i > 0 && command.source == commands_.list[i - 1].source ? index + 1 : 0;
    const ObservedTask task{.time = {within(times[i].start), within(times[i].end)}};
    reporter.report({command.source}, {.index = index,
                                       .backend = kName,
                                       .kernel = command.kernel.name,
                                       .cost = command.cost,
                                       .tasks = {&task, 1},
                                       .remote = true});
  }
  reporter.report_transfer(*offload_.last, kName, kTransferOut, bytes_out_, {end, whole.end});
}

Fence OpenClLaunch::submit(const RunContext& context) {
  try {
    with_context([&] { return offload_.describe(kName, partition_); },
                 [&] {
                   device_.use(*context.interruption,
                               [&](const Turn& turn) { run(turn, context); });
                   expect_no_fault();
                 });
  } catch (const Error&) {
    return Fence(std::current_exception());
  }
  return {};
}

}  // namespace trivet::opencl
