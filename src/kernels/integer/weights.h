// The forms in which integer layers read their weights.
#pragma once

#include <bit>

#include "kernels/panels.h"

namespace trivet::kernels {

// A matrix whose depth is `runs` runs of `run` elements, each filled up with zeros to whole steps.
// It is kept as panels of signed weights, [steps, width, factors], and then each column's int32
// sum. Unsigned weights are flipped, which takes 128 from them. If there are spills, their weights,
// places and starts come last.
struct IntegerPanels {
  PanelLayout layout;
  Factors factors = Factors::pair;
  int64_t runs = 1;
  int64_t run = 0;
  int64_t columns = 0;
  int64_t spill_count = 0;

  int64_t run_steps() const { return steps_for(run, factors); }
  int64_t depth() const { return runs * run_steps() * count_of(factors); }
  int64_t column_bytes() const { return depth() * weight_bytes_of(factors); }
  int64_t padded_columns() const { return layout.padded(columns); }
  int64_t vectors() const { return ceil_divide<int64_t>(columns, layout.lanes); }
  int64_t width(int64_t column) const { return Panels{layout, depth(), columns}.width(column); }

  // In bytes.
  int64_t sums_offset() const { return column_bytes() * padded_columns(); }
  int64_t spills_offset() const { return (column_bytes() + 4) * padded_columns(); }
  int64_t places_offset() const { return spills_offset() + (spill_count * layout.lanes * 4); }
  int64_t starts_offset() const { return places_offset() + (spill_count * int64_t{sizeof(Spill)}); }
  int64_t bytes() const { return starts_offset() + (spill_count > 0 ? 4 * (vectors() + 1) : 0); }

  const int32_t* sums(const int8_t* packed) const {
    return reinterpret_cast<const int32_t*>(packed + sums_offset());
  }

  // From the vector of that column on.
  Spills spills(const int8_t* packed, int64_t column) const {
    if (spill_count == 0) {
      return {};
    }
    return {reinterpret_cast<const int32_t*>(packed + starts_offset()) +
                (column >> std::countr_zero(static_cast<uint32_t>(layout.lanes))),
            reinterpret_cast<const Spill*>(packed + places_offset()), packed + spills_offset(),
            layout.lanes};
  }

  // Spills name places in the data, so those of some columns are checked before they are followed.
  Fault check_spills(const int8_t* packed, Span span) const;
};

// Matrices to be packed, one after another. A matrix's depth goes over taps, then over inputs.
struct PackIntegers {
  enum Operand { input, output };
  IntegerPanels panels;
  int64_t matrices = 1;
  int64_t inputs = 0;  // of a tap
  int64_t tap_stride = 0;
  int64_t input_stride = 0;
  int64_t column_stride = 0;
  bool is_unsigned = false;

  int64_t tasks() const { return matrices; }
  Footprint footprint() const;
  Fault run(const Task& task) const;

 private:
  int64_t matrix_size() const { return panels.runs * panels.run * panels.columns; }
};

// A depthwise convolution's weights, less their zero points. A lane holds a channel's weights in
// neighbouring kernel rows, a band: [bands, kernel columns, channels], and then each channel's sum.
struct DepthwiseWeights {
  Factors factors = Factors::words;
  Extent kernel;
  int64_t channels = 0;

  int64_t bands() const { return steps_for(kernel.rows, factors); }
  int64_t taps() const { return bands() * kernel.columns; }
  // In lanes.
  int64_t stride() const { return round_up<int64_t>(channels, 16); }
  int64_t size() const { return ((taps() + 1) * stride()) + kPadding; }
};

}  // namespace trivet::kernels
