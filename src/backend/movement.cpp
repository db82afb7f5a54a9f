#include "backend/movement.h"

#include <fmt/core.h>

#include <algorithm>

#include "ops/geometry.h"
#include "trivet/operators.h"

namespace trivet {
namespace {

int64_t element_size(const BoundValue& value) {
  return static_cast<int64_t>(size_of(value.dtype));
}

void lower_reshape(Mover& mover) {
  mover.output_as_view();
}

// The result is the first operand read over `shape` with these strides, from element `first` on.
void read_strided(Mover& mover, const Shape& shape, const Shape& strides, int64_t first = 0) {
  const BoundValue& result = mover.result();
  const auto walk = make_walk<1>(shape, {&strides});
  const int64_t offset = first * element_size(result);
  if (walk.depth == 0 || (walk.depth == 1 && walk.columns().strides[0] == 1)) {
    mover.output_as_view(offset);
  } else {
    mover.copy(shape, result.dtype, {mover.input(0) + offset, strides},
               dense(mover.output(), shape));
  }
}

void lower_transpose(Mover& mover) {
  const Shape& axes = mover.op().as<op::Transpose>()->axes;
  const Shape source = strides_of(mover.operand(0).shape);
  Shape strides(source.rbegin(), source.rend());
  for (size_t i = 0; i < axes.size(); ++i) {
    strides[i] = source[normalize_axis(axes[i], source.size())];
  }
  read_strided(mover, mover.result().shape, strides);
}

void lower_slice(Mover& mover) {
  const Shape& shape = mover.operand(0).shape;
  const std::vector<SliceAxis> axes =
      slice_axes(shape, *mover.known(1), *mover.known(2), mover.known(3), mover.known(4));
  Shape strides = strides_of(shape);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    first += axes[i].start * strides[i];
    strides[i] *= axes[i].step;
  }
  read_strided(mover, mover.result().shape, strides, first);
}

std::string decline_strided(Node node) {
  return node.output().rank() <= kernels::kMaxAxes ? "" : "it has too many axes";
}

void lower_strided(Mover& mover) {
  const op::Strided& view = *mover.op().as<op::Strided>();
  read_strided(mover, view.shape, view.strides, view.offset);
}

void lower_expand(Mover& mover) {
  const Shape& shape = mover.result().shape;
  read_strided(mover, shape, broadcast_strides(mover.operand(0).shape, shape.size()));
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

void lower_tile(Mover& mover) {
  const Shape& source = mover.operand(0).shape;
  const Shape source_strides = strides_of(source);
  Shape shape;
  Shape strides;
  for (size_t i = 0; i < source.size(); ++i) {
    shape.insert(shape.end(), {mover.result().shape[i] / source[i], source[i]});
    strides.insert(strides.end(), {0, source_strides[i]});
  }
  read_strided(mover, shape, strides);
}

void lower_concat(Mover& mover) {
  const BoundValue& result = mover.result();
  const size_t axis = normalize_axis(mover.op().as<op::Concat>()->axis, result.shape.size());
  const int64_t outer = product(result.shape, 0, axis);
  View to{mover.output(), {result.size / outer, 1}};
  for (size_t i = 0; i < mover.operand_count(); ++i) {
    const Shape part = {outer, mover.operand(i).size / outer};
    mover.copy(part, result.dtype, dense(mover.input(i), part), to);
    to.location.offset += part[1] * element_size(result);
  }
}

// Runs the passes, which come in order of axis. Inner axes have the shortest slices and so the
// slowest passes: those go where the array is smallest.
void run_passes(Mover& mover, std::vector<AxisPass> passes) {
  const BoundValue& result = mover.result();
  if (passes.empty()) {
    return mover.output_as_view();
  }
  if (result.size > mover.operand(0).size) {
    std::ranges::reverse(passes);
  }
  Array x{mover.input(0), mover.operand(0).shape};
  for (const AxisPass& pass : passes) {
    Array y = x;
    y.shape[pass.axis] = pass.size;
    y.location = &pass == &passes.back() ? mover.output() : mover.temporary(y.shape, result.dtype);
    mover.run_pass(pass, x, y.location);
    x = std::move(y);
  }
}

std::string decline_resize(Node node) {
  const op::Resize& resize = *node.op().as<op::Resize>();
  if (resize.coordinates == op::Coordinates::crop) {
    return "it has no kernel that crops while resizing";
  }
  const DataType dtype = node.input(0).dtype();
  return resize.interpolation == op::Interpolation::nearest || dtype == DataType::f32
             ? ""
             : fmt::format("it has no {} kernel for Resize", name_of(dtype));
}

void lower_resize(Mover& mover) {
  const op::Resize& resize = *mover.op().as<op::Resize>();
  std::vector<AxisPass> passes;
  for (ResizeAxis& axis : resize_axes(resize, mover.operand(0).shape, mover.known(1),
                                      mover.known(2), mover.known(3))) {
    if (resize.interpolation == op::Interpolation::nearest) {
      axis.weights.clear();
    }
    passes.push_back({axis.axis, axis.output, std::move(axis.indices), std::move(axis.weights)});
  }
  std::ranges::sort(passes, {}, &AxisPass::axis);
  run_passes(mover, std::move(passes));
}

void pad_with_constant(Mover& mover, const std::vector<PadAxis>& pads) {
  const BoundValue& result = mover.result();
  const Shape& source = mover.operand(0).shape;
  const Location value =
      mover.has(2) ? mover.input(2) : mover.attach(Tensor::zeros(result.dtype, {}));
  const View fill{value, Shape(pads.size())};
  View from = dense(mover.input(0), source);
  View to = dense(mover.output(), result.shape);
  // Peels the borders off one axis after another, until what is left is the part to copy.
  Shape box = result.shape;
  for (size_t i = 0; i < pads.size(); ++i) {
    const int64_t step = to.strides[i] * element_size(result);
    const int64_t first = std::clamp<int64_t>(pads[i].begin, 0, result.shape[i]);
    const int64_t last = std::clamp(pads[i].begin + source[i], first, result.shape[i]);
    box[i] = first;
    mover.copy(box, result.dtype, fill, to);
    box[i] = result.shape[i] - last;
    mover.copy(box, result.dtype, fill, {to.location + (last * step), to.strides});
    box[i] = last - first;
    if (box[i] == 0) {
      return;
    }
    to.location.offset += first * step;
    from.location.offset += (first - pads[i].begin) * from.strides[i] * element_size(result);
  }
  mover.copy(box, result.dtype, from, to);
}

void lower_pad(Mover& mover) {
  const op::PadMode mode = mover.op().as<op::Pad>()->mode;
  const Shape& source = mover.operand(0).shape;
  const std::vector<PadAxis> pads = pad_axes(source.size(), *mover.known(1), mover.known(3));
  if (mode == op::PadMode::constant) {
    return pad_with_constant(mover, pads);
  }
  std::vector<AxisPass> passes;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i].begin != 0 || pads[i].end != 0) {
      passes.push_back({i, mover.result().shape[i], pad_sources(mode, source[i], pads[i])});
    }
  }
  run_passes(mover, std::move(passes));
}

