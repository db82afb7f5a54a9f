// A stage bound to one set of input shapes: its commands, ready to run, and the layout of its
// memory.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/reporter.h"
#include "runtime/deferred_observer.h"
#include "runtime/demand.h"
#include "runtime/relay.h"
#include "runtime/workspace.h"

namespace trivet {

class Plan {
 public:
  // Binds to the shapes of the inputs in `slots`, and to the elements of those that decide shapes.
  Plan(const Stage& stage, std::span<const Datum> slots, const Demand& demand,
       const Workspace& workspace);

  // Reads the stage's inputs from their slots and writes its outputs to theirs. Once those and the
  // workspace have grown to size, it allocates nothing.
  void run(std::span<Datum> slots, const Demand& demand, Workspace& workspace, uint64_t repetition);

 private:
  struct Input {
    Slot slot;
    uint32_t buffer;
  };

  struct Output {
    Slot slot;
    uint32_t buffer;
    bool exclusive;
    DataType dtype;
    Shape shape;
    int64_t bytes;
    Location source;  // where to copy it from; absent if it is computed in its own buffer
  };

  void bind_parts(const Stage& stage, const Demand& demand, Binding& binding);
  void bind_outputs(const Stage& stage, const Demand& demand, Binding& binding);
  void submit_all(const RunContext& context, Workspace& workspace);
  size_t tensor_bytes(const Demand& demand) const;
  void provide_outputs(std::span<Datum> slots, const Demand& demand, Workspace& workspace);

  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::vector<std::unique_ptr<Launch>> launches_;  // for each part; null if it is not needed
  std::optional<Relay> relay_;                     // if they overlap
  std::optional<DeferredObserver> deferred_;       // if they are also observed
  std::vector<std::byte*> buffers_;
  std::vector<Tensor> held_;
  std::unique_ptr<const Reporter> reporter_;  // null unless there is an observer
  int64_t arena_bytes_ = 0;
  int64_t peak_live_bytes_ = 0;
  int64_t scratch_bytes_ = 0;
  int64_t device_bytes_ = 0;        // of the devices' own arenas
  int64_t intermediate_bytes_ = 0;  // of the inputs that earlier steps made
};

}  // namespace trivet
