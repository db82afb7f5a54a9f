// What an operator's lowering works with: its Site, and the means to cut work up and emit commands.
#pragma once

#include <span>

#include "backend/backend.h"
#include "backend/cpu/commands.h"
#include "kernels/catalogue.h"

namespace trivet::cpu {

// Elements at a location, `strides` apart along each axis of some shape.
struct View {
  Location location;
  Shape strides;
};

class Emitter : public Site {
 public:
  Emitter(Binding& binding, const Instruction& instruction, const Target& target,
          const Tensor* packed, Commands& list)
      : Site(binding, instruction),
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

  Location temporary(const Shape& shape, DataType dtype = DataType::f32);

  // The operand, broadcast to `rank` axes.
  View broadcast(size_t operand, size_t rank);

  // The operand's elements, repeated to fill `shape` if need be. Absent if the operand is.
  Location expanded(size_t operand, const Shape& shape);

  // An integer operand as int64, converted if need be. Absent if the operand is.
  Location input_as_int64(size_t operand);

  // Copies the elements of `shape` from one view to another.
  void copy(const Shape& shape, DataType dtype, View from, const View& to);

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

View dense(Location location, const Shape& shape);

// The product of the sizes from axis `first` up to `last`.
int64_t product(const Shape& shape, size_t first, size_t last);

[[noreturn]] void fail_too_many_axes(const Shape& shape);

// The loops that visit `shape` in order, with as many axes merged as every operand's strides allow.
template <size_t kOperands>
kernels::Walk<kOperands> make_walk(const Shape& shape,
                                   const std::array<const Shape*, kOperands>& strides) {
  kernels::Walk<kOperands> walk;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) {
      continue;
    }
    typename kernels::Walk<kOperands>::Loop loop{.count = shape[axis]};
    auto& inner = walk.loops[std::max(walk.depth - 1, 0)];
    bool continues = walk.depth > 0;
    for (size_t operand = 0; operand < kOperands; ++operand) {
      loop.strides[operand] = (*strides[operand])[axis];
      continues = continues && loop.strides[operand] == inner.count * inner.strides[operand];
    }
    if (continues) {
      inner.count *= loop.count;
    } else if (walk.depth == kernels::kMaxAxes) {
      fail_too_many_axes(shape);
    } else {
      walk.loops[walk.depth++] = loop;
    }
  }
  return walk;
}

}  // namespace trivet::cpu
