#include "kernels/attention_parts.h"

namespace trivet::kernels {

void Partial::join(const Partial& later) const {
  if (peak_ == kHiddenScore) {
    __builtin_memcpy(values_, later.values_, floats(depth_) * sizeof(float));
  } else if (later.peak_ != kHiddenScore) {
    const bool rises = later.peak_ > peak_;
    const float lower = activate({UnaryFunction::exp}, -__builtin_fabsf(later.peak_ - peak_));
    const float own = rises ? lower : 1;
    const float other = rises ? 1 : lower;
    for (int64_t i = 0; i < depth_; ++i) {
      values_[i] = (values_[i] * own) + (later.values_[i] * other);
    }
    set(rises ? later.peak_ : peak_, (total_ * own) + (later.total_ * other));
  }
}

void Partial::finish(float* result, float sink) const {
  if (total_ == 0) {
    __builtin_memset(result, 0, depth_ * sizeof(float));
    return;
  }
  const float drained = sink == kHiddenScore ? 0 : activate({UnaryFunction::exp}, sink - peak_);
  const float factor = 1 / (total_ + drained);
  for (int64_t i = 0; i < depth_; ++i) {
    result[i] = values_[i] * factor;
  }
}

void multiply_page(const MicroKernels& micro, const PanelLayout& layout,
                   const PanelProduct& whole) {
  for (int64_t column = 0; column < whole.extent.columns; column += layout.width) {
    PanelProduct panel = whole;
    panel.extent.columns = lesser<int64_t>(layout.width, whole.extent.columns - column);
    panel.b = whole.b.from(0, column);
    panel.addend = whole.addend.from(0, column);
    panel.c = whole.c.from(0, column);
    micro.multiply_panel(panel);
  }
}

void fill_rows(const MicroKernels& micro, Rows rows, Extent extent, float value) {
  if (extent.columns > 0) {
    micro.copy({.rows = {&value}, .repeated = true}, rows, extent);
  }
}

}  // namespace trivet::kernels
