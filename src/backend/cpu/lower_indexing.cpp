// The `cpu` backend's rules for gathers and scatters.
#include <utility>

#include "backend/cpu/rule.h"
#include "ops/geometry.h"
#include "trivet/operators/indexing.h"

namespace trivet::cpu {
namespace {

void lower_gather(Emitter& emitter) {
  const Shape& shape = emitter.operand(0).shape;
  const size_t axis = normalize_axis(emitter.op().as<op::Gather>()->axis, shape.size());
  const Location indices = emitter.input_as_int64(1);
  emitter.gather({emitter.input(0), shape}, axis, indices, emitter.operand(1).size,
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

void lower_scatter(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const Location indices = emitter.input_as_int64(1);
  emitter.emit(kernels::Scatter{.axis_size = result.shape[0],
                                .index_count = emitter.operand(1).size,
                                .slice_bytes = result.bytes() / result.shape[0]},
               {emitter.input(0), indices, emitter.input(2), emitter.output_over({0})});
}

constexpr std::array kRules = {
    Rule{&op::Gather::kind, lower_gather},
    Rule{&op::GatherElements::kind, lower_gather_elements},
    Rule{&op::ScatterNd::kind, lower_scatter, decline_scatter},
};

}  // namespace

std::span<const Rule> indexing_rules() {
  return kRules;
}

}  // namespace trivet::cpu
