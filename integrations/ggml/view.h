// A ggml tensor's type and layout, in Trivet's terms.
#pragma once

#include <array>
#include <cstdint>

#include "ggml.h"
#include "trivet/tensor.h"

namespace trivet::ggml {

// The tensor that owns the memory.
inline const ggml_tensor& root_of(const ggml_tensor& tensor) {
  return tensor.view_src != nullptr ? *tensor.view_src : tensor;
}
const ggml_tensor& root_of(const ggml_tensor&& tensor) = delete;

// Throws for a type in blocks.
DataType dtype_of(ggml_type type);

// Whether it has a DataType, which is its root's, and lies in whole elements of that.
bool has_plain_layout(const ggml_tensor& tensor);

// The outermost axis comes first: the reverse of ggml's order.
using Axes = std::array<int64_t, 4>;

// Where some elements lie among those of one of an Outline's slots.
struct View {
  static constexpr int32_t kAbsent = -1;

  int32_t slot = kAbsent;
  Axes sizes = {};
  Axes strides = {};  // 0 along an axis of size 1
  int64_t offset = 0;

  static View of(const ggml_tensor& tensor, int32_t slot, int64_t offset = 0);

  explicit operator bool() const { return slot != kAbsent; }
  bool operator==(const View&) const = default;

  int64_t size() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }
  // Without the sizes of 1 that come first.
  Shape shape() const;
  // Whether the elements are neighbours, in order.
  bool is_dense() const;

  View with_middle_axes_swapped() const;
  View narrowed(size_t axis, int64_t first, int64_t count) const;

  // The longest chunks that a slot of that size can be cut into, so that each row is whole chunks.
  int64_t chunk_within(int64_t slot_size) const;
};

}  // namespace trivet::ggml
