// Runs the launches of a stage whose parts overlap: each on its worker's thread, once those that it
// waits for have ended.
#pragma once

#include <condition_variable>
#include <mutex>

#include "program/program_data.h"
#include "runtime/workspace.h"

namespace trivet {

class Relay {
 public:
  // There is a launch for each overlap, which is null if its part is not needed.
  Relay(std::span<const Stage::Overlap> overlaps,
        std::span<const std::unique_ptr<Launch>> launches);

  // Returns once every worker has stopped. It throws what running them in order would have.
  void run(const RunContext& context, Workspace& workspace);

 private:
  void serve(size_t worker);
  void note_failure(size_t part);

  std::span<const Stage::Overlap> overlaps_;
  std::span<const std::unique_ptr<Launch>> launches_;
  std::vector<size_t> helpers_;  // the workers that have parts, but for the caller
  const RunContext* context_ = nullptr;

  std::mutex mutex_;  // for the rest
  std::condition_variable changed_;
  std::vector<bool> ended_;
  size_t busy_helpers_ = 0;
  size_t first_skipped_ = 0;  // those before it still run, since one of them may fail too
  std::exception_ptr failure_;
};

}  // namespace trivet
