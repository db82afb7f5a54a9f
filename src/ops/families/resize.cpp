// Resize, and where its samples fall.
#include <algorithm>
#include <cmath>

#include "base/allocate.h"
#include "base/checked.h"
#include "ops/define.h"
#include "ops/families/interpolation.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "trivet/limits.h"

namespace trivet {
namespace {

using op::Coordinates;
using op::Interpolation;

enum Position : size_t { data, region, scales, sizes };

// A scale of `to / from`. Sizes are kept apart, so that a sample that falls exactly between two
// elements is computed exactly.
struct Scaling {
  int64_t output = 0;
  double to = 1;
  double from = 1;
};

// A scale such as 0.7 is stored in single precision, so a product or quotient with it means no
// more than that: 10 * 0.7 is 7, not just below.
double to_single(double value) {
  return std::fabs(value) < 0x1p22 ? static_cast<float>(value) : value;
}

int64_t to_size(double size) {
  require(size < 0x1p62, "the result's size {} is too large", size);
  return static_cast<int64_t>(size);
}

Dim scaled_size(const Dim& size, double scale) {
  require(scale > 0, "a scale must be positive, not {}", scale);
  if (scale == std::floor(scale)) {
    return size * to_size(scale);
  }
  if (int exponent = 0; std::frexp(scale, &exponent) == 0.5) {  // 1 / 2^n
    return size / to_size(1 / scale);
  }
  return size.is_known() ? to_size(to_single(static_cast<double>(size.value()) * scale))
                         : Dim::unknown();
}

std::vector<Scaling> scalings_to(const Shape& sizes, const Shape& inputs, op::AspectRatio aspect) {
  std::vector<Scaling> scalings;
  for (size_t i = 0; i < sizes.size(); ++i) {
    require(sizes[i] >= 0, "the sizes {} have a negative number", sizes);
    require(inputs[i] > 0 || (sizes[i] == 0 && aspect == op::AspectRatio::stretch),
            "an axis with no elements cannot be resized");
    scalings.push_back({sizes[i], static_cast<double>(sizes[i]), static_cast<double>(inputs[i])});
  }
  if (aspect != op::AspectRatio::stretch && !scalings.empty()) {
    const auto [least, most] =
        std::ranges::minmax(scalings, {}, [](const Scaling& s) { return s.to / s.from; });
    Scaling common = aspect == op::AspectRatio::not_larger ? least : most;
    for (size_t i = 0; i < sizes.size(); ++i) {
      common.output = to_size((static_cast<double>(inputs[i]) * common.to / common.from) + 0.5);
      scalings[i] = common;
    }
  }
  return scalings;
}

std::vector<size_t> resized_axes(const op::Resize& resize, size_t rank) {
  return resize.axes.empty() ? all_axes(rank) : normalize_axes(resize.axes, rank);
}

// Exporters pass an empty tensor for an operand that they leave out.
bool is_given(const Inference& in, size_t i) {
  return in.has(i) && !(in.shape(i) && product(*in.shape(i)) == 0);
}

bool is_given(const Tensor* operand) {
  return operand != nullptr && operand->size() > 0;
}

// The elements of a list of floats: none, where they are not known.
std::vector<double> finite_list(const Inference& in, size_t i, size_t length) {
  in.dtype(i, Types::floats);
  in.expect_shape(i, {static_cast<int64_t>(length)});
  std::vector<double> values;
  if (in.data(i) != nullptr) {
    values = read_elements<double>(*in.data(i));
  }
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          "operand {} must be finite", i);
  return values;
}

Dims resized_sizes(const op::Resize& resize, const Dims& inputs, const Inference& in) {
  if (!is_given(in, sizes)) {
    const std::vector<double> factors = finite_list(in, scales, inputs.size());
    Dims outputs = unknown_dims(inputs.size());
    std::transform(factors.begin(), factors.end(), inputs.begin(), outputs.begin(),
                   [](double scale, const Dim& size) { return scaled_size(size, scale); });
    return outputs;
  }
  Dims outputs = in.list(sizes, inputs.size());
  const std::optional<Shape> known_inputs = to_shape(inputs);
  const std::optional<Shape> known_outputs = to_shape(outputs);
  if (!known_inputs || !known_outputs) {
    return resize.aspect_ratio == op::AspectRatio::stretch ? outputs : unknown_dims(inputs.size());
  }
  std::ranges::transform(scalings_to(*known_outputs, *known_inputs, resize.aspect_ratio),
                         outputs.begin(), &Scaling::output);
  return outputs;
}

void infer(const op::Resize& resize, Inference& in) {
  in.expect_operands(1, 3);
  const bool can_step = resize.coordinates == Coordinates::half_pixel ||
                        resize.coordinates == Coordinates::align_corners ||
                        resize.coordinates == Coordinates::asymmetric;
  require(resize.step_bits == 0 || (can_step && resize.step_bits > 0 && resize.step_bits <= 32),
          "a step of {} bits needs from 1 to 32, and half_pixel, align_corners or asymmetric",
          resize.step_bits);
  const DataType dtype =
      in.dtype(data, resize.interpolation == Interpolation::nearest ? Types::any : Types::numbers);
  const auto is_certain = [&](size_t i) {
    return in.has(i) && in.shape(i) && differ(product(*in.shape(i)), 0);
  };
  require(
      (is_given(in, scales) || is_given(in, sizes)) && !(is_certain(scales) && is_certain(sizes)),
      "it takes either scales or sizes");
  std::optional<Dims> result = in.shape(data);
  if (const size_t list = is_given(in, sizes) ? sizes : scales; !result && resize.axes.empty()) {
    const Dim rank = in.shape(list, 1).front();
    if (rank.is_known() && rank.value() <= static_cast<int64_t>(get_limit(Limit::rank))) {
      result = unknown_dims(rank.value());
    }
  }
  if (result) {
    const std::vector<size_t> axes = resized_axes(resize, result->size());
    if (resize.coordinates == Coordinates::crop && is_given(in, region)) {
      finite_list(in, region, 2 * axes.size());
    }
    Dims inputs(axes.size());
    std::ranges::transform(axes, inputs.begin(), [&](size_t axis) { return (*result)[axis]; });
    const Dims outputs = resized_sizes(resize, inputs, in);
    for (size_t i = 0; i < axes.size(); ++i) {
      (*result)[axes[i]] = outputs[i];
    }
  }
  in.output(dtype, std::move(result));
}

// How one axis is sampled.
struct Sampling {
  int64_t input = 0;
  Scaling scaling;
  double start = 0;  // of the region
  double end = 1;
};

// In fixed point: the step is rounded, and half of it is rounded down.
double stepped_coordinate(const op::Resize& resize, const Sampling& axis, double index) {
  const double one = std::ldexp(1, static_cast<int>(resize.step_bits));
  const bool aligned = resize.coordinates == Coordinates::align_corners;
  const double step = aligned
                          ? static_cast<double>(axis.input - 1) /
                                static_cast<double>(std::max<int64_t>(axis.scaling.output - 1, 1))
                          : axis.scaling.from / axis.scaling.to;
  const double units = std::round(step * one);
  const bool centred = resize.coordinates == Coordinates::half_pixel;
  return (((index * units) + (centred ? std::floor(units / 2) : 0)) / one) - (centred ? 0.5 : 0);
}

double coordinate_of(const op::Resize& resize, const Sampling& axis, int64_t index) {
  const auto i = static_cast<double>(index);
  if (resize.step_bits != 0) {
    return stepped_coordinate(resize, axis, i);
  }
  const auto last_input = static_cast<double>(axis.input - 1);
  const auto last_output = static_cast<double>(axis.scaling.output - 1);
  const auto unscaled = [&](double position) {
    const double exact = position * axis.scaling.from / axis.scaling.to;
    const bool by_scale = axis.scaling.from == 1;
    return by_scale && resize.interpolation == Interpolation::nearest ? to_single(exact) : exact;
  };
  switch (resize.coordinates) {
    case Coordinates::half_pixel_symmetric:
      return ((last_input + 1 - unscaled(last_output + 1)) / 2) + unscaled(i + 0.5) - 0.5;
    case Coordinates::half_pixel_or_first:
      return last_output == 0 ? 0 : unscaled(i + 0.5) - 0.5;
    case Coordinates::pixel_centre:
      return unscaled(i + 0.5);
    case Coordinates::align_corners:
      return last_output == 0 ? 0 : i * last_input / last_output;
    case Coordinates::asymmetric:
      return unscaled(i);
    case Coordinates::crop: {
      const double extent = (axis.end - axis.start) * last_input;
      return (axis.start * last_input) + (last_output == 0 ? extent / 2 : i * extent / last_output);
    }
    default:
      return unscaled(i + 0.5) - 0.5;
  }
}

double rounded(op::Rounding rounding, double x) {
  switch (rounding) {
    case op::Rounding::half_down:
      return std::ceil(x - 0.5);
    case op::Rounding::half_up:
      return std::floor(x + 0.5);
    case op::Rounding::down:
      return std::floor(x);
    default:
      return std::ceil(x);
  }
}

// Appends the taps of the sample at x. `squeeze` is below 1 where antialiasing widens the filter.
void append_taps(const op::Resize& resize, int64_t input, double x, double squeeze,
                 ResizeAxis& axis) {
  const int64_t first = static_cast<int64_t>(std::floor(x)) + 1 - (axis.taps / 2);
  double total = 0;
  for (int64_t index = first; index < first + axis.taps; ++index) {
    const bool excluded = resize.exclude_outside && (index < 0 || index >= input);
    const double distance = (static_cast<double>(index) - x) * squeeze;
    axis.indices.push_back(std::clamp<int64_t>(index, 0, input - 1));
    axis.weights.push_back(
        excluded ? 0 : blend_weight(resize.interpolation, distance, resize.cubic_coefficient));
    total += axis.weights.back();
  }
  if ((resize.antialias || resize.exclude_outside) && total != 0) {
    for (double& weight : std::span(axis.weights).last(axis.taps)) {
      weight /= total;
    }
  }
}

ResizeAxis sample_axis(const op::Resize& resize, size_t which, const Sampling& sampling) {
  ResizeAxis axis{.axis = which, .output = sampling.scaling.output};
  const bool nearest = resize.interpolation == Interpolation::nearest;
  const double squeeze =
      resize.antialias ? std::min(sampling.scaling.to / sampling.scaling.from, 1.0) : 1;
  if (!nearest && axis.output > 0) {
    const double radius = resize.interpolation == Interpolation::cubic ? 2 : 1;
    axis.taps = 2 * to_size(std::ceil(radius / squeeze));
  }
  const int64_t count = checked_multiply(axis.output, axis.taps);
  expect_room(checked_multiply(count, sizeof(int64_t) + sizeof(double)));
  axis.indices.reserve(count);
  axis.weights.reserve(count);
  const auto last = static_cast<double>(sampling.input - 1);
  for (int64_t o = 0; o < axis.output; ++o) {
    double x = coordinate_of(resize, sampling, o);
    if (resize.coordinates == Coordinates::crop) {
      const bool inside = x >= 0 && x <= last;
      axis.outside.push_back(!inside);
      x = inside ? x : 0;
    }
    if (nearest) {
      const double index = std::clamp(rounded(resize.rounding, x), 0.0, last);
      axis.indices.push_back(static_cast<int64_t>(index));
      axis.weights.push_back(1);
    } else {
      append_taps(resize, sampling.input, x, squeeze, axis);
    }
  }
  return axis;
}

// Any type's elements are picked as they are.
void pick_nearest(const op::Resize& resize, std::vector<ResizeAxis> axes, Evaluation& run) {
  Tensor x = run.input(data);
  const Tensor outside = make_tensor<double>(x.dtype(), {}, {resize.outside});
  for (ResizeAxis& axis : axes) {
    for (size_t o = 0; o < axis.outside.size(); ++o) {
      axis.indices[o] = axis.outside[o] ? -1 : axis.indices[o];
    }
    Shape shape = x.shape();
    shape[axis.axis] = axis.output;
    Tensor picked(x.dtype(), shape);
    take(x, axis.axis, axis.indices, picked, &outside);
    x = picked;
  }
  std::copy_n(x.data(), x.byte_size(), run.output().data());
}

std::vector<double> blend(const std::vector<double>& x, const Lanes& lanes, const ResizeAxis& axis,
                          double outside) {
  std::vector<double> result(checked_multiply(lanes.count(), axis.output));
  double* row = result.data();
  for (int64_t outer = 0; outer < lanes.outer; ++outer) {
    for (int64_t o = 0; o < axis.output; ++o, row += lanes.inner) {
      if (!axis.outside.empty() && axis.outside[o]) {
        std::fill_n(row, lanes.inner, outside);
        continue;
      }
      for (int64_t tap = o * axis.taps; tap < (o + 1) * axis.taps; ++tap) {
        const double* source = &x[((outer * lanes.length) + axis.indices[tap]) * lanes.inner];
        add_product(&axis.weights[tap], source, 1, lanes.inner, row);
      }
    }
  }
  return result;
}

void evaluate(const op::Resize& resize, Evaluation& run) {
  Shape shape = run.shape(data);
  std::vector<ResizeAxis> axes =
      resize_axes(resize, shape, run.optional(region), run.optional(scales), run.optional(sizes));
  if (resize.interpolation == Interpolation::nearest) {
    pick_nearest(resize, std::move(axes), run);
    return;
  }
  std::vector<double> values = run.read<double>(data);
  for (const ResizeAxis& axis : axes) {
    values = blend(values, Lanes(shape, axis.axis), axis, resize.outside);
    shape[axis.axis] = axis.output;
  }
  write_blended(std::move(values), run.output());
}

void describe(const op::Resize& resize, AttributeText& text) {
  describe_interpolation(resize.interpolation, text);
  text.add("coordinates", resize.coordinates,
           {"half_pixel", "half_pixel_symmetric", "half_pixel_or_first", "pixel_centre",
            "align_corners", "asymmetric", "crop"});
  text.add("rounding", resize.rounding, {"half_down", "half_up", "down", "up"});
  text.add("axes", resize.axes);
  text.add("aspect_ratio", resize.aspect_ratio, {"stretch", "not_larger", "not_smaller"});
  text.add("cubic_coefficient", resize.cubic_coefficient);
  text.add("exclude_outside", resize.exclude_outside);
  text.add("antialias", resize.antialias);
  text.add("outside", resize.outside);
  text.add("step_bits", resize.step_bits);
}

}  // namespace

