#include "kernels/integer/weights.h"

namespace trivet::kernels {

Fault IntegerPanels::check_spills(const int8_t* packed, Span span) const {
  const Spills own = spills(packed, span.first);
  if (own.starts == nullptr) {
    return {};
  }
  const int64_t count = ceil_divide(span.size(), own.lanes);
  for (int64_t vector = 0, least = 0; vector <= count; least = own.starts[vector++]) {
    if (const Fault fault = check_index(own.starts[vector], least, spill_count + 1);
        fault.happened) {
      return fault;
    }
  }
  // Seen as unsigned, a negative number is the largest. So is an offset that starts no step, once
  // its two low bits have gone round to the top.
  uint32_t last_run = 0;
  uint32_t last_step = 0;
  for (int64_t i = own.starts[0], end = own.starts[count]; i < end; ++i) {
    last_run = greater<uint32_t>(last_run, own.places[i].run);
    last_step = greater(last_step, std::rotr(static_cast<uint32_t>(own.places[i].offset), 2));
  }
  const Fault fault = check_index(last_run, 0, runs);
  return fault.happened ? fault : check_index(last_step, 0, run_steps());
}

Footprint PackIntegers::footprint() const {
  return {{reads(matrices * matrix_size(), 1),
           writes(matrices * panels.bytes(), 1).aligned_to(sizeof(int32_t))}};
}

Fault PackIntegers::run(const Task& task) const {
  const uint8_t* matrix = task.data<uint8_t>(input) + (task.index * matrix_size());
  int8_t* packed = task.data<int8_t>(output) + (task.index * panels.bytes());
  auto* sums = reinterpret_cast<uint32_t*>(packed + panels.sums_offset());
  __builtin_memset(packed, 0, panels.bytes());

  const int64_t factors = count_of(panels.factors);
  auto* words = panels.factors == Factors::words ? reinterpret_cast<int16_t*>(packed) : nullptr;
  const int64_t step = column_stride;
  const uint8_t flip = is_unsigned ? 0x80 : 0;
  for (int64_t first = 0; first < panels.columns; first += panels.layout.width) {
    const int64_t width = panels.width(first);
    const int64_t columns = lesser(width, panels.columns - first);
    for (int64_t k = 0; k < panels.runs * panels.run; ++k) {
      const int64_t within = k % panels.run;
      const int64_t steps_before = (k / panels.run * panels.run_steps()) + (within / factors);
      const uint8_t* from =
          matrix + (k / inputs * tap_stride) + (k % inputs * input_stride) + (first * step);
      const int64_t to =
          (first * panels.depth()) + (steps_before * width * factors) + (within % factors);
      for (int64_t c = 0; c < columns; ++c) {
        const auto weight = static_cast<int8_t>(from[c * step] ^ flip);
        if (words != nullptr) {
          words[to + (c * factors)] = int16_t{weight};
        } else {
          packed[to + (c * factors)] = weight;
        }
        sums[first + c] += static_cast<uint32_t>(int32_t{weight});
      }
    }
  }
  return {};
}

}  // namespace trivet::kernels
