#include "kernels/barriers.h"

namespace trivet::kernels {
namespace {

struct Range {
  Location start;
  Access access;

  bool is_empty() const { return !start.present() || access.bytes <= 0; }
};

bool conflict(const Range& a, const Range& b) {
  return a.start.buffer == b.start.buffer && (a.access.written || b.access.written) &&
         a.start.offset < b.start.offset + b.access.bytes &&
         b.start.offset < a.start.offset + a.access.bytes;
}

}  // namespace

void place_barriers(std::span<const Command> commands, std::span<Job> jobs) {
  // Past this many, one more barrier costs less than comparing each command with them all.
  constexpr size_t kMostOpenRanges = 64;
  std::array<Range, kMostOpenRanges + kMaxOperands> open;
  size_t open_count = 0;
  for (size_t index = 0; index < commands.size(); ++index) {
    const Command& command = commands[index];
    const Footprint touched = footprint(command);
    bool barrier = index == 0 || open_count > kMostOpenRanges;
    for (size_t i = 0; i < kMaxOperands; ++i) {
      const Range range{command.operands[i], touched.operands[i]};
      for (size_t other = 0; other < open_count && !barrier && !range.is_empty(); ++other) {
        barrier = conflict(range, open[other]);
      }
    }
    open_count = barrier ? 0 : open_count;
    for (size_t i = 0; i < kMaxOperands; ++i) {
      if (const Range range{command.operands[i], touched.operands[i]}; !range.is_empty()) {
        open[open_count++] = range;
      }
    }
    jobs[index] = {.tasks = command.tasks, .barrier = barrier};
  }
}

}  // namespace trivet::kernels
