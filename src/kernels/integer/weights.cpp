#include "kernels/integer/weights.h"

namespace trivet::kernels {

Footprint PackIntegers::footprint() const {
  return {{reads(matrices * matrix_size(), 1), writes(matrices * panels.bytes(), 1)}};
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
