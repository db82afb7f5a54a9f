// One executor's state for one routine: its slots, its stages' plans and its subgraphs' frames.
#pragma once

#include <vector>

#include "runtime/loop_memory.h"
#include "runtime/plan_cache.h"

namespace trivet {

class Frame {
 public:
  explicit Frame(const Routine& routine);

  // While a Call lives, the frame's inputs may be set, it may run, and its outputs may be read.
  // When it ends, the frame lets go of its tensors, so that their owners can reuse them.
  class Call {
   public:
    explicit Call(Frame& frame) : frame_(frame) {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    Datum& input(size_t i) { return frame_.slots_[i]; }
    Datum& output(size_t i) { return frame_.slots_[frame_.routine_.outputs[i].slot]; }

    void run(Workspace& workspace, const Demand& demand = {});

   private:
    Frame& frame_;
  };

  const Routine& routine() const { return routine_; }

 private:
  struct StepState {
    PlanCache plans;
    uint64_t runs = 0;
    std::vector<Frame> bodies;
    LoopMemory loop;
  };

  void empty(std::span<const Slot> slots);
  void run_dynamic(const DynamicStep& step, StepState& state, Workspace& workspace);

  const Routine& routine_;
  std::vector<Datum> slots_;
  std::vector<StepState> states_;
};

}  // namespace trivet
