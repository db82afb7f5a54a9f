// What an operator's lowering works with: its Site, the device, and the means to emit commands.
#pragma once

#include "backend/mover.h"
#include "backend/opencl/commands.h"
#include "backend/opencl/kernels/parameters.h"
#include "backend/opencl/opencl_device.h"
#include "ops/geometry.h"
#include "ops/levels.h"

namespace trivet::opencl {

// Reshaped to `view` and transposed by `axes`, weights are as a kernel reads them.
struct Arrangement {
  Shape view;
  Shape axes;
};

class Emitter final : public Mover {
 public:
  using Turn = OpenClDevice::Turn;
  using Operands = std::vector<Location>;

  // What the nodes of a partition share.
  struct Target {
    const Turn& turn;
    bool relaxed;
    Commands& commands;
  };

  // `packed` are the node's weights, if those are constant.
  Emitter(Binding& binding, const Instruction& instruction, const Target& target,
          const Tensor* packed)
      : Mover(binding, instruction), target_(target), packed_(packed) {}

  const Turn& turn() const { return target_.turn; }
  Commands& commands() const { return target_.commands; }

  // Whether products may round their factors to float16.
  bool allows_halves() const { return target_.relaxed && turn().hardware().has_halves; }

  // Over so many items. A kernel with none is dropped.
  template <class Parameters>
  void emit(const Kernel& kernel, const Parameters& parameters, int64_t items, Operands operands) {
    add(kernel, std::as_bytes(std::span(&parameters, 1)), items, 0, std::move(operands));
  }

  // For a kernel that decides its own groups' size.
  template <class Parameters>
  void emit_groups(const Kernel& kernel, const Parameters& parameters, int64_t groups, int size,
                   Operands operands) {
    add(kernel, std::as_bytes(std::span(&parameters, 1)), groups * size, size, std::move(operands));
  }

  // Over the lines of [outer, count, inner], which it fills in.
  template <class Parameters>
  void emit_teams(const Kernel& kernel, Parameters parameters, const Shape& shape,
                  Operands operands) {
    parameters.lines = form_teams(kernel, shape);
    emit(kernel, parameters, int64_t{parameters.lines.total} * parameters.lines.lanes,
         std::move(operands));
  }

  void copy(const Shape& shape, DataType dtype, View from, const View& to) override;
  void run_pass(const AxisPass& pass, const Array& x, Location y) override;

  // y takes `count` slices of x along an axis.
  void gather(const Array& x, size_t axis, Location indices, DataType index_type, int64_t count,
              Location y);

  // Where the next command tells of an index that is out of range.
  Location fault(int64_t axis_size);

  // y = activation(function(a, b)) on floats, where y is dense. b may be absent.
  void arithmetic(BinaryFunction function, const Shape& shape, const View& a, const View& b,
                  Location y, const Activation& activation = {});

  bool has_packed() const { return packed_ != nullptr; }

  // The second operand: as it was packed, and as float16 if `halved`, or else arranged in each run.
  Location weights(const Arrangement& arrangement, bool halved = false);

  // A scalar that every node shares: 0 in any type, or 1 as float32.
  Location zero();
  Location one();

 private:
  void add(const Kernel& kernel, std::span<const std::byte> parameters, int64_t items, int size,
           Operands operands);
  Lines form_teams(const Kernel& kernel, const Shape& shape) const;

  const Target& target_;
  const Tensor* packed_;
};

// Kernels count in ints. Throws `limit` beyond 2^30, so that they can add two numbers.
int narrow(int64_t number);

inline int code_of(auto enumerator) {
  return static_cast<int>(enumerator);
}

inline int element_bytes(DataType dtype) {
  return static_cast<int>(size_of(dtype));
}

// Over up to four operands.
Walk walk_over(const Shape& shape, std::initializer_list<Shape> strides);

// How many items a kernel needs that calls `find_quad`.
int64_t count_quads(const Walk& walk);

Shaping shaping_of(const Activation& activation);
Rounding rounding_of(const op::IntegerResult& result);

// For the first operand's images, and the result's channels.
Windows windows_of(const Site& site, const std::vector<WindowAxis>& axes);

// How many items take so many `channels` of so many `pixels` each.
int64_t count_spots(const Windows& windows, int channels, int pixels = 1);

}  // namespace trivet::opencl
