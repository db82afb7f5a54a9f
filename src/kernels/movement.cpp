#include "kernels/movement.h"

namespace trivet::kernels {
namespace {

// A run of fewer elements is not worth a call.
constexpr int64_t kShortRun = 4;

// Copies with the micro-kernels or memcpy where the strides suit them, and says whether they did.
bool copy_in_runs(const Copy& copy, const Task& task, const std::byte* x) {
  const Walk<2>& walk = copy.walk;
  const auto [x_across, y_across] = walk.columns().strides;
  const int64_t x_down = walk.rows().strides[Copy::input];
  const int64_t y_down = walk.rows().strides[Copy::output];
  const int64_t size = copy.element_size;
  const bool transposes = x_across != 1 && x_down == 1;
  const bool floats = size == sizeof(float) && (transposes || x_across == 0 || x_across == 1);
  if (walk.columns().count < kShortRun || y_across != 1 || (!floats && x_across != 1)) {
    return false;
  }
  const int64_t step = x_across;
  walk.for_each_block(copy.elements[task.index], [&](const auto& at, Extent extent) {
    const std::byte* from = x + (at[Copy::input] * size);
    std::byte* to = task.operands[Copy::output] + (at[Copy::output] * size);
    const auto* source = reinterpret_cast<const float*>(from);
    const Rows destination{reinterpret_cast<float*>(to), y_down};
    if (floats && transposes && step != 0) {
      task.micro->transpose({source, step}, destination, extent);
    } else if (floats) {
      task.micro->copy({.rows = {source, x_down}, .repeated = step == 0}, destination, extent);
    } else {
      for (int64_t row = 0; row < extent.rows; ++row) {
        __builtin_memcpy(to + (row * y_down * size), from + (row * x_down * size),
                         extent.columns * size);
      }
    }
  });
  return true;
}

// The same for a picture's three planes, which become its pixels.
bool join_planes(const Copy& copy, const Task& task, const std::byte* x) {
  const Walk<2>& walk = copy.walk;
  const int64_t size = copy.element_size;
  if (walk.columns().count != 3 || walk.columns().strides[Copy::output] != 1 ||
      walk.rows().strides[Copy::input] != 1 || walk.rows().strides[Copy::output] != 3 ||
      (size != 1 && size != 4) || (copy.elements.pieces() > 1 && copy.elements.piece % 3 != 0)) {
    return false;
  }
  walk.for_each_block(copy.elements[task.index], [&](const auto& at, Extent extent) {
    const ConstByteRows planes{reinterpret_cast<const uint8_t*>(x) + (at[Copy::input] * size),
                               walk.columns().strides[Copy::input] * size};
    task.micro->join_planes(
        planes, size, task.data<uint8_t>(Copy::output) + (at[Copy::output] * size), extent.rows);
  });
  return true;
}

// kBytes is the slices' size where that is small enough for memcpy to be worth inlining, or 0.
template <int64_t kBytes>
Fault gather(const Gather& kernel, const Task& task) {
  const int64_t bytes = kBytes != 0 ? kBytes : kernel.slice_bytes;
  const int64_t size = kernel.axis_size;
  const Span span = kernel.slices[task.index];
  const auto* indices = task.data<int64_t>(Gather::indices);
  const std::byte* x = task.operands[Gather::input];
  std::byte* y = task.operands[Gather::output];
  int64_t outer = span.first / kernel.index_count;
  int64_t i = span.first % kernel.index_count;
  for (int64_t slice = span.first; slice < span.last; ++slice) {
    const int64_t index = indices[i];
    if (const Fault fault = check_index(index, -size, size); fault.happened) {
      return fault;
    }
    const int64_t source = (outer * size) + (index < 0 ? index + size : index);
    __builtin_memcpy(y + (slice * bytes), x + (source * bytes), bytes);
    if (++i == kernel.index_count) {
      i = 0;
      ++outer;
    }
  }
  return {};
}

template <int64_t kBytes>
Fault scatter(const Scatter& kernel, const Task& task) {
  const int64_t bytes = kBytes != 0 ? kBytes : kernel.slice_bytes;
  const int64_t size = kernel.axis_size;
  const auto* indices = task.data<int64_t>(Scatter::indices);
  const std::byte* x = task.operands[Scatter::updates];
  std::byte* y = task.operands[Scatter::later];
  for (int64_t i = 0; i < kernel.index_count; ++i) {
    const int64_t index = indices[i];
    if (const Fault fault = check_index(index, -size, size); fault.happened) {
      return fault;
    }
    __builtin_memmove(y + ((index < 0 ? index + size : index) * bytes), x + (i * bytes), bytes);
  }
  return {};
}

// y = weight * x, added to what y holds unless this is the first tap.
void add_tap(const MicroKernels& micro, const float* x, const float& weight, bool first, float* y,
             int64_t count) {
  const Broadcast factor{.rows = {&weight}, .repeated = true};
  if (count < kShortRun) {
    for (int64_t i = 0; i < count; ++i) {
      y[i] = (weight * x[i]) + (first ? 0 : y[i]);
    }
  } else if (first) {
    micro.binary(BinaryFunction::multiply, {.rows = {x}}, factor, {y}, {1, count});
  } else {
    micro.multiply_add({x}, factor, {y}, {y}, {1, count});
  }
}

}  // namespace

Footprint Copy::footprint() const {
  const int64_t span = walk.reach(input, -1) + walk.reach(input) + 1;
  return {.operands = {reads(span, element_size), writes(walk.reach(output) + 1, element_size)},
          .touched_bytes = times(lesser(span, elements.total) + elements.total, element_size)};
}

Fault Copy::run(const Task& task) const {
  const std::byte* origin = task.operands[input] + (walk.reach(input, -1) * element_size);
  if (!copy_in_runs(*this, task, origin) && !join_planes(*this, task, origin)) {
    with_word(element_size, [&]<class Word>(Word) {
      const auto* x = reinterpret_cast<const Word*>(origin);
      Word* y = task.data<Word>(output);
      walk.for_each(elements[task.index], [=](const auto& at) { y[at[output]] = x[at[input]]; });
    });
  }
  return {};
}

Footprint Gather::footprint() const {
  const int64_t table = slices.total / index_count * axis_size;
  return {.operands = {reads(table * slice_bytes, 1), reads(index_count, sizeof(int64_t)),
                       writes(slices.total * slice_bytes, 1)},
          .touched_bytes = times(lesser(table, slices.total) + slices.total, slice_bytes) +
                           times(index_count, sizeof(int64_t))};
}

Fault Gather::run(const Task& task) const {
  return slice_bytes == sizeof(float) ? gather<sizeof(float)>(*this, task) : gather<0>(*this, task);
}

Footprint Scatter::footprint() const {
  return {.operands = {reads(axis_size * slice_bytes, 1), reads(index_count, sizeof(int64_t)),
                       reads(index_count * slice_bytes, 1), writes(axis_size * slice_bytes, 1)},
          .touched_bytes = times(index_count, (2 * slice_bytes) + sizeof(int64_t))};
}

Fault Scatter::run(const Task& task) const {
  if (task.operands[earlier] != task.operands[later]) {
    __builtin_memmove(task.operands[later], task.operands[earlier], axis_size * slice_bytes);
  }
  return slice_bytes == sizeof(uint16_t) ? scatter<sizeof(uint16_t)>(*this, task)
                                         : scatter<0>(*this, task);
}

Footprint GatherElements::footprint() const {
  const int64_t span = axis_size == 0 ? 0 : walk.reach(input) + ((axis_size - 1) * axis_stride) + 1;
  return {.operands = {reads(span, element_size), reads(elements.total, sizeof(int64_t)),
                       writes(elements.total, element_size)},
          .touched_bytes = times(lesser(span, elements.total) + elements.total, element_size) +
                           times(elements.total, sizeof(int64_t))};
}

Fault GatherElements::run(const Task& task) const {
  Fault fault;
  with_word(element_size, [&]<class Word>(Word) {
    const Word* x = task.data<Word>(input);
    const auto* picks = task.data<int64_t>(indices);
    Word* y = task.data<Word>(output);
    walk.for_each(elements[task.index], [&](const auto& at) {
      const int64_t index = picks[at[indices]];
      if (index >= -axis_size && index < axis_size) {
        y[at[indices]] = x[at[input] + ((index < 0 ? index + axis_size : index) * axis_stride)];
      } else if (!fault.happened) {
        fault = check_index(index, -axis_size, axis_size);
      }
    });
  });
  return fault;
}

Footprint Resample::footprint() const {
  return {{reads(slices.total / output_size * axis_size * slice_size),
           reads(output_size * taps, sizeof(int64_t)), reads(output_size * taps),
           writes(slices.total * slice_size)}};
}

Fault Resample::run(const Task& task) const {
  const Span span = slices[task.index];
  const ConstRows x{task.data(input), slice_size};
  const Rows y{task.data(output), slice_size};
  for (int64_t slice = span.first; slice < span.last; ++slice) {
    const int64_t first_tap = slice % output_size * taps;
    const ConstRows along = x.from(slice / output_size * axis_size);
    for (int64_t tap = first_tap; tap < first_tap + taps; ++tap) {
      const int64_t index = task.data<int64_t>(indices)[tap];
      if (const Fault fault = check_index(index, 0, axis_size); fault.happened) {
        return fault;
      }
      add_tap(*task.micro, along[index], task.data(weights)[tap], tap == first_tap, y[slice],
              slice_size);
    }
  }
  return {};
}

}  // namespace trivet::kernels