struct Movement {
  const OpKind* kind;
  void (*lower)(Mover& mover);
  std::string (*decline)(Node node) = nullptr;
};

constexpr std::array kMovements = {
    Movement{&op::Identity::kind, lower_reshape},
    Movement{&op::Reshape::kind, lower_reshape},
    Movement{&op::Squeeze::kind, lower_reshape},
    Movement{&op::Unsqueeze::kind, lower_reshape},
    Movement{&op::Flatten::kind, lower_reshape},
    Movement{&op::Transpose::kind, lower_transpose},
    Movement{&op::Slice::kind, lower_slice},
    Movement{&op::Strided::kind, lower_strided, decline_strided},
    Movement{&op::Expand::kind, lower_expand},
    Movement{&op::Tile::kind, lower_tile, decline_tile},
    Movement{&op::Concat::kind, lower_concat},
    Movement{&op::Resize::kind, lower_resize, decline_resize},
    Movement{&op::Pad::kind, lower_pad},
};

const Movement* find_movement(const Op& op) {
  const auto* found = std::ranges::find(kMovements, &op.kind(), &Movement::kind);
  return found != kMovements.end() ? found : nullptr;
}

}  // namespace

bool is_movement(const Op& op) {
  return find_movement(op) != nullptr;
}

std::string decline_movement(Node node) {
  const auto decline = find_movement(node.op())->decline;
  return decline != nullptr ? decline(node) : "";
}

void lower_movement(Mover& mover) {
  find_movement(mover.op())->lower(mover);
}

std::string decline_scatter(Node node) {
  const Value indices = node.input(1);
  const bool replaces_slices =
      !node.op().as<op::ScatterNd>()->combine && indices.has_rank() && indices.shape().back() == 1;
  return replaces_slices ? "" : "its kernel only replaces slices of the first axis";
}

}  // namespace trivet
