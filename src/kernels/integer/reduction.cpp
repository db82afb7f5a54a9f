#include "kernels/integer/reduction.h"

#include "kernels/integer/elements.h"
#include "kernels/integer/packs.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kMostByteTaps = int64_t{1} << 23;  // whose sum fits 32 bits

float multiplier_for(const IntegerPool& kernel, int64_t divisor) {
  const bool divides = kernel.pool.reduction == Reduction::mean && divisor > 0;
  return divides ? kernel.multiplier / static_cast<float>(divisor) : kernel.multiplier;
}

// What a sum of so many bytes, seen as unsigned, lacks for their zero point.
int32_t byte_offset(const IntegerPool& kernel, int64_t taps) {
  return static_cast<int32_t>(-taps * (kernel.zero_point + flip_of(kernel.dtype)));
}

// Whether each result combines a contiguous row of its own, as a reduction of the last axis does.
bool pools_whole_rows(const Pool& pool) {
  const Volume& volume = pool.volume;
  const int64_t count = volume.x.input;
  return pool.channels == 1 && count > 0 && pool.pixels.total == volume.images &&
         volume.y.input == 1 && volume.taps() == count && taps_inside(volume.y, 0).size() == 1 &&
         taps_inside(volume.x, 0).size() == count;
}

// Calls `visit` with the offset of each pixel's first channel.
template <class Visit>
void for_each_tap(const PoolWindow& window, const Visit& visit) {
  for (int64_t row = 0; row < window.grid.rows; ++row) {
    for (int64_t column = 0; column < window.grid.columns; ++column) {
      visit(window.input + (row * window.row_stride) + (column * window.pixel_stride));
    }
  }
}

template <bool kLargest, class T>
T pick_in_row(const T* x, int64_t count) {
  if (count < Pack<T>::kSize) {
    T best = x[0];
    for (int64_t i = 1; i < count; ++i) {
      best = pick<kLargest>(best, x[i]);
    }
    return best;
  }
  const int64_t last = count - Pack<T>::kSize;  // this pack may overlap the one before
  Pack<T> best = Pack<T>::load(x + last);
  for (int64_t i = 0; i < last; i += Pack<T>::kSize) {
    best = pick<kLargest>(best, Pack<T>::load(x + i));
  }
  return pick<kLargest>(best);
}

template <bool kLargest, class T>
void pick_in_windows(const IntegerPool& kernel, const Task& task) {
  const Pool& pool = kernel.pool;
  const T* x = task.data<T>(IntegerPool::input);
  T* y = task.data<T>(IntegerPool::output);
  if (pools_whole_rows(pool)) {
    const int64_t count = pool.volume.x.input;
    const Span span = pool.pixels[task.index];
    for (int64_t row = span.first; row < span.last; ++row) {
      y[row] = pick_in_row<kLargest>(x + (row * count), count);
    }
    return;
  }
  const Levels all = levels_of(kernel.dtype);
  const auto worst = static_cast<T>(kLargest ? all.low : all.high);
  const int64_t channels = pool.channels;
  pool.for_each_window(task.index, [&](const PoolWindow& window) {
    int64_t c = 0;
    for (; c + Pack<T>::kSize <= channels; c += Pack<T>::kSize) {
      Pack<T> best = Pack<T>::all(worst);
      for_each_tap(window,
                   [&](int64_t tap) { best = pick<kLargest>(best, Pack<T>::load(x + tap + c)); });
      best.store(y + window.output + c);
    }
    for (; c < channels; ++c) {
      T best = worst;
      for_each_tap(window, [&](int64_t tap) { best = pick<kLargest>(best, x[tap + c]); });
      y[window.output + c] = best;
    }
  });
}

template <class T>
void sum_windows(const IntegerPool& kernel, const Task& task) {
  const T* x = task.data<T>(IntegerPool::input);
  const Integers y{task.operands[IntegerPool::output], kernel.result};
  kernel.pool.for_each_window(task.index, [&](const PoolWindow& window) {
    const float multiplier = multiplier_for(kernel, window.divisor);
    for (int64_t c = 0; c < kernel.pool.channels; ++c) {
      int64_t sum = -window.grid.rows * window.grid.columns * kernel.zero_point;
      for_each_tap(window, [&](int64_t tap) { sum += x[tap + c]; });
      y.set(window.output + c, requantize(sum, multiplier, kernel.levels));
    }
  });
}

