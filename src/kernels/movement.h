// Kernels that move elements.
#pragma once

#include "kernels/walk.h"

namespace trivet::kernels {

// Any strided copy: a transpose, a slice, a broadcast, a fill or a part of a concatenation. The
// input's location is its lowest address, from which negative strides count back.
struct Copy {
  enum Operand { input, output };
  Walk<2> walk;
  Split elements;
  int32_t element_size = 0;

  int64_t tasks() const { return elements.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// output[o, i, :] = input[o, indices[i], :], where a negative int64 index counts from the end.
struct Gather {
  enum Operand { input, indices, output };
  Split slices;  // of the output: every o by every i
  int64_t axis_size = 0;
  int64_t index_count = 0;
  int64_t slice_bytes = 0;

  int64_t tasks() const { return slices.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// The later array is the earlier one, with later[indices[i], :] = updates[i, :] in order of i. The
// two are copied only if they differ. A negative int64 index counts from the end.
struct Scatter {
  enum Operand { earlier, indices, updates, later };
  int64_t axis_size = 0;
  int64_t index_count = 0;
  int64_t slice_bytes = 0;

  static int64_t tasks() { return 1; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// Each output is the input at the same place, except along one axis, where its int64 index
// says. The walk's strides for the input leave that axis out.
struct GatherElements {
  enum Operand { input, indices, output };
  Walk<2> walk;
  Split elements;
  int64_t axis_size = 0;
  int64_t axis_stride = 0;
  int32_t element_size = 0;

  int64_t tasks() const { return elements.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// output[o, i, :] = the sum over t of weights[i, t] * input[o, indices[i, t], :], with int64
// indices: resizing along one axis.
struct Resample {
  enum Operand { input, indices, weights, output };
  Split slices;
  int64_t axis_size = 0;
  int64_t output_size = 0;
  int64_t taps = 0;
  int64_t slice_size = 0;

  int64_t tasks() const { return slices.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
