#include "backend/cpu/emitter.h"

#include <algorithm>
#include <limits>

#include "base/checked.h"
#include "base/elements.h"
#include "ops/geometry.h"

namespace trivet::cpu {
namespace {

// Moving this many elements takes a few microseconds, against a fraction of one to hand a task
// over.
constexpr double kLeastWorkPerTask = 16384;

// A deadline is looked at between tasks, and moving this many takes some milliseconds.
constexpr double kMostWorkPerTask = 1 << 24;

// With several tasks each, a thread that finishes early finds something to take from the others.
constexpr int64_t kTasksPerThread = 4;

}  // namespace

bool Emitter::admits(int64_t tasks) {
  if (tasks > std::numeric_limits<int32_t>::max()) {
    fail(ErrorCode::limit, "the work has {} pieces, and the limit is 2^31", tasks);
  }
  return tasks > 0;
}

void Emitter::add(const kernels::Command& command, std::span<const Emitter> joined) {
  if (const int64_t floats = kernels::footprint(command).scratch_floats;
      floats > target_.scratch_bytes / int64_t{sizeof(float)}) {
    fail(ErrorCode::limit, "its kernel {} needs {} bytes of scratch, and a thread has {}",
         kernels::kernel_name(command), checked_multiply(floats, sizeof(float)),
         target_.scratch_bytes);
  }
  CommandSource source{&instruction_};
  for (const Emitter& earlier : joined) {
    source.joined.push_back(&earlier.instruction_);
  }
  list_.add(command, std::move(source));
}

int64_t Emitter::tasks_for(double work) const {
  const double most = threads() == 1 ? 1 : static_cast<double>(threads() * kTasksPerThread);
  const auto tasks = static_cast<int64_t>(std::clamp(work / kLeastWorkPerTask, 1.0, most));
  return tasks > threads() ? tasks - (tasks % threads()) : tasks;
}

kernels::Split Emitter::split(int64_t units, int64_t cost, int64_t multiple) const {
  const double work = static_cast<double>(units) * static_cast<double>(cost);
  const double rounds = std::min(work / kMostWorkPerTask / threads(), double{1 << 20});
  const int64_t tasks = std::max(tasks_for(work), static_cast<int64_t>(rounds) * threads());
  return {.total = units,
          .piece = round_up(std::max<int64_t>(ceil_divide(units, tasks), 1), multiple)};
}

kernels::Split Emitter::split_elements(int64_t elements, int64_t row) const {
  constexpr int64_t kLineElements = 64;  // threads never share a cache line, even of bytes
  const bool many_rows = row > 0 && elements / row >= 4 * kTasksPerThread * threads();
  return split(elements, 1, many_rows ? row : kLineElements);
}

Location Emitter::input_as_int64(size_t operand) {
  if (!has(operand) || this->operand(operand).dtype == DataType::i64) {
    return input(operand);
  }
  const BoundValue& value = this->operand(operand);
  const Location wide = temporary(value.shape, DataType::i64);
  emit(kernels::Cast{split_elements(value.size, 0), value.dtype, DataType::i64},
       {input(operand), wide});
  return wide;
}

void Emitter::copy(const Shape& shape, DataType dtype, View from, const View& to) {
  using kernels::Copy;
  Copy kernel{.walk = make_walk<2>(shape, {&from.strides, &to.strides}),
              .element_size = static_cast<int32_t>(size_of(dtype))};
  auto& loops = kernel.walk.loops;
  if (kernel.walk.size() == 0) {
    return;
  }
  // In a transpose, the loop that reads neighbours goes next to the one that writes them.
  auto* const reader =
      std::ranges::find(loops, 1, [](const auto& loop) { return loop.strides[Copy::input]; });
  if (reader != loops.begin() && reader != loops.end() && loops[0].strides[Copy::input] != 0) {
    std::rotate(loops.begin() + 1, reader, reader + 1);
  }
  kernel.elements = split_elements(kernel.walk.size(), loops[0].count);
  from.location.offset -= kernel.walk.reach(Copy::input, -1) * kernel.element_size;
  emit(kernel, {from.location, to.location});
}

void Emitter::run_pass(const AxisPass& pass, const Array& x, Location y) {
  const auto count = static_cast<int64_t>(pass.indices.size());
  const Location indices = attach(Tensor::from({count}, pass.indices));
  if (pass.weights.empty()) {
    return gather(x, pass.axis, indices, count, y);
  }
  const int64_t inner = product(x.shape, pass.axis + 1, x.shape.size());
  const int64_t taps = count / pass.size;
  const Location weights = attach(make_tensor(DataType::f32, {count}, pass.weights));
  emit(kernels::Resample{.slices = split(product(x.shape, 0, pass.axis) * pass.size,
                                         taps * (inner + kCostOfAnIndex)),
                         .axis_size = x.shape[pass.axis],
                         .output_size = pass.size,
                         .taps = taps,
                         .slice_size = inner},
       {x.location, indices, weights, y});
}

void Emitter::gather(const Array& x, size_t axis, Location indices, int64_t count, Location y) {
  const int64_t inner = product(x.shape, axis + 1, x.shape.size());
  emit(kernels::Gather{.slices = split(product(x.shape, 0, axis) * count, inner + kCostOfAnIndex),
                       .axis_size = x.shape[axis],
                       .index_count = count,
                       .slice_bytes = inner * static_cast<int64_t>(size_of(result().dtype))},
       {x.location, indices, y});
}

void Emitter::binary(BinaryFunction function, const Shape& shape, DataType dtype, const View& a,
                     const View& b, Location y, const Activation& activation) {
  const Shape strides = strides_of(shape);
  const auto walk = make_walk<3>(shape, {&a.strides, &b.strides, &strides});
  emit(kernels::Binary{.walk = walk,
                       .elements = split_elements(walk.size(), walk.columns().count),
                       .dtype = dtype,
                       .function = function,
                       .activation = activation},
       {a.location, b.location, y});
}

}  // namespace trivet::cpu
