// Turns camera frames and pictures into a model's input: resized, reordered, normalised and
// quantised in one pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

inline constexpr int64_t kMaxImageSide = 65536;

// Samples have 8 bits unless the name says 16.
enum class PixelFormat : uint8_t { grey, rgb, bgr, rgba, bgra, nv12, grey16, rgb16, rgba16 };

// In the first two, luma runs from 16 to 235, as in video.
enum class YuvEncoding : uint8_t { bt601, bt709, bt601_full, bt709_full };

// The caller's pixels, in rows from the top.
struct Image {
  PixelFormat format = PixelFormat::rgb;
  int64_t width = 0;
  int64_t height = 0;
  std::span<const std::byte> pixels;
  int64_t stride = 0;  // in bytes from row to row; 0 if there is no gap
  // For NV12, the plane of U and V. By default it follows the luma's last row, with that stride.
  std::span<const std::byte> chroma = {};
  int64_t chroma_stride = 0;
  YuvEncoding encoding = YuvEncoding::bt601;
};

enum class Fit : uint8_t {
  stretch,
  letterbox,  // keeps the proportions, and pads evenly
  top_left,   // likewise, but pads only the bottom or the right
};

// value = (pixel * scale - mean) / std, for pixels from 0 to 255.
struct ImageOptions {
  std::optional<double> scale = {};  // 1/255, but 1 for an input of plain integers
  // Each is empty, one number, or one for each channel in the model's order.
  std::vector<double> mean = {};
  std::vector<double> std = {};
  bool bgr = false;  // the model takes blue first
  Fit fit = Fit::stretch;
  double padding = 0;  // the pixel value around an image that keeps its proportions

  bool normalises() const { return scale || !mean.empty() || !std.empty(); }
  bool operator==(const ImageOptions&) const = default;
};

// Where an image lies within the input, in the input's pixels: for mapping boxes back.
struct ImageArea {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;

  bool operator==(const ImageArea&) const = default;
};

// For one thread at a time. It allocates only when the images' size or format changes.
//
// The filter is bilinear, and widens when shrinking so that every pixel counts. Colour turns grey
// by its luma, and alpha is dropped or made opaque. Integers are rounded, and saturate. A quantised
// input of 8 bits takes the pixels over its whole range unless the options normalise.
class ImageConverter {
 public:
  // The input's shape ends in [channels, height, width], [height, width, channels] or, for grey,
  // [height, width]. Any axes before those hold the one image. A free height and width take the
  // image's own; if just one is free, the image keeps its proportions.
  explicit ImageConverter(const TensorInfo& input, const ImageOptions& options = {});
  ImageConverter(ImageConverter&& other) noexcept;
  ImageConverter& operator=(ImageConverter&& other) noexcept;
  ImageConverter(const ImageConverter&) = delete;
  ImageConverter& operator=(const ImageConverter&) = delete;
  ~ImageConverter();

  // The input's, for this image. It lasts until the next call.
  const Shape& shape_for(const Image& image);

  // The tensor is resized, and so keeps its memory only if no other handle shares it.
  ImageArea convert(const Image& image, Tensor& input);
  // To the start of the caller's memory, such as a bound Buffer's.
  ImageArea convert(const Image& image, std::span<std::byte> input);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop
