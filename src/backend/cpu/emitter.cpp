#include "backend/cpu/emitter.h"

#include <algorithm>
#include <limits>

#include "base/checked.h"
#include "ops/geometry.h"
#include "ops/op_kind.h"

namespace trivet::cpu {
namespace {

// Moving this many elements takes a few microseconds, against a fraction of one to hand a task
// over.
constexpr double kLeastWorkPerTask = 16384;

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
  const int64_t tasks = tasks_for(static_cast<double>(units) * static_cast<double>(cost));
  return {.total = units,
          .piece = round_up(std::max<int64_t>(ceil_divide(units, tasks), 1), multiple)};
}

kernels::Split Emitter::split_elements(int64_t elements, int64_t row) const {
  constexpr int64_t kLineElements = 64;  // threads never share a cache line, even of bytes
  const bool many_rows = row > 0 && elements / row >= 4 * kTasksPerThread * threads();
  return split(elements, 1, many_rows ? row : kLineElements);
}

Location Emitter::temporary(const Shape& shape, DataType dtype) {
  return Site::temporary(checked_multiply(element_count(shape), size_of(dtype)));
}

View Emitter::broadcast(size_t operand, size_t rank) {
  return {input(operand), broadcast_strides(this->operand(operand).shape, rank)};
}

Location Emitter::expanded(size_t operand, const Shape& shape) {
  if (!has(operand) || this->operand(operand).size == element_count(shape)) {
    return input(operand);
  }
  if (const Tensor* elements = known(operand)) {
    const Tensor sizes = Tensor::from({std::ssize(shape)}, shape);
    return attach(compute(op::Expand{}, std::array{elements, &sizes})[0]);
  }
  const DataType dtype = this->operand(operand).dtype;
  const Location copied = temporary(shape, dtype);
  copy(shape, dtype, broadcast(operand, shape.size()), dense(copied, shape));
  return copied;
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

View dense(Location location, const Shape& shape) {
  return {location, strides_of(shape)};
}

int64_t product(const Shape& shape, size_t first, size_t last) {
  return element_count(std::span(shape).subspan(first, last - first));
}

void fail_too_many_axes(const Shape& shape) {
  fail(ErrorCode::limit,
       "the shape {} needs more than {} nested loops, which only the reference backend runs",
       to_string(shape), kernels::kMaxAxes);
}

}  // namespace trivet::cpu
