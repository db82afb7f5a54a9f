#include "runtime/image/planes.h"

#include "base/checked.h"
#include "base/integer.h"

namespace trivet::image {
namespace {

struct FormatTraits {
  int64_t channels;
  int64_t sample_size;
};

constexpr auto kFormats = std::to_array<FormatTraits>(
    {{1, 1}, {3, 1}, {3, 1}, {4, 1}, {4, 1}, {1, 1}, {1, 2}, {3, 2}, {4, 2}});
static_assert(kFormats.size() == static_cast<size_t>(PixelFormat::rgba16) + 1);

Plane locate(Plane plane, std::span<const std::byte> bytes, int64_t stride, const char* what) {
  const int64_t row = plane.width * plane.channels * plane.sample_size;
  stride = stride == 0 ? row : stride;
  if (stride < row) {
    fail(ErrorCode::bad_argument, "a row of the {} takes {} bytes, but the stride is {}", what, row,
         stride);
  }
  if ((reinterpret_cast<uintptr_t>(bytes.data()) | stride) % plane.sample_size != 0) {
    fail(ErrorCode::bad_argument, "the rows of a 16-bit image must be aligned to 2 bytes");
  }
  const int64_t needed = checked_add(checked_multiply(plane.height - 1, stride), row);
  if (std::cmp_less(bytes.size(), needed)) {
    fail(ErrorCode::bad_argument, "the {}'s {} rows take {} bytes, but {} were given", what,
         plane.height, needed, bytes.size());
  }
  plane.data = bytes.data();
  plane.stride = stride / plane.sample_size;
  return plane;
}

Plane chroma_of(const Image& image, const Plane& luma) {
  const Plane plane{.width = (image.width + 1) / 2,
                    .height = (image.height + 1) / 2,
                    .channels = 2,
                    .spacing = 2};
  const size_t after_luma = lesser<size_t>(luma.height * luma.stride, image.pixels.size());
  return locate(plane, image.chroma.empty() ? image.pixels.subspan(after_luma) : image.chroma,
                image.chroma_stride != 0 ? image.chroma_stride : image.stride, "chroma plane");
}

}  // namespace

void expect_size(int64_t width, int64_t height, const char* what) {
  if (lesser(width, height) < 1 || greater(width, height) > kMaxImageSide) {
    fail(lesser(width, height) < 1 ? ErrorCode::bad_argument : ErrorCode::limit,
         "{} has from 1 to {} pixels a side, not {} by {}", what, kMaxImageSide, width, height);
  }
}

Planes planes_of(const Image& image) {
  const auto format = static_cast<size_t>(image.format);
  if (format >= kFormats.size() || image.encoding > YuvEncoding::bt709_full) {
    fail(ErrorCode::bad_argument, "the image's format or encoding is none of those that exist");
  }
  expect_size(image.width, image.height, "an image");
  const Plane first = locate({.width = image.width,
                              .height = image.height,
                              .channels = kFormats[format].channels,
                              .sample_size = kFormats[format].sample_size},
                             image.pixels, image.stride, "image");
  return {first, image.format == PixelFormat::nv12 ? chroma_of(image, first) : Plane{}};
}

}  // namespace trivet::image
