// A compiled Outline, and its bindings to the memory of the graph that it last served.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ggml/outline.h"
#include "trivet/bindings.h"
#include "trivet/executor.h"

namespace trivet::ggml {

class Segment {
 public:
  Segment(Outline outline, const ExecutorOptions& options);

  const Outline& outline() const { return outline_; }
  bool has_stale_weights() const;

  // All segments share the scratch memory, which this replaces if it is too small.
  void bind(std::vector<Place> places, Buffer& scratch);
  // Lets go of the memory, which may have been freed.
  void unbind() { bound_.reset(); }

  void run();

 private:
  // ggml gives a result the memory of a tensor that it no longer needs, but Trivet's nodes run in
  // their own order. So whatever overlaps has a stand-in, and is copied before or after the run.
  struct StandIn {
    size_t slot;
    Buffer memory;
  };

  struct Bound {
    Bindings bindings;
    std::vector<Place> places;
    std::vector<StandIn> inputs;
    std::vector<StandIn> outputs;  // in the order in which ggml would write them
    std::vector<size_t> written;   // the slots of outputs and states that have a Storage
  };

  bool clashes(size_t slot, std::span<const Place> places) const;
  // The memory to bind for each slot.
  std::vector<Buffer> place_stand_ins(Bound& bound, Buffer& scratch) const;

  Outline outline_;
  std::optional<Executor> executor_;  // absent if nothing that the steps compute is kept
  std::optional<Bound> bound_;
};

}  // namespace trivet::ggml
