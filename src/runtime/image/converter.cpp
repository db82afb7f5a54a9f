#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/convert.h"
#include "base/error.h"
#include "base/requantize.h"
#include "runtime/image/colours.h"
#include "runtime/image/layout.h"
#include "runtime/image/resampler.h"
#include "simd/target.h"

namespace trivet {
namespace image {
namespace {

// How real values become the input's elements.
struct Encoding {
  DataType dtype;
  float scale = 1;
  int32_t zero_point = 0;

  void write(const kernels::MicroKernels& micro, std::span<const float> values,
             std::byte* to) const {
    if (dtype == DataType::f32) {
      std::memcpy(to, values.data(), values.size_bytes());
    } else if (size_of(dtype) == 1) {
      micro.integer.quantize(values.data(), scale, levels_of(dtype, zero_point),
                             reinterpret_cast<uint8_t*>(to), std::ssize(values));
    } else {
      with_element_type(dtype, [&]<class T>(T) {
        for (const float value : values) {
          const T element = encode<T>(value);
          std::memcpy(std::exchange(to, to + sizeof(T)), &element, sizeof(T));
        }
      });
    }
  }

  template <class T>
  T encode(float value) const {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return convert<T>(std::clamp<double>(double{std::nearbyint(value / scale)} + zero_point,
                                           Limits::min(), static_cast<double>(Limits::max())));
    } else {
      return convert<T>(value);
    }
  }
};

Encoding encoding_of(const TensorInfo& input, const ImageOptions& options) {
  if (input.dtype == DataType::boolean) {
    fail(ErrorCode::bad_argument, "a picture cannot be given as booleans");
  }
  if (!input.quantization || takes_levels(input, options)) {
    return {input.dtype};
  }
  const Quantization& quantization = *input.quantization;
  if (!quantization.per_tensor() || quantization.zero_points.size() != 1) {
    fail(ErrorCode::unsupported, "a picture's input must be quantised with one scale, not with {}",
         quantization.scales.size());
  }
  return {input.dtype, quantization.scales[0], quantization.zero_points[0]};
}

// All that depends on the images' size and format.
struct Pass {
  Image image;  // without its pixels
  Placement placement;
  std::vector<Recipe> recipes;
  std::array<Resampler, 2> resamplers;
  std::vector<int64_t> columns;  // where each starts in a channel of `resized`
  std::vector<float> resized;    // [the image's channels, the area's width, kBand]
  std::vector<float> mixed;      // the input's channels, in its order, by the same width and kBand
  std::vector<float> lines;      // [planes, kBand + 1, a line]: the last is all padding

  bool suits(const Image& other) const {
    return image.format == other.format && image.encoding == other.encoding &&
           image.width == other.width && image.height == other.height;
  }
};

}  // namespace
}  // namespace image

struct ImageConverter::Impl {
  Impl(const TensorInfo& input, const ImageOptions& given)
      : options(given),
        layout(input.shape),
        encoding(image::encoding_of(input, options)),
        channels(image::normalizations(input, layout.channels(), options)),
        depth(layout.is_channels_last() ? layout.channels() : 1),
        micro(micro_kernels(host_target().instruction_set)) {
    if (options.fit > Fit::top_left) {
      fail(ErrorCode::bad_argument, "the fit is none of those that exist");
    }
    if (std::isnan(options.padding) || options.padding < 0 || options.padding > 255) {
      fail(ErrorCode::bad_argument, "the padding is a pixel value from 0 to 255, not {}",
           options.padding);
    }
  }

  image::Planes prepare(const Image& source) {
    const image::Planes planes = image::planes_of(source);
    if (!pass.suits(source)) {
      pass = with_memory_limit([&] { return plan(source, planes); });
    }
    return planes;
  }

  image::Pass plan(const Image& source, const image::Planes& planes) const {
    using image::kBand;
    image::Pass next{.image = {source.format, source.width, source.height},
                     .placement = layout.place(source, options.fit),
                     .recipes = image::recipes(source, channels, options.bgr)};
    next.image.encoding = source.encoding;
    const ImageArea& area = next.placement.area;
    for (size_t p = 0; p < planes.size() && planes[p].channels > 0; ++p) {
      next.resamplers[p] = {planes[p], {source.height, source.width}, {area.height, area.width}};
    }
    for (int64_t x = 0; x < area.width; ++x) {
      next.columns.push_back(x * kBand);
    }
    next.resized.resize((planes[0].channels + planes[1].channels) * area.width * kBand);
    next.mixed.resize(channels.size() * area.width * kBand);
    const size_t plane_size = (kBand + 1) * next.placement.width * depth;
    next.lines.resize(plane_size * channels.size() / depth);
    for (size_t i = 0; i < next.lines.size(); ++i) {
      next.lines[i] = channels[(i / plane_size) + (i % depth)](options.padding);
    }
    return next;
  }