// In blocks of rows, whose signed bytes are first copied as unsigned.
void sum_byte_rows(const IntegerPool& kernel, const Task& task) {
  constexpr int64_t kRows = 32;
  constexpr int64_t kColumns = 256;
  const IntegerMicroKernels& micro = task.micro->integer;
  const int64_t count = kernel.pool.volume.x.input;
  const uint8_t flip = flip_of(kernel.dtype);
  const int64_t width = flip != 0 ? lesser(count, kColumns) : count;
  std::array<uint8_t, (kRows * kColumns) + kPadding> staged{};
  std::array<int64_t, kRows> starts{};
  for (int64_t row = 0; row < kRows; ++row) {
    starts[row] = row * width;
  }
  const int64_t only_run = 0;
  const Span span = kernel.pool.pixels[task.index];
  for (int64_t first = span.first; first < span.last; first += kRows) {
    const int64_t rows = lesser(kRows, span.last - first);
    std::array<int32_t, kRows> totals{};
    std::array<int32_t, kRows> sums{};
    for (int64_t column = 0; column < count; column += width) {
      const int64_t columns = lesser(width, count - column);
      const uint8_t* x = task.data<uint8_t>(IntegerPool::input) + (first * count) + column;
      if (flip != 0) {
        micro.stage(Factors::quad, {x, count}, flip, {staged.data(), width}, {rows, columns});
        x = staged.data();
      }
      micro.sum_patches({x, starts.data(), &only_run, 1, columns}, rows, sums.data());
      micro.blend({totals.data()}, {sums.data()}, totals.data(), rows);
    }
    micro.requantize(totals.data(), byte_offset(kernel, count), multiplier_for(kernel, count),
                     kernel.levels, task.data<uint8_t>(IntegerPool::output) + first, rows);
  }
}

void pool_bytes(const IntegerPool& kernel, const Task& task) {
  kernel.pool.for_each_run(task.index, [&](const PoolWindow& window) {
    task.micro->integer.pool({
        .maximum = kernel.pool.reduction == Reduction::maximum,
        .grid = window.grid,
        .input = {task.data<uint8_t>(IntegerPool::input) + window.input, window.row_stride},
        .pixel_stride = window.pixel_stride,
        .channels = kernel.pool.channels,
        .flip = flip_of(kernel.dtype),
        .offset = byte_offset(kernel, window.grid.rows * window.grid.columns),
        .multiplier = multiplier_for(kernel, window.divisor),
        .levels = kernel.levels,
        .output = task.data<uint8_t>(IntegerPool::output) + window.output,
        .windows = window.repeats,
    });
  });
}

float softmax_multiplier(const IntegerSoftmax& kernel, int64_t total) {
  return total != 0 ? kernel.multiplier / static_cast<float>(total) : 0;
}

template <class T>
void softmax_of_rows(const IntegerSoftmax& kernel, const Task& task) {
  constexpr int64_t kFewestForVectors = 4;
  const T* x = task.data<T>(IntegerSoftmax::input);
  const Integers y{task.operands[IntegerSoftmax::output], kernel.result};
  const int32_t* powers = task.data<int32_t>(IntegerSoftmax::powers);
  auto* sums = reinterpret_cast<int32_t*>(task.scratch);
  const int64_t count = kernel.columns;
  const Levels levels = kernel.levels;
  const Span span = kernel.rows[task.index];
  for (int64_t first = span.first * count; first < span.last * count; first += count) {
    const T highest = pick_in_row<true>(x + first, count);
    int64_t total = 0;
    for (int64_t c = 0; c < count; ++c) {
      // The cast keeps to the table even if another task writes to the row.
      total += sums[c] = powers[static_cast<std::make_unsigned_t<T>>(highest - x[first + c])];
    }
    const float factor = softmax_multiplier(kernel, total);
    if (size_of(y.dtype) == 1 && count >= kFewestForVectors) {
      task.micro->integer.requantize(sums, 0, factor, levels, y.as<uint8_t>() + first, count);
      continue;
    }
    for (int64_t c = 0; c < count; ++c) {
      y.set(first + c, requantize(sums[c], factor, levels));
    }
  }
}

constexpr int64_t kByteLevels = 256;

