// What an operator's lowering works with: its Site, and the means to cut work up and emit commands.
#pragma once

#include <span>

#include "backend/backend.h"
#include "backend/cpu/commands.h"
#include "backend/mover.h"
#include "kernels/catalogue.h"

namespace trivet::cpu {

// In elements moved.
inline constexpr int64_t kCostOfAnIndex = 16;

class Emitter final : public Mover {
 public:
  Emitter(Binding& binding, const Instruction& instruction, const Target& target,
          const Tensor* packed, Commands& list)
      : Mover(binding, instruction),
        instruction_(instruction),
        target_(target),
        packed_(packed),
        list_(list) {}

  const Target& target() const { return target_; }

  bool has_packed() const { return packed_ != nullptr; }
  const Tensor& packed_form() const { return *packed_; }
  // That of packed floats, or of those that a run packs.
  kernels::PanelLayout layout() const {
    kernels::PanelLayout layout = target_.panels();
    layout.bf16 = has_packed() && packed_->dtype() == DataType::bf16;
    return layout;
  }
  Location packed() { return attach(*packed_); }

  // `operands` are in the order of the kernel's Operand. A kernel with no tasks is dropped.
  // `joined` are the nodes before this one whose work it also does.
  template <class Kernel>
  void emit(const Kernel& kernel, const kernels::Locations& operands,
            std::span<const Emitter> joined = {}) {
    if (admits(kernel.tasks())) {
      add(kernels::make_command(kernel, operands), joined);
    }
  }

  // How many tasks are worth making of so much work, counted in elements moved.
  int64_t tasks_for(double work) const;

  // Cuts up `units` that each cost as much as moving `cost` elements.
  kernels::Split split(int64_t units, int64_t cost, int64_t multiple = 1) const;

  // Cuts up a walk's elements, in whole rows where there are enough of them.
  kernels::Split split_elements(int64_t elements, int64_t row) const;

  // An integer operand as int64, converted if need be. Absent if the operand is.
  Location input_as_int64(size_t operand);

  void copy(const Shape& shape, DataType dtype, View from, const View& to) override;
  void run_pass(const AxisPass& pass, const Array& x, Location y) override;

  // y takes `count` slices of x along an axis, at int64 indices.
  void gather(const Array& x, size_t axis, Location indices, int64_t count, Location y);

  // y = activation(function(a, b)), where y is dense.
  void binary(BinaryFunction function, const Shape& shape, DataType dtype, const View& a,
              const View& b, Location y, const Activation& activation = {});

 private:
  static bool admits(int64_t tasks);
  void add(const kernels::Command& command, std::span<const Emitter> joined);

  const Instruction& instruction_;
  const Target& target_;
  const Tensor* packed_;
  Commands& list_;
};

}  // namespace trivet::cpu
