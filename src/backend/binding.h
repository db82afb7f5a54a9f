// What a backend sees at bind: every value's shape as numbers, and the means to give it memory.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "backend/instruction.h"
#include "memory/memory_map.h"
#include "trivet/tensor.h"

namespace trivet {

struct BoundValue {
  DataType dtype = DataType::f32;
  Shape shape;
  int64_t size = 0;
  uint32_t last_read = 0;         // the last step that reads its memory
  const Tensor* known = nullptr;  // its elements, where bind has them
  Location location;              // absent until something needs it

  int64_t bytes() const { return size * static_cast<int64_t>(size_of(dtype)); }
};

struct Binding {
  std::vector<BoundValue> values;
  MemoryMap memory;
  std::vector<Tensor> held;  // what `memory` points into, for the plan to keep alive
  int threads = 1;
  std::span<const OpenDevice> devices;  // the executor's
  size_t partition = 0;                 // the number of the one that is being bound

  Device& device_of(const Backend& backend) const;
  Location attach(const Tensor& tensor);
  Location locate(ValueId value);
};

// One instruction within a Binding. Operands and results are numbered as the operator has them.
class Site {
 public:
  Site(Binding& binding, const Instruction& instruction)
      : binding_(binding), instruction_(instruction) {}

  const Op& op() const { return instruction_.op; }
  const Instruction& instruction() const { return instruction_; }
  int threads() const { return binding_.threads; }

  size_t operand_count() const { return instruction_.inputs.size(); }
  size_t result_count() const { return instruction_.outputs.size(); }
  bool has(size_t i) const { return i < operand_count() && instruction_.inputs[i] != kAbsentValue; }

  const BoundValue& operand(size_t i) const { return binding_.values[instruction_.inputs[i]]; }
  const BoundValue& result(size_t i = 0) const { return binding_.values[instruction_.outputs[i]]; }
  // A shape operand's elements, or null if it is absent.
  const Tensor* known(size_t i) const { return has(i) ? operand(i).known : nullptr; }

  // Absent if the operand is.
  Location input(size_t i);
  // For work that is put off until a later instruction.
  Location input_until(size_t i, const Site& later);

  // Whether the first result is the first operand of the next instruction, and is read nowhere
  // else.
  bool feeds_only(const Site& next) const;

  // Each result gets its memory from exactly one call of these three.
  Location output(size_t i = 0);
  // Writes over one of these operands if its life ends here. The kernel must read each of their
  // elements no later than it writes the result's element at the same place.
  Location output_over(std::initializer_list<size_t> operands);
  // The same for work that is joined, where `read` is all that it reads.
  Location output_over_any(std::span<const ValueId> read);
  // The result is a run of the first operand's bytes, and takes no work.
  void output_as_view(int64_t offset = 0);

  // Memory for the length of this instruction, or until a later one has run.
  Location temporary(int64_t bytes) { return temporary_until(bytes, *this); }
  Location temporary_until(int64_t bytes, const Site& later);
  // Weights, or a table made at bind.
  Location attach(const Tensor& tensor) { return binding_.attach(tensor); }

 private:
  Location overwrite(std::span<const ValueId> candidates, std::span<const ValueId> read);
  Location assign(size_t result, Location location);

  Binding& binding_;
  const Instruction& instruction_;
};

}  // namespace trivet