// From bytes to bytes. The results of a row of two depend only on its difference.
void softmax_of_pairs(const IntegerSoftmax& kernel, const Task& task) {
  const int32_t* powers = task.data<int32_t>(IntegerSoftmax::powers);
  std::array<uint8_t, 2 * kByteLevels> table{};
  uint8_t* by_lead = table.data() + kByteLevels;
  for (int64_t lead = 0; lead < kByteLevels; ++lead) {
    const float factor = softmax_multiplier(kernel, int64_t{powers[0]} + powers[lead]);
    by_lead[lead] = static_cast<uint8_t>(requantize(powers[0], factor, kernel.levels));
    by_lead[-lead] = static_cast<uint8_t>(requantize(powers[lead], factor, kernel.levels));
  }
  const auto* x = task.data<uint8_t>(IntegerSoftmax::input);
  auto* y = task.data<uint8_t>(IntegerSoftmax::output);
  const uint8_t flip = flip_of(kernel.dtype);
  const Span span = kernel.rows[task.index];
  for (int64_t i = 2 * span.first; i < 2 * span.last; i += 2) {
    const int lead = (x[i] ^ flip) - (x[i + 1] ^ flip);
    y[i] = by_lead[lead];
    y[i + 1] = by_lead[-lead];
  }
}

}  // namespace

Footprint IntegerPool::footprint() const {
  return {{reads(pool.volume.input_pixels() * pool.channels, size_of(dtype)),
           writes(pool.pixels.total * pool.channels, size_of(result))}};
}

Fault IntegerPool::run(const Task& task) const {
  const bool bytes =
      size_of(dtype) == 1 && size_of(result) == 1 && pool.volume.taps() <= kMostByteTaps;
  const bool whole_rows = pools_whole_rows(pool);
  with_narrow_type(dtype, [&]<class T>(T) {
    if (pool.reduction == Reduction::minimum) {
      pick_in_windows<false, T>(*this, task);
    } else if (bytes && !whole_rows) {
      pool_bytes(*this, task);
    } else if (pool.reduction == Reduction::maximum) {
      pick_in_windows<true, T>(*this, task);
    } else if (bytes) {
      sum_byte_rows(*this, task);
    } else {
      sum_windows<T>(*this, task);
    }
  });
  return {};
}

Footprint IntegerSoftmax::footprint() const {
  return {.operands = {reads(rows.total * columns, size_of(dtype)),
                       reads(int64_t{1} << (8 * size_of(dtype))),
                       writes(rows.total * columns, size_of(result))},
          .scratch_floats = columns};
}

Fault IntegerSoftmax::run(const Task& task) const {
  const bool bytes = size_of(dtype) == 1 && size_of(result) == 1;
  if (bytes && columns == 2 && rows[task.index].size() >= kByteLevels) {
    softmax_of_pairs(*this, task);
  } else {
    with_narrow_type(dtype, [&]<class T>(T) { softmax_of_rows<T>(*this, task); });
  }
  return {};
}

Footprint IntegerArgExtreme::footprint() const {
  return {{reads(results.total * count, size_of(dtype)), writes(results.total, sizeof(int64_t))}};
}

Fault IntegerArgExtreme::run(const Task& task) const {
  // The winner has the largest key: its element as unsigned above, and its index below, either of
  // them inverted where the smaller is to win. A maximum of those takes no branch.
  constexpr uint64_t kIndexBits = (uint64_t{1} << 48) - 1;
  const auto search = [&]<class Word>(Word) {
    const auto sign = static_cast<Word>(levels_of(dtype).low);
    const uint64_t element_flips = static_cast<Word>(largest ? sign : ~sign);
    const uint64_t flips = (element_flips << 48) | (last_of_equals ? 0 : kIndexBits);
    const Span span = results[task.index];
    for (int64_t i = span.first; i < span.last; ++i) {
      const Word* x = task.data<Word>(input) +
                      (inner == 1 ? i * count : (i / inner * count * inner) + (i % inner));
      uint64_t best = 0;
      for (int64_t k = 0; k < count; ++k) {
        best = greater<uint64_t>(best, ((uint64_t{x[k * inner]} << 48) | k) ^ flips);
      }
      task.data<int64_t>(output)[i] = static_cast<int64_t>((best ^ flips) & kIndexBits);
    }
  };
  size_of(dtype) == 1 ? search(uint8_t{}) : search(uint16_t{});
  return {};
}

}  // namespace trivet::kernels
