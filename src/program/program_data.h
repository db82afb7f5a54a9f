// What a Program holds. A graph compiles to a Routine: steps that hand tensors on through slots.
// Nearly always there is one step, a Stage, whose every shape follows from its inputs. A node whose
// shapes depend on data is a step of its own, and the next stage is bound when it has run.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/backend.h"
#include "program/file/image.h"
#include "program/signature.h"
#include "trivet/program.h"

namespace trivet {

using Slot = uint32_t;

struct Stage {
  struct Value {
    std::optional<ValueType> constant_type;  // for constants
    std::shared_ptr<const Tensor> constant;  // null if only packed forms are kept
    uint32_t last_read = 0;                  // the last step that reads its memory
  };

  struct Input {
    ValueId value;
    Slot slot;
    bool decides_shapes = false;  // so its elements are part of a plan's key
    bool intermediate = false;    // an earlier step makes it
  };

  struct Output {
    ValueId value;
    Slot slot;
    bool exclusive = false;  // as in Routine::Output
  };

  struct Part {
    std::unique_ptr<const Partition> partition;
    std::vector<uint32_t> steps;
    size_t number;  // as in NodePlacement
    const Backend* backend;
  };

  // How a part runs beside others.
  struct Overlap {
    std::vector<size_t> waits;  // the parts that must have ended
    size_t worker = 0;          // which is the caller's thread, or else has a backend to itself
    uint32_t until = 0;         // if later parts may run meanwhile, the first step after them
  };

  std::vector<Value> values;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Instruction> instructions;
  // For each instruction, whether it is shape arithmetic: bind computes it, and no part runs it.
  std::vector<bool> settled;
  std::vector<Part> parts;
  std::vector<Overlap> overlaps;  // for each of those, or none if they run in order
};

struct Routine;

// Its instruction's values are slots. Control flow keeps its subgraphs only as `bodies`.
struct DynamicStep {
  Instruction instruction;
  std::vector<ValueType> operand_types;
  std::vector<Routine> bodies;
};

using Step = std::variant<Stage, DynamicStep>;

struct Routine {
  struct ConstantSlot {
    Slot slot;
    std::shared_ptr<const Tensor> tensor;
  };

  struct Output {
    Slot slot;
    ValueType type;
    // Whether a stage writes it straight into the caller's tensor. Never in a body.
    bool exclusive = false;
  };

  // The inputs take the first slots, in order, and the states the next.
  Signature signature;
  size_t slot_count = 0;
  std::vector<ConstantSlot> constants;
  std::vector<Step> steps;
  std::vector<Output> outputs;  // the graph's outputs, then the states' next values
  // For each step, the slots that nothing reads after it.
  std::vector<std::vector<Slot>> expiring;
  // All but those of constants and exclusive outputs: they are emptied when a call ends.
  std::vector<Slot> transient;
};

// What runs for an EntryPoint.
struct Entry {
  Routine routine;
  std::vector<std::shared_ptr<const Tensor>> fallbacks;  // for each input; null if it has none
  std::vector<size_t> states;  // for each of the routine's, its place among the Program's
};

struct ProgramData {
  Target target;
  std::vector<DeviceChoice> devices;
  std::vector<std::string> device_command;
  std::string opencl_device;
  std::vector<std::string> tuned_devices;
  std::string measurement;
  std::vector<EntryPoint> entry_points;
  std::vector<Entry> entries;  // for each of those
  std::vector<TensorInfo> states;
  std::vector<std::shared_ptr<const Tensor>> initial_states;
  std::vector<const Backend*> state_homes;  // the device that each stays on, or null
  std::vector<bool> states_in_place;        // whether each one's next value may take its memory
  Metadata metadata;
  std::vector<NodePlacement> placement;
  size_t weight_bytes = 0;
  std::vector<std::string> notices;
  file::Image image;  // what `save` writes
};

}  // namespace trivet
