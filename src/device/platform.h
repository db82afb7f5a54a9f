// All that the server asks of the system under it. A port to another one implements this, and
// calls `serve`.
#pragma once

#include <span>

#include "device/protocol.h"
#include "kernels/job.h"

namespace trivet::device {

struct Processor {
  Name instruction_set = {};
  const kernels::MicroKernels* micro = nullptr;
  int64_t l2_bytes = 0;          // one thread's share
  int64_t scratch_bytes = 0;     // for each thread; a multiple of 128
  std::byte* scratch = nullptr;  // one thread's after another's, aligned to 128
};

// During `run`, any thread may call `send` and `has_input`, though only one at a time.
class Platform {
 public:
  // These two move all of the bytes, or return false because the host has gone.
  virtual bool receive(std::span<std::byte> bytes) = 0;
  virtual bool send(std::span<const std::byte> bytes) = 0;

  // Whether `receive` would return at once, if only to say that the host has gone.
  virtual bool has_input() = 0;

  // Called once, with from 1 to kMostThreads. An empty name asks for the best instruction set.
  virtual Status start(const Name& instruction_set, int threads, Processor& processor) = 0;

  // Zeros, aligned to 128. Null if there is not so much. `bytes` is never 0.
  virtual std::byte* allocate(size_t bytes) = 0;

  // Part of the descriptor that came with the latest message, from a multiple of kMapAlignment on.
  // Null if none came, or if it has no such part. The descriptor is closed either way.
  virtual std::byte* map(uint64_t offset, size_t bytes, bool writable) = 0;

  // All of what one of those two gave.
  virtual void release(std::span<std::byte> memory) = 0;

  // Returns when every task has run. The caller is thread 0, and takes part.
  virtual void run(std::span<const Job> jobs, Work& work) = 0;

  // Of a steady clock. Any thread may ask.
  virtual int64_t nanoseconds() = 0;

 protected:
  ~Platform() = default;
};

// Answers the host until it has gone, which gives true, or has sent what is no message.
bool serve(Platform& platform);

}  // namespace trivet::device
