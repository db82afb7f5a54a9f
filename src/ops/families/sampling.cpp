// The operators of trivet/operators/sampling.h.
#include "trivet/operators/sampling.h"

#include <algorithm>
#include <cmath>

#include "ops/define.h"
#include "ops/families/interpolation.h"
#include "ops/families/window.h"
#include "ops/runs.h"

namespace trivet {
namespace {

using op::Border;
using op::Interpolation;

// Positions are kept within this distance of the origin, so that they convert to integers.
constexpr double kFar = 0x1p52;

// Bins are sampled at most this many times along an axis. Past one sample for each pixel of the
// largest images, more would only make a run endless.
constexpr int64_t kMostSamples = 4096;

// A pixel, counted through the whole batch, and its share in a sample.
struct Neighbour {
  int64_t pixel = 0;
  double weight = 1;
};

struct Filter {
  Interpolation interpolation = Interpolation::linear;
  Border border = Border::zeros;
  double margin = 0;  // from the centre of an outer pixel to the mirror that reflects
};

// Finds the pixels that blend into a sample, axis by axis.
class Sampler {
 public:
  explicit Sampler(Filter filter) : filter_(filter) {}

  void start(int64_t image) { neighbours_.assign(1, {.pixel = image}); }

  void move_along(int64_t size, double position) {
    // NaN counts as far before the image.
    const double x = within(size, position > -kFar ? std::min(position, kFar) : -kFar);
    const bool nearest = filter_.interpolation == Interpolation::nearest;
    const int taps = nearest ? 1 : (filter_.interpolation == Interpolation::linear ? 2 : 4);
    const double first = nearest ? std::nearbyint(x) : std::floor(x) + 1 - (taps / 2.0);
    std::swap(neighbours_, outer_);
    neighbours_.clear();
    for (int tap = 0; tap < taps; ++tap) {
      const double index = folded(size, first + tap);
      const double weight =
          nearest ? 1 : blend_weight(filter_.interpolation, first + tap - x, -0.75);
      if (index >= 0 && index < static_cast<double>(size)) {
        for (const auto& [pixel, share] : outer_) {
          neighbours_.push_back({(pixel * size) + static_cast<int64_t>(index), share * weight});
        }
      }
    }
  }

  const std::vector<Neighbour>& neighbours() const { return neighbours_; }

  // sums[i] += factor * the sample of x[pixel * channels + i], for each i below `count`.
  void add_to(double* sums, int64_t count, const double* x, int64_t channels,
              double factor = 1) const {
    for (const auto& [pixel, weight] : neighbours_) {
      const double share = factor * weight;
      add_product(&share, x + (pixel * channels), 1, count, sums);
    }
  }

 private:
  // A cubic's outer taps decide its border; the other filters' samples move inside first.
  double within(int64_t size, double x) const {
    return filter_.interpolation == Interpolation::cubic ? x : folded(size, x);
  }

  double folded(int64_t size, double x) const {
    if (filter_.border == Border::zeros || size == 0) {
      return x;
    }
    const auto last = static_cast<double>(size - 1);
    const double span = last + (2 * filter_.margin);
    if (filter_.border == Border::reflect && span > 0) {
      const double phase = std::fmod(std::fabs(x + filter_.margin), 2 * span);
      x = std::min(phase, (2 * span) - phase) - filter_.margin;
    }
    return std::clamp(x, 0.0, last);
  }

