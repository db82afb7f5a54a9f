// Runs a model on one frame after another, while the next is fetched and the last is delivered.
#pragma once

#include <cstdint>
#include <functional>

#include "trivet/executor.h"

#pragma GCC visibility push(default)
namespace trivet {

// Fills the inputs of the next frame, or returns false if there is none. They are empty the first
// time, and afterwards hold an earlier frame, whose memory `Tensor::resize` uses again.
using StreamSource = std::function<bool(NamedTensors& inputs)>;

// Takes the outputs of a frame, which last for the call, and returns whether to go on. Frames count
// from 0 as the source gave them, and arrive in that order.
using StreamSink = std::function<bool(uint64_t frame, const NamedTensors& outputs)>;

struct StreamOptions {
  // A frame that is waiting gives way to a newer one. Otherwise the source is held up.
  bool latest_only = false;
  // Its deadline is that of the whole stream. A callback that is waiting is never interrupted.
  RunOptions run = {};
};

struct StreamStatistics {
  uint64_t delivered = 0;
  uint64_t dropped = 0;  // for newer ones
};

// Calls the source and the sink, each on a thread of its own, and computes on the caller's. When
// the source ends, the frames in flight are still delivered; when the sink says stop, they are not.
// An exception from either, or from a run, is thrown here after both have returned. While shapes
// stay the same, nothing is allocated after the first frame has been delivered.
StreamStatistics stream(Executor& executor, const StreamSource& source, const StreamSink& sink,
                        const StreamOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop
