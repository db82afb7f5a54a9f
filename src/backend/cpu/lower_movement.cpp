// The `cpu` backend's rules for operators that move elements: views where the bytes are in order
// already, and strided copies or gathers otherwise.
#include <algorithm>

#include "backend/cpu/rule.h"
#include "base/elements.h"
#include "ops/geometry.h"
#include "trivet/operators.h"

namespace trivet::cpu {
namespace {

// In elements moved.
constexpr int64_t kCostOfAnIndex = 16;

int64_t element_size(const BoundValue& value) {
  return static_cast<int64_t>(size_of(value.dtype));
}

void lower_reshape(Emitter& emitter) {
  emitter.output_as_view();
}

// The result is the first operand read over `shape` with these strides, from element `first` on.
void read_strided(Emitter& emitter, const Shape& shape, const Shape& strides, int64_t first = 0) {
  const BoundValue& result = emitter.result();
  const auto walk = make_walk<1>(shape, {&strides});
  const int64_t offset = first * element_size(result);
  if (walk.depth == 0 || (walk.depth == 1 && walk.columns().strides[0] == 1)) {
    emitter.output_as_view(offset);
  } else {
    emitter.copy(shape, result.dtype, {emitter.input(0) + offset, strides},
                 dense(emitter.output(), shape));
  }
}

void lower_transpose(Emitter& emitter) {
  const Shape& axes = emitter.op().as<op::Transpose>()->axes;
  const Shape source = strides_of(emitter.operand(0).shape);
  Shape strides(source.rbegin(), source.rend());
  for (size_t i = 0; i < axes.size(); ++i) {
    strides[i] = source[normalize_axis(axes[i], source.size())];
  }
  read_strided(emitter, emitter.result().shape, strides);
}

void lower_slice(Emitter& emitter) {
  const Shape& shape = emitter.operand(0).shape;
  const std::vector<SliceAxis> axes =
      slice_axes(shape, *emitter.known(1), *emitter.known(2), emitter.known(3), emitter.known(4));
  Shape strides = strides_of(shape);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    first += axes[i].start * strides[i];
    strides[i] *= axes[i].step;
  }
  read_strided(emitter, emitter.result().shape, strides, first);
}

std::string decline_strided(Node node) {
  return node.output().rank() <= kernels::kMaxAxes ? "" : "it has too many axes";
}

void lower_strided(Emitter& emitter) {
  const op::Strided& view = *emitter.op().as<op::Strided>();
  read_strided(emitter, view.shape, view.strides, view.offset);
}

void lower_expand(Emitter& emitter) {
  const Shape& shape = emitter.result().shape;
  read_strided(emitter, shape, broadcast_strides(emitter.operand(0).shape, shape.size()));
}

std::string decline_tile(Node node) {
  if (!node.input(0).has_rank() || !node.output().has_rank()) {
    return "its rank is unknown";
  }
  // An axis takes a second loop if it is repeated, and has more than one element.
  const Dims& source = node.input(0).shape();
  size_t loops = source.size();
  for (size_t i = 0; i < source.size(); ++i) {
    loops += source[i] == 1 || source[i] == node.output().shape()[i] ? 0 : 1;
  }
  return loops <= kernels::kMaxAxes ? "" : "it has too many axes";
}

void lower_tile(Emitter& emitter) {
  const Shape& source = emitter.operand(0).shape;
  const Shape source_strides = strides_of(source);
  Shape shape;
  Shape strides;
  for (size_t i = 0; i < source.size(); ++i) {
    shape.insert(shape.end(), {emitter.result().shape[i] / source[i], source[i]});
    strides.insert(strides.end(), {0, source_strides[i]});
  }
  read_strided(emitter, shape, strides);
}

void lower_concat(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const size_t axis = normalize_axis(emitter.op().as<op::Concat>()->axis, result.shape.size());
  const int64_t outer = product(result.shape, 0, axis);
  View to{emitter.output(), {result.size / outer, 1}};
  for (size_t i = 0; i < emitter.operand_count(); ++i) {
    const Shape part = {outer, emitter.operand(i).size / outer};
    emitter.copy(part, result.dtype, dense(emitter.input(i), part), to);
    to.location.offset += part[1] * element_size(result);
  }
}

// An array that a chain of commands is working on.
struct Array {
  Location location;
  Shape shape;
};

void gather_along(Emitter& emitter, const Array& x, size_t axis, Location indices, int64_t count,
                  Location y) {
  const int64_t inner = product(x.shape, axis + 1, x.shape.size());
  emitter.emit(kernels::Gather{.slices = emitter.split(product(x.shape, 0, axis) * count,
                                                       inner + kCostOfAnIndex),
                               .axis_size = x.shape[axis],
                               .index_count = count,
                               .slice_bytes = inner * element_size(emitter.result())},
               {x.location, indices, y});
}

void lower_gather(Emitter& emitter) {
  const Shape& shape = emitter.operand(0).shape;
  const size_t axis = normalize_axis(emitter.op().as<op::Gather>()->axis, shape.size());
  const Location indices = emitter.input_as_int64(1);
  gather_along(emitter, {emitter.input(0), shape}, axis, indices, emitter.operand(1).size,
               emitter.output());
}

void lower_gather_elements(Emitter& emitter) {
  const Shape& source = emitter.operand(0).shape;
  const BoundValue& result = emitter.result();
  const size_t axis = normalize_axis(emitter.op().as<op::GatherElements>()->axis, source.size());
  Shape strides = strides_of(source);
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  const View indices = dense(emitter.input_as_int64(1), result.shape);
  emitter.emit(
      kernels::GatherElements{.walk = make_walk<2>(result.shape, {&strides, &indices.strides}),
                              .elements = emitter.split(result.size, kCostOfAnIndex, 64),
                              .axis_size = source[axis],
                              .axis_stride = axis_stride,
                              .element_size = static_cast<int32_t>(size_of(result.dtype))},
      {emitter.input(0), indices.location, emitter.output()});
}

std::string decline_scatter(Node node) {
  const Value indices = node.input(1);
  const bool replaces_slices =
      !node.op().as<op::ScatterNd>()->combine && indices.has_rank() && indices.shape().back() == 1;
  return replaces_slices ? "" : "its kernel only replaces slices of the first axis";
}

void lower_scatter(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const Location indices = emitter.input_as_int64(1);
  emitter.emit(kernels::Scatter{.axis_size = result.shape[0],
                                .index_count = emitter.operand(1).size,
                                .slice_bytes = result.bytes() / result.shape[0]},
               {emitter.input(0), indices, emitter.input(2), emitter.output_over({0})});
}

// Makes one axis of x anew: as a gather, or with `weights` as a blend of several slices.
struct AxisPass {
  size_t axis;
  int64_t size;
  std::vector<int64_t> indices;
  std::vector<double> weights = {};
};

// Runs the passes, which come in order of axis. Inner axes have the shortest slices and so the
// slowest passes: those go where the array is smallest.
void run_passes(Emitter& emitter, std::vector<AxisPass> passes) {
  const BoundValue& result = emitter.result();
  if (passes.empty()) {
    return emitter.output_as_view();
  }
  if (result.size > emitter.operand(0).size) {
    std::ranges::reverse(passes);
  }
  Array x{emitter.input(0), emitter.operand(0).shape};
  for (const AxisPass& pass : passes) {
    Array y = x;
    y.shape[pass.axis] = pass.size;
    y.location =
        &pass == &passes.back() ? emitter.output() : emitter.temporary(y.shape, result.dtype);
    const auto count = static_cast<int64_t>(pass.indices.size());
    const Location indices = emitter.attach(Tensor::from({count}, pass.indices));
    if (pass.weights.empty()) {
      gather_along(emitter, x, pass.axis, indices, count, y.location);
    } else {
      const int64_t inner = product(x.shape, pass.axis + 1, x.shape.size());
      const int64_t taps = count / pass.size;
      const Location weights = emitter.attach(make_tensor(DataType::f32, {count}, pass.weights));
      emitter.emit(kernels::Resample{.slices = emitter.split(product(y.shape, 0, pass.axis + 1),
                                                             taps * (inner + kCostOfAnIndex)),
                                     .axis_size = x.shape[pass.axis],
                                     .output_size = pass.size,
                                     .taps = taps,
                                     .slice_size = inner},
                   {x.location, indices, weights, y.location});
    }
    x = std::move(y);
  }
}

std::string decline_resize(Node node) {
  const op::Resize& resize = *node.op().as<op::Resize>();
  if (resize.coordinates == op::Coordinates::crop) {
    return "it has no kernel that crops while resizing";
  }
  return resize.interpolation == op::Interpolation::nearest ? "" : float32_only(node);
}

void lower_resize(Emitter& emitter) {
  const op::Resize& resize = *emitter.op().as<op::Resize>();
  std::vector<AxisPass> passes;
  for (ResizeAxis& axis : resize_axes(resize, emitter.operand(0).shape, emitter.known(1),
                                      emitter.known(2), emitter.known(3))) {
    if (resize.interpolation == op::Interpolation::nearest) {
      axis.weights.clear();
    }
    passes.push_back({axis.axis, axis.output, std::move(axis.indices), std::move(axis.weights)});
  }
  std::ranges::sort(passes, {}, &AxisPass::axis);
  run_passes(emitter, std::move(passes));
}

void pad_with_constant(Emitter& emitter, const std::vector<PadAxis>& pads) {
  const BoundValue& result = emitter.result();
  const Shape& source = emitter.operand(0).shape;
  const Location value =
      emitter.has(2) ? emitter.input(2) : emitter.attach(Tensor::zeros(result.dtype, {}));
  const View fill{value, Shape(pads.size())};
  View from = dense(emitter.input(0), source);
  View to = dense(emitter.output(), result.shape);
  // Peels the borders off one axis after another, until what is left is the part to copy.
  Shape box = result.shape;
  for (size_t i = 0; i < pads.size(); ++i) {
    const int64_t step = to.strides[i] * element_size(result);
    const int64_t first = std::clamp<int64_t>(pads[i].begin, 0, result.shape[i]);
    const int64_t last = std::clamp(pads[i].begin + source[i], first, result.shape[i]);
    box[i] = first;
    emitter.copy(box, result.dtype, fill, to);
    box[i] = result.shape[i] - last;
    emitter.copy(box, result.dtype, fill, {to.location + (last * step), to.strides});
    box[i] = last - first;
    if (box[i] == 0) {
      return;
    }
    to.location.offset += first * step;
    from.location.offset += (first - pads[i].begin) * from.strides[i] * element_size(result);
  }
  emitter.copy(box, result.dtype, from, to);
}

void lower_pad(Emitter& emitter) {
  const op::PadMode mode = emitter.op().as<op::Pad>()->mode;
  const Shape& source = emitter.operand(0).shape;
  const std::vector<PadAxis> pads = pad_axes(source.size(), *emitter.known(1), emitter.known(3));
  if (mode == op::PadMode::constant) {
    return pad_with_constant(emitter, pads);
  }
  std::vector<AxisPass> passes;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i].begin != 0 || pads[i].end != 0) {
      passes.push_back({i, emitter.result().shape[i], pad_sources(mode, source[i], pads[i])});
    }
  }
  run_passes(emitter, std::move(passes));
}

constexpr std::array kRules = {
    Rule{&op::Identity::kind, lower_reshape},
    Rule{&op::Reshape::kind, lower_reshape},
    Rule{&op::Squeeze::kind, lower_reshape},
    Rule{&op::Unsqueeze::kind, lower_reshape},
    Rule{&op::Flatten::kind, lower_reshape},
    Rule{&op::Transpose::kind, lower_transpose},
    Rule{&op::Slice::kind, lower_slice},
    Rule{&op::Strided::kind, lower_strided, decline_strided},
    Rule{&op::Expand::kind, lower_expand},
    Rule{&op::Tile::kind, lower_tile, decline_tile},
    Rule{&op::Concat::kind, lower_concat},
    Rule{&op::Gather::kind, lower_gather},
    Rule{&op::GatherElements::kind, lower_gather_elements},
    Rule{&op::ScatterNd::kind, lower_scatter, decline_scatter},
    Rule{&op::Resize::kind, lower_resize, decline_resize},
    Rule{&op::Pad::kind, lower_pad},
};

}  // namespace

std::span<const Rule> movement_rules() {
  return kRules;
}

}  // namespace trivet::cpu
