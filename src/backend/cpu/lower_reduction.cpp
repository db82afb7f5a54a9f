// The `cpu` backend's rules for reductions and normalisations.
#include <algorithm>

#include "backend/cpu/rule.h"
#include "backend/cpu/windows.h"

namespace trivet::cpu {
namespace {

// What an exponential costs, in elements moved.
constexpr int64_t kCostOfExp = 4;

// Integers are reduced in one step, as a pool over [outer, count, inner].
void reduce_integers(Emitter& emitter, const op::Reduce& reduce, const op::Rescaling& rescaling) {
  const BoundValue& x = emitter.operand(0);
  const std::vector<bool> reduced =
      reduced_axes(x.shape.size(), emitter.known(1), reduce.empty_is_none);
  const auto [gathered, shape] = emitter.gather_axes(reduced);
  const int64_t images = shape[0];
  const int64_t count = shape[1];
  const int64_t channels = shape[2];
  const kernels::Pool pool{.volume = {.images = images, .x = {.input = count, .kernel = count}},
                           .channels = channels,
                           .pixels = emitter.split(images, count * channels),
                           .reduction = reduce.reduction};
  emitter.emit(integer_pool(pool, x.dtype, rescaling), {gathered, emitter.output()});
}

void lower_integer_reduce(Emitter& emitter) {
  const op::IntegerReduce& reduce = *emitter.op().as<op::IntegerReduce>();
  reduce_integers(emitter, reduce.reduce, reduce.rescaling);
}

std::string decline_reduce(Node node) {
  const Reduction reduction = node.op().as<op::Reduce>()->reduction;
  return picks_among_integers(reduction, node.input(0).dtype()) ? "" : float32_only(node);
}

void lower_reduce(Emitter& emitter) {
  const op::Reduce& reduce = *emitter.op().as<op::Reduce>();
  if (const DataType dtype = emitter.result().dtype; dtype != DataType::f32) {
    return reduce_integers(emitter, reduce, {.result = {dtype}});
  }
  Shape shape = emitter.operand(0).shape;
  const std::vector<bool> reduced =
      reduced_axes(shape.size(), emitter.known(1), reduce.empty_is_none);
  const auto is_pending = [&](size_t axis) { return reduced[axis] && shape[axis] != 1; };
  const auto next_pending = [&](size_t axis) {
    while (axis < shape.size() && !is_pending(axis)) {
      ++axis;
    }
    return axis;
  };
  if (next_pending(0) == shape.size()) {
    return emitter.output_as_view();
  }
  // A command for each run of neighbouring reduced axes.
  Location x = emitter.input(0);
  for (size_t first = next_pending(0); first < shape.size(); first = next_pending(first)) {
    int64_t count = 1;
    size_t last = first;
    for (; last < shape.size() && (reduced[last] || shape[last] == 1); ++last) {
      count *= std::exchange(shape[last], 1);
    }
    const int64_t inner = product(shape, last, shape.size());
    const Location y =
        next_pending(last) == shape.size() ? emitter.output() : emitter.temporary(shape);
    emitter.emit(
        kernels::Reduce{.results = emitter.split(element_count(shape), count, inner == 1 ? 1 : 16),
                        .count = count,
                        .inner = inner,
                        .reduction = reduce.reduction},
        {x, y});
    x = y;
  }
}

std::string decline_arg_extreme(Node node) {
  const DataType dtype = node.input(0).dtype();
  return is_integer(dtype) && size_of(dtype) <= 2 ? "" : "it has no kernel for the type";
}

void lower_arg_extreme(Emitter& emitter) {
  const op::ArgExtreme& extreme = *emitter.op().as<op::ArgExtreme>();
  const BoundValue& x = emitter.operand(0);
  const size_t axis = normalize_axis(extreme.axis, x.shape.size());
  emitter.emit(kernels::IntegerArgExtreme{.results = emitter.split(emitter.result().size,
                                                                   4 * x.shape[axis], 8),
                                          .count = x.shape[axis],
                                          .inner = product(x.shape, axis + 1, x.shape.size()),
                                          .dtype = x.dtype,
                                          .largest = extreme.largest,
                                          .last_of_equals = extreme.last_of_equals},
               {emitter.input(0), emitter.output()});
}

void lower_integer_softmax(Emitter& emitter) {
  const op::IntegerSoftmax& softmax = *emitter.op().as<op::IntegerSoftmax>();
  const BoundValue& x = emitter.operand(0);
  const int64_t columns = x.shape.back();
  // Pairs of bytes are looked up in a table, which each task builds.
  const int64_t cost = columns == 2 && size_of(x.dtype) == 1 ? 4 : 8 * (columns + 16);
  emitter.emit(kernels::IntegerSoftmax{.rows = emitter.split(x.size / columns, cost),
                                       .columns = columns,
                                       .dtype = x.dtype,
                                       .result = softmax.result.dtype,
                                       .multiplier = softmax.multiplier,
                                       .levels = levels_of(softmax.result)},
               {emitter.input(0), emitter.input(1), emitter.output()});
}

void lower_softmax(Emitter& emitter) {
  const op::Softmax& softmax = *emitter.op().as<op::Softmax>();
  const BoundValue& x = emitter.operand(0);
  const size_t axis = normalize_axis(softmax.axis, x.shape.size());
  const int64_t columns = x.shape[axis];
  const int64_t inner = product(x.shape, axis + 1, x.shape.size());
  const kernels::Softmax kernel{
      .rows = emitter.split(x.size / columns, kCostOfExp * (columns + 64)),
      .columns = columns,
      .logarithm = softmax.logarithm};
  const Location y = emitter.output_over({0});
  if (inner == 1) {
    return emitter.emit(kernel, {emitter.input(0), y});
  }
  const Shape moved = {product(x.shape, 0, axis), inner, columns};
  const Location rows = emitter.temporary(moved);
  emitter.copy(moved, x.dtype, {emitter.input(0), {inner * columns, 1, inner}}, dense(rows, moved));
  emitter.emit(kernel, {rows, rows});
  const Shape back = {moved[0], columns, inner};
  emitter.copy(back, x.dtype, {rows, {inner * columns, 1, columns}}, dense(y, back));
}

void lower_layer_norm(Emitter& emitter) {
  enum Operand : size_t { data, scale, bias };
  const op::LayerNorm& norm = *emitter.op().as<op::LayerNorm>();
  const BoundValue& x = emitter.operand(data);
  const size_t rank = x.shape.size();
  const size_t axis = normalize_axis(norm.axis, rank);
  const int64_t columns = product(x.shape, axis, rank);
  const bool fused = emitter.is_one_row(scale, axis) && emitter.is_one_row(bias, axis);
  const Location y = emitter.output_over({data});
  emitter.emit(kernels::LayerNorm{.rows = emitter.split(x.size / columns, 2 * (columns + 64)),
                                  .columns = columns,
                                  .epsilon = norm.epsilon,
                                  .centred = norm.centred},
               {emitter.input(data), fused ? emitter.input(scale) : Location{},
                fused ? emitter.input(bias) : Location{}, y});
  for (const Operand operand : {scale, bias}) {
    if (!fused && emitter.has(operand)) {
      emitter.binary(operand == scale ? BinaryFunction::multiply : BinaryFunction::add, x.shape,
                     x.dtype, dense(y, x.shape), emitter.broadcast(operand, rank), y);
    }
  }
}

void lower_group_norm(Emitter& emitter) {
  const op::GroupNorm& norm = *emitter.op().as<op::GroupNorm>();
  const Shape& shape = emitter.operand(0).shape;
  const int64_t channels = shape.back();
  const int64_t pixels = product(shape, 1, shape.size() - 1);
  // Every task merges all of an image's runs, so they are few. Their number decides the order of
  // the sums, so it depends on the shape alone.
  constexpr int64_t kMostRuns = 16;
  const int64_t count =
      std::clamp<int64_t>(std::min(pixels / 256, pixels * channels / 16384), 1, kMostRuns);
  const kernels::PixelRuns runs{
      .images = shape[0], .pixels = {pixels, ceil_divide(pixels, count)}, .channels = channels};
  const Location moments = emitter.temporary({runs.moments()});
  emitter.emit(kernels::ChannelMoments{runs}, {emitter.input(0), moments});
  emitter.emit(
      kernels::GroupNorm{.runs = runs,
                         .group_size = norm.groups == 0 ? 1 : channels / norm.groups,
                         .epsilon = norm.epsilon,
                         .activation = norm.activation},
      {emitter.input(0), moments, emitter.input(1), emitter.input(2), emitter.output_over({0})});
}

constexpr std::array kRules = {
    Rule{&op::Reduce::kind, lower_reduce, decline_reduce},
    Rule{&op::IntegerReduce::kind, lower_integer_reduce},
    Rule{&op::ArgExtreme::kind, lower_arg_extreme, decline_arg_extreme},
    Rule{&op::IntegerSoftmax::kind, lower_integer_softmax},
    Rule{&op::Softmax::kind, lower_softmax, float32_only},
    Rule{&op::LayerNorm::kind, lower_layer_norm, float32_only},
    Rule{&op::GroupNorm::kind, lower_group_norm, float32_with_activation<op::GroupNorm>},
};

}  // namespace

std::span<const Rule> reduction_rules() {
  return kRules;
}

}  // namespace trivet::cpu
