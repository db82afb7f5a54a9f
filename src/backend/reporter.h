// Tells an Observer of the commands that ran. A plan has a Reporter only if its executor is
// watched.
#pragma once

#include <span>
#include <vector>

#include "backend/binding.h"
#include "trivet/observer.h"

namespace trivet {

// What a command was made for.
struct CommandSource {
  const Instruction* instruction = nullptr;
  std::vector<const Instruction*> joined;  // earlier ones whose work it also does
};

// The kernels of the commands that begin and end a partition on a device.
inline constexpr const char* kTransferIn = "TransferIn";
inline constexpr const char* kTransferOut = "TransferOut";

// That of the one command of a backend whose own cannot be seen.
inline constexpr const char* kOpaqueCall = "partition";

class Reporter {
 public:
  // For a stage's instructions, on the shapes that they are bound to, and with so many bytes in the
  // arenas at each step.
  Reporter(Observer& observer, std::span<const Instruction> instructions,
           std::span<const BoundValue> values, std::span<const int64_t> live_bytes);

  // The command's node is filled in from `source`.
  void report(const CommandSource& source, ObservedCommand command) const;

  void report_plain_loop(const Instruction& source, const Interval& time) const;

  void report_transfer(const Instruction& source, const char* backend, const char* kernel,
                       size_t bytes, const Interval& time) const;

  // One call into a backend whose commands cannot be seen.
  void report_call(const CommandSource& source, const char* backend, const Interval& time) const;

 private:
  Observer& observer_;
  std::vector<ObservedNode> nodes_;  // for each step
};

// Without its operands and results.
ObservedNode observed_node(const Instruction& instruction);

// An operator's plain loop is one task on the caller's thread, which touches all of its tensors.
void report_plain_loop(Observer& observer, const ObservedNode& node, const Interval& time);

// Calls `work`, and says when.
template <class Work>
Interval timed(const Work& work) {
  const Interval::Clock::time_point start = Interval::Clock::now();
  work();
  return {start, Interval::Clock::now()};
}

}  // namespace trivet
