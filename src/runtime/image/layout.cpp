#include "runtime/image/layout.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "runtime/image/planes.h"

namespace trivet::image {
namespace {

// How likely a size is to count channels: RGB most, then grey, then RGBA.
int channel_likelihood(const Dim& size) {
  if (size == 3) {
    return 3;
  }
  return size == 1 ? 2 : static_cast<int>(size == 4);
}

double ratio(int64_t to, int64_t from) {
  return static_cast<double>(to) / static_cast<double>(from);
}

int64_t zoomed(int64_t size, double zoom) {
  return std::max(1L, std::lround(static_cast<double>(size) * zoom));
}

}  // namespace

Layout::Layout(const std::optional<Dims>& shape) : shape_(shape.value_or(Dims{})) {
  if (!find_axes()) {
    fail(ErrorCode::bad_argument,
         "a picture needs a height, a width and 1, 3 or 4 channels, and {} does not show them",
         shape ? to_string(shape_) : "an unknown shape");
  }
  const size_t first = std::min(height_axis_, channel_axis_.value_or(height_axis_));
  if (std::ranges::any_of(std::span(shape_).first(first),
                          [](const Dim& size) { return size.is_known() && size != 1; })) {
    fail(ErrorCode::bad_argument, "one picture cannot fill the batch of {}", to_string(shape_));
  }
}

bool Layout::find_axes() {
  const size_t rank = shape_.size();
  if (rank >= 3) {
    const int first = channel_likelihood(shape_[rank - 3]);
    const int last = channel_likelihood(shape_[rank - 1]);
    if (first + last > 0) {
      height_axis_ = rank - (last > first ? 3 : 2);
      channel_axis_ = rank - (last > first ? 1 : 3);
      return true;
    }
  }
  // Without channels, [1, n] and [batch, n] are far more likely vectors than pictures.
  height_axis_ = rank - 2;
  return (rank == 2 || rank == 3) && shape_[rank - 2].is_known() && shape_[rank - 2] != 1;
}

Placement Layout::place(const Image& image, Fit fit) const {
  const Dim& height = shape_[height_axis_];
  const Dim& width = shape_[height_axis_ + 1];
  double zoom = 1;
  if (height.is_known()) {
    zoom = ratio(height.value(), image.height);
  } else if (width.is_known()) {
    zoom = ratio(width.value(), image.width);
  }
  Placement at{.shape = Shape(shape_.size(), 1),
               .width = width.is_known() ? width.value() : zoomed(image.width, zoom),
               .height = height.is_known() ? height.value() : zoomed(image.height, zoom)};
  expect_size(at.width, at.height, "an input for an image");
  at.shape[height_axis_] = at.height;
  at.shape[height_axis_ + 1] = at.width;
  if (channel_axis_) {
    at.shape[*channel_axis_] = channels();
  }

  at.area = {0, 0, at.width, at.height};
  if (fit != Fit::stretch && height.is_known() && width.is_known()) {
    zoom = std::min(zoom, ratio(at.width, image.width));
    at.area.width = zoomed(image.width, zoom);
    at.area.height = zoomed(image.height, zoom);
  }
  if (fit == Fit::letterbox) {
    at.area.left = (at.width - at.area.width) / 2;
    at.area.top = (at.height - at.area.height) / 2;
  }
  return at;
}

}  // namespace trivet::image