  Filter filter_;
  std::vector<Neighbour> neighbours_;
  std::vector<Neighbour> outer_;
};

// Each spatial axis multiplies the neighbours of a sample.
void expect_few_axes(size_t rank) {
  constexpr size_t kMostSpatialAxes = 6;
  require(rank >= 3 && rank - 2 <= kMostSpatialAxes, "an image has from 1 to {} spatial axes",
          kMostSpatialAxes);
}

void infer(const op::GridSample& /*sample*/, Inference& in) {
  in.expect_operands(2);
  in.dtype(1, Types::floats);
  std::optional<Dims> result = in.shape(1) ? in.shape(1) : in.shape(0);
  if (result) {
    const size_t rank = result->size();
    expect_few_axes(rank);
    const Dims x = in.shape(0, rank);
    result = in.shape(1, rank);
    unify(result->back(), std::ssize(x) - 2, "the grid's coordinates and the spatial axes");
    result->front() = unify(x.front(), result->front(), "the batch sizes");
    result->back() = x.back();
  }
  in.output(in.dtype(0), std::move(result));
}

void evaluate(const op::GridSample& sample, Evaluation& run) {
  const std::span<const int64_t> sizes = spatial_sizes(run.shape(0));
  const int64_t channels = run.shape(0).back();
  const int64_t points = element_count(spatial_sizes(run.shape(1)));
  const std::vector<double> x = run.read<double>(0);
  const std::vector<double> grid = run.read<double>(1);
  const double margin = sample.align_corners ? 0 : 0.5;
  Sampler sampler({sample.interpolation, sample.border, margin});
  std::vector<double> results(run.output().size());
  for (int64_t point = 0; point < run.shape(0).front() * points; ++point) {
    sampler.start(point / points);
    auto coordinate = grid.begin() + ((point + 1) * std::ssize(sizes));
    for (const int64_t size : sizes) {
      const double span = static_cast<double>(size - 1) + (2 * margin);
      sampler.move_along(size, ((*--coordinate + 1) / 2 * span) - margin);
    }
    sampler.add_to(&results[point * channels], channels, x.data(), channels);
  }
  run.write(results);
}

void describe(const op::GridSample& sample, AttributeText& text) {
  describe_interpolation(sample.interpolation, text);
  text.add("border", sample.border, {"zeros", "edge", "reflect"});
  text.add("align_corners", sample.align_corners);
}

void infer(const op::RoiAlign& align, Inference& in) {
  in.expect_operands(3);
  in.dtype(2, Types::indices);
  require(align.height > 0 && align.width > 0, "the height and the width must be positive");
  require(align.samples >= 0 && align.samples <= kMostSamples, "samples must be from 0 to {}",
          kMostSamples);
  const Dim count = in.shape(2, 1).front();
  in.expect_shape(1, {count, 4});
  in.output(in.shared_dtype({0, 1}, Types::floats),
            Dims{count, align.height, align.width, in.shape(0, 4).back()});
}

// How a region is cut into bins and samples along one axis.
struct Bins {
  Bins(const op::RoiAlign& align, double low, double high, int64_t count) {
    // The number of samples jumps at whole sizes, so these are rounded as the regions' floats are.
    const auto shift = align.half_pixel ? 0.5F : 0.0F;
    const float first = (static_cast<float>(low) * align.scale) - shift;
    const float extent = (static_cast<float>(high) * align.scale) - shift - first;
    start = first;
    size = (align.half_pixel ? extent : std::max(extent, 1.0F)) / static_cast<float>(count);
    const double needed = align.samples > 0 ? static_cast<double>(align.samples) : std::ceil(size);
    require(needed <= kMostSamples, "a bin of size {} needs more than {} samples", size,
            kMostSamples);
    samples = static_cast<int64_t>(std::max(needed, 0.0));
  }

  double position(int64_t bin, int64_t sample) const {
    const double fraction = (static_cast<double>(sample) + 0.5) / static_cast<double>(samples);
    return start + ((static_cast<double>(bin) + fraction) * size);
  }

  double start;
  double size;
  int64_t samples;
};

// Pools the samples of bins. One that is more than a pixel outside the image is 0.
class BinPooler {
 public:
  BinPooler(const Tensor& x, bool maximum)
      : shape_(x.shape()), x_(read_elements<double>(x)), maximum_(maximum) {}

  void pool(int64_t image, const Bins& rows, int64_t row, const Bins& columns, int64_t column,
            std::span<double> results) {
    const int64_t count = rows.samples * columns.samples;
    std::ranges::fill(results, maximum_ && count > 0 ? -HUGE_VAL : 0);
    for (int64_t i = 0; i < count; ++i) {
      const double y = rows.position(row, i / columns.samples);
      const double x = columns.position(column, i % columns.samples);
      sampler_.start(image);
      sampler_.move_along(is_near(y, shape_[1]) ? shape_[1] : 0, y);
      sampler_.move_along(is_near(x, shape_[2]) ? shape_[2] : 0, x);
      if (maximum_) {
        raise_to_neighbours(results);
      } else {
        sampler_.add_to(results.data(), shape_[3], x_.data(), shape_[3],
                        1 / static_cast<double>(count));
      }
    }
  }

 private:
  static bool is_near(double position, int64_t size) {
    return position >= -1 && position <= static_cast<double>(size);
  }

  void raise_to_neighbours(std::span<double> results) const {
    for (int64_t channel = 0; double& result : results) {
      result = sampler_.neighbours().empty() ? std::max(result, 0.0) : result;
      for (const auto& [pixel, weight] : sampler_.neighbours()) {
        result = std::max(result, weight * x_[(pixel * shape_[3]) + channel]);
      }
      ++channel;
    }
  }