std::vector<ResizeAxis> resize_axes(const op::Resize& resize, const Shape& x, const Tensor* region,
                                    const Tensor* scales, const Tensor* sizes) {
  const std::vector<size_t> axes = resized_axes(resize, x.size());
  Shape inputs(axes.size());
  std::ranges::transform(axes, inputs.begin(), [&](size_t axis) { return x[axis]; });
  std::vector<Scaling> scalings;
  if (is_given(sizes)) {
    scalings = scalings_to(read_elements<int64_t>(*sizes), inputs, resize.aspect_ratio);
  } else {
    for (const double scale : read_elements<double>(*scales)) {
      scalings.push_back(
          {.output = scaled_size(inputs[scalings.size()], scale).value(), .to = scale});
    }
  }
  const bool cropped = resize.coordinates == Coordinates::crop && is_given(region);
  const std::vector<double> bounds =
      cropped ? read_elements<double>(*region) : std::vector<double>();

  std::vector<ResizeAxis> changed;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Sampling sampling{.input = inputs[i],
                            .scaling = scalings[i],
                            .start = cropped ? bounds[i] : 0,
                            .end = cropped ? bounds[axes.size() + i] : 1};
    if (scalings[i].to != scalings[i].from || sampling.start != 0 || sampling.end != 1) {
      changed.push_back(sample_axis(resize, axes[i], sampling));
    }
  }
  return changed;
}

const OpKind op::Resize::kind =
    define<Resize, infer, evaluate, describe>("Resize", {.shape_operands = operands({1, 2, 3})});

}  // namespace trivet