  // Leaves the area's rows from `first` on in `pass.lines`, between the padding.
  void compute_band(const image::Planes& planes, int64_t first, int64_t count) {
    using image::kBand;
    const ImageArea& area = pass.placement.area;
    const int64_t size = area.width * kBand;
    for (size_t p = 0; p < planes.size() && planes[p].channels > 0; ++p) {
      pass.resamplers[p].resample(micro, planes[p], first, count,
                                  &pass.resized[p * planes[0].channels * size]);
    }
    for (int64_t c = 0; const image::Recipe& recipe : pass.recipes) {
      micro.mix_rows({.x = &pass.resized[recipe.first * size],
                      .starts = pass.columns.data(),
                      .stride = size,
                      .taps = recipe.count,
                      .weights = {recipe.weights.data(), 0},
                      .bias = recipe.bias,
                      .clamp = recipe.clamp,
                      .y = {&pass.mixed[c++ * (depth > 1 ? kBand : size)], depth * kBand},
                      .extent = {area.width, kBand}});
    }
    for (int64_t plane = 0; plane < plane_count(); ++plane) {
      micro.transpose({&pass.mixed[plane * size], kBand},
                      {line(plane, 0).data() + (area.left * depth), pass.placement.width * depth},
                      {kBand, area.width * depth});
    }
  }

  ImageArea convert(const image::Planes& planes, std::byte* input) {
    const image::Placement& at = pass.placement;
    const auto line_bytes = static_cast<int64_t>(at.width * depth * size_of(encoding.dtype));
    for (int64_t y = 0; y < at.height; ++y) {
      const int64_t row = y - at.area.top;
      const bool inside = row >= 0 && row < at.area.height;
      if (inside && row % image::kBand == 0) {
        compute_band(planes, row, std::min(image::kBand, at.area.height - row));
      }
      for (int64_t plane = 0; plane < plane_count(); ++plane) {
        encoding.write(micro, line(plane, inside ? row % image::kBand : image::kBand),
                       input + (((plane * at.height) + y) * line_bytes));
      }
    }
    return at.area;
  }

  int64_t plane_count() const { return std::ssize(channels) / depth; }

  std::span<float> line(int64_t plane, int64_t row) {
    const int64_t length = pass.placement.width * depth;
    return std::span(pass.lines).subspan(((plane * (image::kBand + 1)) + row) * length, length);
  }

  ImageOptions options;
  image::Layout layout;
  image::Encoding encoding;
  std::vector<image::Normalization> channels;
  int64_t depth;  // how many of them lie together in a pixel
  const kernels::MicroKernels& micro;
  image::Pass pass;
};

ImageConverter::ImageConverter(const TensorInfo& input, const ImageOptions& options)
    : impl_(std::make_unique<Impl>(input, options)) {}

ImageConverter::ImageConverter(ImageConverter&& other) noexcept = default;
ImageConverter& ImageConverter::operator=(ImageConverter&& other) noexcept = default;
ImageConverter::~ImageConverter() = default;

const Shape& ImageConverter::shape_for(const Image& image) {
  impl_->prepare(image);
  return impl_->pass.placement.shape;
}

ImageArea ImageConverter::convert(const Image& image, Tensor& input) {
  const image::Planes planes = impl_->prepare(image);
  input.resize(impl_->encoding.dtype, impl_->pass.placement.shape);
  return impl_->convert(planes, input.data());
}

ImageArea ImageConverter::convert(const Image& image, std::span<std::byte> input) {
  const image::Planes planes = impl_->prepare(image);
  const DataType dtype = impl_->encoding.dtype;
  const Shape& shape = impl_->pass.placement.shape;
  if (const size_t needed = element_count(shape) * size_of(dtype); input.size() < needed) {
    fail(ErrorCode::bad_argument, "{}{} takes {} bytes, but there is room for {}", name_of(dtype),
         to_string(shape), needed, input.size());
  }
  return impl_->convert(planes, input.data());
}

}  // namespace trivet
