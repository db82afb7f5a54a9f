// The `cpu` backend's rules for pools.
#include "backend/cpu/rule.h"
#include "backend/cpu/windows.h"

namespace trivet::cpu {
namespace {

constexpr const char* kTooManyPoolAxes = "it has more than two spatial axes";

std::string decline_pool(Node node) {
  const op::Pool& pool = *node.op().as<op::Pool>();
  if (pool.kernel.size() > 2) {
    return kTooManyPoolAxes;
  }
  return picks_among_integers(pool.reduction, node.input(0).dtype()) ? "" : float32_only(node);
}

// Whether it is much less work to take one axis after the other. Only a maximum stays exact.
bool is_separable(const kernels::Pool& pool) {
  const kernels::Volume& volume = pool.volume;
  return pool.reduction == Reduction::maximum &&
         kernels::times(volume.y.output, volume.taps()) >
             2 * (kernels::times(volume.y.input, volume.x.kernel) +
                  kernels::times(volume.y.output, volume.y.kernel));
}

void lower_pool(Emitter& emitter) {
  const DataType dtype = emitter.result().dtype;
  const auto emit = [&](const kernels::Pool& pass, Location x, Location y) {
    if (dtype == DataType::f32) {
      emitter.emit(pass, {x, y});
    } else {
      emitter.emit(integer_pool(pass, dtype, {.result = {dtype}}), {x, y});
    }
  };
  kernels::Pool pool = pool_kernel(emitter, *emitter.op().as<op::Pool>());
  Location x = emitter.input(0);
  if (is_separable(pool)) {
    kernels::Pool across = pool;
    across.volume.y = {.input = pool.volume.y.input, .output = pool.volume.y.input};
    across.pixels.total = across.volume.output_pixels();
    const Location narrowed = emitter.temporary({across.pixels.total, pool.channels}, dtype);
    emit(across, x, narrowed);
    x = narrowed;
    pool.volume.x = {.input = pool.volume.x.output, .output = pool.volume.x.output};
  }
  emit(pool, x, emitter.output());
}

std::string decline_integer_pool(Node node) {
  return node.op().as<op::IntegerPool>()->pool.kernel.size() > 2 ? kTooManyPoolAxes : "";
}

void lower_integer_pool(Emitter& emitter) {
  const op::IntegerPool& pool = *emitter.op().as<op::IntegerPool>();
  emitter.emit(
      integer_pool(pool_kernel(emitter, pool.pool), emitter.operand(0).dtype, pool.rescaling),
      {emitter.input(0), emitter.output()});
}

constexpr std::array kRules = {
    Rule{&op::Pool::kind, lower_pool, decline_pool},
    Rule{&op::IntegerPool::kind, lower_integer_pool, decline_integer_pool},
};

}  // namespace

std::span<const Rule> pool_rules() {
  return kRules;
}

}  // namespace trivet::cpu
