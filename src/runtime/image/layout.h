// Reads off an input's shape where an image goes in it.
#pragma once

#include <optional>

#include "trivet/image.h"

namespace trivet::image {

struct Placement {
  Shape shape;
  int64_t width = 0;
  int64_t height = 0;
  ImageArea area;
};

class Layout {
 public:
  // Throws unless the shape is one image's.
  explicit Layout(const std::optional<Dims>& shape);

  int64_t channels() const { return channel_axis_ ? shape_[*channel_axis_].value() : 1; }
  bool is_channels_last() const { return channel_axis_ > height_axis_; }

  Placement place(const Image& image, Fit fit) const;

 private:
  bool find_axes();

  Dims shape_;
  size_t height_axis_ = 0;  // the width's follows it
  std::optional<size_t> channel_axis_;
};

}  // namespace trivet::image
