#include "kernels/integer/weights.h"

#include "kernels/integer/packs.h"

namespace trivet::kernels {
namespace {

// How many of the first spills are known to be steps no further on than `last`. A product of one
// row does little with each, so they are taken in vectors, and with no branch.
int64_t count_sound(const Spill* spills, int64_t count, Spill last) {
  using Numbers = Pack<uint32_t>;
  constexpr int64_t kAtOnce = 4;
  constexpr uint32_t kSign = 0x80000000;
  const Numbers::Lanes limits = __builtin_bit_cast(Numbers, std::array{last, last}).lanes;
  Numbers::Lanes bits = {};
  int64_t seen = 0;
  for (; seen + kAtOnce <= count; seen += kAtOnce) {
    std::array<Numbers, 2> packs;
    __builtin_memcpy(packs.data(), spills + seen, sizeof(packs));
    bits |= packs[0].lanes | (limits - packs[0].lanes) | packs[1].lanes | (limits - packs[1].lanes);
  }
  const bool sound = ((bits[0] | bits[2]) & kSign) == 0 && ((bits[1] | bits[3]) & (kSign | 3)) == 0;
  return sound ? seen : 0;
}

}  // namespace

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
  const Spill last{static_cast<int32_t>(runs - 1), static_cast<int32_t>(4 * (run_steps() - 1))};
  const int64_t first = own.starts[0];
  const int64_t end = own.starts[count];
  for (int64_t i = first + count_sound(own.places + first, end - first, last); i < end; ++i) {
    const auto [its_run, offset] = own.places[i];
    if (const Fault fault = check_index(its_run, 0, runs); fault.happened) {
      return fault;
    }
    if (offset < 0 || offset > last.offset || offset % 4 != 0) {
      return {.happened = true, .found = offset, .low = 0, .high = last.offset};
    }
  }
  return {};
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
