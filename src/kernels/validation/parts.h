// What the checks ask of the structs that kernels share. Each function takes any bits, and only
// once it has passed a struct are that struct's own functions safe to call.
#pragma once

#include "kernels/panels.h"
#include "kernels/validation/numbers.h"
#include "kernels/walk.h"
#include "kernels/window.h"

namespace trivet::kernels::validation {

constexpr bool is_sound(const Activation& activation) {
  return has_micro_kernel(activation.function);
}

constexpr bool is_sound(Reduction reduction) {
  return reduction <= Reduction::maximum;
}

// For a result of that type, which must be a quantised one.
bool is_sound(const Levels& levels, DataType result);

// It has some work: a kernel with no tasks is never made a command.
constexpr bool is_sound(const Split& split) {
  return fits_nonzero(split.total) && fits_nonzero(split.piece);
}

// The same, where that work is `total`, in pieces that are multiples of `multiple`.
constexpr bool covers(const Split& split, int64_t total, int64_t multiple = 1) {
  return is_sound(split) && split.total == total && divides(multiple, split.piece);
}

// It has some positions, and goes backwards through no operand but `reversible`.
template <size_t kOperands, size_t kAxes>
bool is_sound(const Walk<kOperands, kAxes>& walk, size_t reversible = kOperands) {
  int64_t size = 1;
  for (int32_t level = 0; const auto& [count, strides] : walk.loops) {
    if (!fits_nonzero(size, count) || (level++ >= walk.depth && count != 1)) {
      return false;
    }
    size *= count;
    for (size_t operand = 0; const int64_t stride : strides) {
      const bool reversed = operand++ == reversible && stride < 0 && fits_signed(stride);
      if (!fits(count, reversed ? -stride : stride)) {
        return false;
      }
    }
  }
  return is_within(walk.depth, 0, kAxes);
}

// Whether a sound walk takes that operand's elements one after another.
template <size_t kOperands, size_t kAxes>
bool is_dense(const Walk<kOperands, kAxes>& walk, size_t operand) {
  int64_t size = 1;
  for (const auto& [count, strides] : walk.loops) {
    if (count > 1 && strides[operand] != size) {
      return false;
    }
    size *= count;
  }
  return true;
}

// The walk of an elementwise kernel, and its split. The last operand is the result, which is
// dense. In the others, a row is contiguous or one element repeated.
template <size_t kOperands, size_t kAxes>
bool is_broadcast(const Walk<kOperands, kAxes>& walk, const Split& elements) {
  for (const int64_t stride : walk.columns().strides) {
    if (!is_one_of(stride, 0, 1)) {
      return false;
    }
  }
  return is_sound(walk) && covers(elements, walk.size()) && is_dense(walk, kOperands - 1);
}

// Of a kernel that makes [outer, output_size, slice_size] from [outer, axis_size, slice_size].
template <class Kernel>
bool is_resampling(const Kernel& kernel) {
  const int64_t slices = kernel.slices.total;
  return is_sound(kernel.slices) && divides(kernel.output_size, slices) &&
         fits(slices, kernel.slice_size) &&
         fits(slices / kernel.output_size, kernel.axis_size, kernel.slice_size);
}

bool is_sound(const PanelLayout& layout, const Abilities& abilities);

// It has some columns, but may have no depth.
bool is_sound(const Panels& panels, const Abilities& abilities);

// Of a product by panels of that layout, which are checked too.
bool is_sound(const Tiling& tiling, const PanelLayout& layout, const Abilities& abilities);

// No position that a window of a sound volume meets, padding included, is further from 0.
int64_t span_of(const Axis& axis);

// It has some outputs, and offsets in an input of so many channels fit, even those of the padding.
// A window may have no taps.
bool is_sound(const Volume& volume, int64_t channels);

// The same, where windows have taps and the result has so many channels too.
bool is_convolution(const Volume& volume, int64_t input_channels, int64_t output_channels);

// Whether z has size 1.
bool is_flat(const Volume& volume);

// Whether a sound volume suits Winograd's method, and `tiles` covers it with those of that side.
bool is_tiled(const Volume& volume, int64_t side, const Split& tiles);

}  // namespace trivet::kernels::validation
