// The `opencl` backend's rules for gathers and scatters.
#include "backend/movement.h"
#include "backend/opencl/rule.h"
#include "trivet/operators/indexing.h"

namespace trivet::opencl {
namespace {

void lower_gather(Emitter& emitter) {
  const Shape& shape = emitter.operand(0).shape;
  const size_t axis = normalize_axis(emitter.op().as<op::Gather>()->axis, shape.size());
  const BoundValue& indices = emitter.operand(1);
  emitter.gather({emitter.input(0), shape}, axis, emitter.input(1), indices.dtype, indices.size,
                 emitter.output());
}

Gather indexing(const Emitter& emitter, const Walk& walk, size_t axis) {
  const Shape& source = emitter.operand(0).shape;
  return {.walk = walk,
          .axis_size = narrow(source[axis]),
          .axis_stride = narrow(product(source, axis + 1, source.size())),
          .index_count = narrow(emitter.operand(1).size),
          .index_type = code_of(emitter.operand(1).dtype),
          .element_bytes = element_bytes(emitter.result().dtype)};
}

void lower_gather_elements(Emitter& emitter) {
  const Shape& source = emitter.operand(0).shape;
  const Shape& shape = emitter.result().shape;
  const size_t axis = normalize_axis(emitter.op().as<op::GatherElements>()->axis, source.size());
  Shape strides = strides_of(source);
  strides[axis] = 0;
  emitter.emit({"gather", {"movement.cl"}},
               indexing(emitter, walk_over(shape, {strides, strides_of(shape)}), axis),
               emitter.result().size,
               {emitter.input(0), emitter.input(1), emitter.output(), emitter.fault(source[axis])});
}

void lower_scatter(Emitter& emitter) {
  const BoundValue& result = emitter.result();
  const Location x = emitter.input(0);
  const Location y = emitter.output_over({0});
  if (y != x) {
    emitter.copy({result.size}, result.dtype, {x, {1}}, {y, {1}});
  }
  const Gather parameters = indexing(emitter, {}, 0);
  emitter.emit({"scatter", {"movement.cl"}}, parameters, parameters.axis_stride,
               {emitter.input(2), emitter.input(1), y, emitter.fault(result.shape[0])});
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

}  // namespace trivet::opencl
