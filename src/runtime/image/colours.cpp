#include "runtime/image/colours.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace trivet::image {
namespace {

constexpr double kWhite = 255;

// A pixel value, from the weights of the image's channels and then a constant.
using Formula = std::array<double, 5>;

struct Colours {
  Formula red;
  Formula green;
  Formula blue;
  Formula grey;
  Formula alpha = {0, 0, 0, 0, kWhite};
};

// The shares of red and blue in luma.
struct Luma {
  double red;
  double blue;

  double green() const { return 1 - red - blue; }
};

constexpr Luma kBt601 = {0.299, 0.114};
constexpr Luma kBt709 = {0.2126, 0.0722};

Colours from_yuv(YuvEncoding encoding) {
  using enum YuvEncoding;
  const Luma luma = encoding == bt601 || encoding == bt601_full ? kBt601 : kBt709;
  const bool full = encoding == bt601_full || encoding == bt709_full;
  const double y = full ? 1 : kWhite / 219;
  const double chroma = full ? 1 : kWhite / 224;
  const auto formula = [&](double u, double v) {
    return Formula{y, u, v, 0, (full ? 0 : -16 * y) - (128 * (u + v))};
  };
  const double u = 2 * (1 - luma.blue) * chroma;
  const double v = 2 * (1 - luma.red) * chroma;
  return {.red = formula(0, v),
          .green = formula(-u * luma.blue / luma.green(), -v * luma.red / luma.green()),
          .blue = formula(u, 0),
          .grey = formula(0, 0)};
}

Colours colours_of(const Image& image) {
  using enum PixelFormat;
  const PixelFormat format = image.format;
  const double unit = format >= grey16 ? kWhite / 65535 : 1;
  const auto channel = [unit](size_t index) {
    Formula formula = {};
    formula[index] = unit;
    return formula;
  };
  if (format == nv12) {
    return from_yuv(image.encoding);
  }
  if (format == grey || format == grey16) {
    return {channel(0), channel(0), channel(0), channel(0)};
  }
  const size_t red = format == bgr || format == bgra ? 2 : 0;
  Colours colours{.red = channel(red), .green = channel(1), .blue = channel(2 - red), .grey = {}};
  colours.grey[red] = unit * kBt601.red;
  colours.grey[1] = unit * kBt601.green();
  colours.grey[2 - red] = unit * kBt601.blue;
  if (format == rgba || format == bgra || format == rgba16) {
    colours.alpha = channel(3);
  }
  return colours;
}

Recipe recipe_of(const Formula& formula, Normalization normalization) {
  const auto [low, high] = std::minmax({normalization(0), normalization(kWhite)});
  Recipe recipe{.bias = normalization(formula.back()), .clamp = {low, high}};
  for (int64_t c = 0; c < std::ssize(recipe.weights); ++c) {
    if (formula[c] != 0) {
      recipe.first = recipe.count == 0 ? c : recipe.first;
      recipe.count = c + 1 - recipe.first;
      recipe.weights[c - recipe.first] = static_cast<float>(normalization.gain * formula[c]);
    }
  }
  return recipe;
}

double for_channel(const std::vector<double>& given, int64_t channel, int64_t channels,
                   double fallback, const char* what) {
  if (given.size() > 1 && std::ssize(given) != channels) {
    fail(ErrorCode::bad_argument, "{} {}s were given, but the number of channels is {}",
         given.size(), what, channels);
  }
  return given.empty() ? fallback : given[given.size() > 1 ? channel : 0];
}

}  // namespace

bool takes_levels(const TensorInfo& input, const ImageOptions& options) {
  return input.quantization && size_of(input.dtype) == 1 && !options.normalises();
}

std::vector<Normalization> normalizations(const TensorInfo& input, int64_t channels,
                                          const ImageOptions& options) {
  if (takes_levels(input, options)) {
    return std::vector(channels, Normalization{1, is_signed_integer(input.dtype) ? -128.0 : 0.0});
  }
  const bool is_real = is_float(input.dtype) || input.quantization;
  const double scale = options.scale.value_or(is_real ? 1 / kWhite : 1);
  std::vector<Normalization> all;
  for (int64_t c = 0; c < channels; ++c) {
    const double mean = for_channel(options.mean, c, channels, 0, "mean");
    const double deviation = for_channel(options.std, c, channels, 1, "standard deviation");
    if (deviation == 0) {
      fail(ErrorCode::bad_argument, "a standard deviation cannot be 0");
    }
    const Normalization& last =
        all.emplace_back(Normalization{scale / deviation, -mean / deviation});
    if (!std::isfinite(last(0)) || !std::isfinite(last(kWhite))) {
      fail(ErrorCode::bad_argument, "the scale, mean and deviation must give finite values");
    }
  }
  return all;
}

std::vector<Recipe> recipes(const Image& image, const std::vector<Normalization>& channels,
                            bool bgr) {
  const Colours colours = colours_of(image);
  const std::array order = {bgr ? colours.blue : colours.red, colours.green,
                            bgr ? colours.red : colours.blue, colours.alpha};
  std::vector<Recipe> all;
  all.reserve(channels.size());
  for (size_t c = 0; c < channels.size(); ++c) {
    all.push_back(recipe_of(channels.size() == 1 ? colours.grey : order[c], channels[c]));
  }
  return all;
}

}  // namespace trivet::image