  Shape shape_;
  std::vector<double> x_;
  bool maximum_;
  Sampler sampler_{{.border = Border::edge}};
};

void evaluate(const op::RoiAlign& align, Evaluation& run) {
  const int64_t batch = run.shape(0).front();
  const int64_t channels = run.shape(0).back();
  const std::vector<double> regions = run.read<double>(1);
  BinPooler pooler(run.input(0), align.maximum);
  std::vector<double> results(run.output().size());
  double* result = results.data();
  for (const double* corners = regions.data(); const int64_t image : run.read<int64_t>(2)) {
    require(image >= 0 && image < batch, "image {} is not in a batch of {}", image, batch);
    const Bins rows(align, corners[1], corners[3], align.height);
    const Bins columns(align, corners[0], corners[2], align.width);
    for (int64_t row = 0; row < align.height; ++row) {
      for (int64_t column = 0; column < align.width; ++column, result += channels) {
        pooler.pool(image, rows, row, columns, column, std::span(result, channels));
      }
    }
    corners += 4;
  }
  run.write(results);
}

void describe(const op::RoiAlign& align, AttributeText& text) {
  text.add("height", align.height);
  text.add("width", align.width);
  text.add("samples", align.samples);
  text.add("scale", align.scale);
  text.add("half_pixel", align.half_pixel);
  text.add("maximum", align.maximum);
}

void infer(const op::DeformConv& conv, Inference& in) {
  in.expect_operands(3, 2);
  const DataType dtype = in.shared_dtype({0, 1, 2, 3, 4}, Types::floats);
  std::optional<Dims> result = convolved_shape(conv.window, conv.groups, in);
  if (result) {
    const size_t rank = result->size();
    expect_few_axes(rank);
    expect_groups(in.shape(0, rank).back(), conv.offset_groups);
    const Dims weights = in.shape(1, rank);
    in.expect_shape(3, {weights.front()});
    Dims per_pixel = *result;
    per_pixel.back() = product(std::span(weights).subspan(2)) * conv.offset_groups;
    in.expect_shape(4, per_pixel);
    per_pixel.back() = per_pixel.back() * (std::ssize(weights) - 2);
    in.expect_shape(2, per_pixel);
  }
  in.output(dtype, std::move(result));
}

// Has the sampler find the pixels under one tap of one of the result's pixels.
void find_tap(std::span<const WindowAxis> axes, int64_t pixel, int64_t tap, const double* offsets,
              Sampler& sampler) {
  int64_t pixels = 1;
  int64_t taps = 1;
  for (const WindowAxis& axis : axes) {
    pixels *= axis.output;
    taps *= axis.kernel;
  }
  sampler.start(pixel / pixels);
  for (const WindowAxis& axis : axes) {
    pixels /= axis.output;
    taps /= axis.kernel;
    const int64_t position = (pixel / pixels % axis.output * axis.stride) +
                             (tap / taps % axis.kernel * axis.dilation) - axis.pad_begin;
    sampler.move_along(axis.input, static_cast<double>(position) + *offsets++);
  }
}

void evaluate(const op::DeformConv& conv, Evaluation& run) {
  const std::span<const int64_t> kernel = std::span(run.shape(1)).subspan(2);
  const std::vector<WindowAxis> axes =
      place_window(conv.window, spatial_sizes(run.shape(0)), kernel);
  const int64_t taps = element_count(kernel);
  const int64_t channels = run.shape(0).back();
  const int64_t moved = channels / conv.offset_groups;
  const int64_t depth = channels / conv.groups;
  const int64_t width = run.shape(1).front() / conv.groups;
  const std::vector<double> weights = read_elements<double>(
      permuted(run.input(1).reshaped({conv.groups, width, depth, taps}), {3, 0, 2, 1}));
  const std::vector<double> x = run.read<double>(0);
  const std::vector<double> offsets = run.read<double>(2);
  const std::vector<double> mask = run.read<double>(4);

  Sampler sampler({});
  std::vector<double> sample;
  std::vector<double> sums(run.output().size());
  for (int64_t pixel = 0; pixel < std::ssize(sums) / (conv.groups * width); ++pixel) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      sample.assign(channels, 0);
      for (int64_t group = 0; group < conv.offset_groups; ++group) {
        const int64_t entry = (((pixel * conv.offset_groups) + group) * taps) + tap;
        find_tap(axes, pixel, tap, &offsets[entry * std::ssize(axes)], sampler);
        sampler.add_to(sample.data() + (group * moved), moved, x.data() + (group * moved), channels,
                       mask.empty() ? 1 : mask[entry]);
      }
      for (int64_t group = 0; group < conv.groups; ++group) {
        add_product(sample.data() + (group * depth),
                    weights.data() + (((tap * conv.groups) + group) * depth * width), depth, width,
                    &sums[((pixel * conv.groups) + group) * width]);
      }
    }
  }
  finish_layer(sums, run.read<double>(3), {}, {});
  run.write(sums);
}

void describe(const op::DeformConv& conv, AttributeText& text) {
  describe_window(conv.window, text);
  text.add("groups", conv.groups);
  text.add("offset_groups", conv.offset_groups);
}

}  // namespace

const OpKind op::GridSample::kind = define<GridSample, infer, evaluate, describe>("GridSample");
const OpKind op::RoiAlign::kind = define<RoiAlign, infer, evaluate, describe>(
    "RoiAlign", {.slow = true, .checks_elements = true});
const OpKind op::DeformConv::kind =
    define<DeformConv, infer, evaluate, describe>("DeformConv", {.heavy = true});

}  // namespace trivet
