// What the kernels share that attend to float16 keys and values. Those are widened a page at a
// time. Each part of a few pages has a softmax of its own, and the parts are joined in order, so
// that a result's bits are the same however the work is cut.
#pragma once

#include "kernels/panels.h"
#include "kernels/scalar_math.h"

namespace trivet::kernels {

inline constexpr int64_t kKeysInAPage = 64;
inline constexpr int64_t kKeysInAPart = 4 * kKeysInAPage;
inline constexpr float kHiddenScore = -kInfinity;

// The weighted values of some keys, followed by the peak of their scores and their weights' total.
class Partial {
 public:
  Partial(float* data, int64_t depth)
      : values_(data), depth_(depth), peak_(data[depth]), total_(data[depth + 1]) {}

  static constexpr int64_t floats(int64_t depth) { return depth + 2; }

  void set(float peak, float total) const {
    peak_ = peak;
    total_ = total;
  }

  void join(const Partial& later) const;

  // A sink adds to the total alone. With no key seen, the result is zeros.
  void finish(float* result, float sink = kHiddenScore) const;

 private:
  float* values_;
  int64_t depth_;
  float& peak_;
  float& total_;
};

// A product whose right side is a page in plain rows, of any width.
void multiply_page(const MicroKernels& micro, const PanelLayout& layout, const PanelProduct& whole);

void fill_rows(const MicroKernels& micro, Rows rows, Extent extent, float value);

}  // namespace trivet::kernels
