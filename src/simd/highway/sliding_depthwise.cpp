// The usual depthwise convolutions, of floats and of bytes. A vector of channels slides along a few
// lines with its weights in registers, so that each input is loaded once for all that it meets.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/sliding_depthwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/integers-inl.h"
#include "simd/highway/tiles-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::SlidingWindow;

// These two read and write one vector of channels, at offsets that leave the channel out.
template <class Lanes>
class FloatPixels {
 public:
  HWY_INLINE FloatPixels(const kernels::DepthwiseLines& job, int64_t channel, Lanes lanes)
      : lanes_(lanes),
        input_(job.input + channel),
        output_(job.output + channel),
        start_(job.bias != nullptr ? lanes.load(job.bias + channel) : splat(0)),
        low_(splat(job.clamp.low)),
        high_(splat(job.clamp.high)) {}

  HWY_INLINE const float* input() const { return input_; }
  HWY_INLINE Vector start() const { return start_; }
  HWY_INLINE Vector load(const float* from) const { return lanes_.load(from); }

  template <int kLines>
  HWY_INLINE void store(const Vector (&sums)[kLines], int64_t offset, int64_t line_stride,
                        int64_t lines) const {
    TRIVET_UNROLLED
    for (int line = 0; line < kLines; ++line, offset += line_stride) {
      if (line == 0 || HWY_LIKELY(line < lines)) {
        lanes_.store(clamp(sums[line], low_, high_), output_ + offset);
      }
    }
  }

 private:
  Lanes lanes_;
  const float* input_;
  float* output_;
  Vector start_;
  Vector low_;
  Vector high_;
};

// Without dot products, float32 is the quickest way to exact sums: one instruction for each tap.
template <class Lanes>
class BytePixels {
 public:
  HWY_INLINE BytePixels(const kernels::ByteDepthwiseLines& job, int64_t channel, Lanes lanes)
      : lanes_(lanes),
        count_(std::is_same_v<Lanes, AllLanes> ? kLanes : job.window.channels),
        input_(job.input + channel),
        output_(job.output.from(0, channel)),
        bits_(hn::BitCast(kInts, splat(kWholeNumbers)) | hn::Set(kInts, job.flip)),
        zero_(splat(kWholeNumbers + static_cast<float>(job.zero_point))),
        offsets_(job.offsets != nullptr ? lanes.load(kInts, job.offsets + channel)
                                        : hn::Zero(kInts)),
        multipliers_(output_.multipliers != nullptr ? lanes.load(output_.multipliers) : splat(0)),
        requantizer_(job.output.levels) {}

  HWY_INLINE const uint8_t* input() const { return input_; }
  HWY_INLINE Vector start() const { return splat(0); }
  HWY_INLINE Vector load(const uint8_t* from) const {
    return hn::BitCast(kFloats, hn::PromoteTo(kInts, lanes_.load(kLaneBytes, from)) ^ bits_) -
           zero_;
  }

  template <int kLines>
  HWY_INLINE void store(const Vector (&sums)[kLines], int64_t offset, int64_t line_stride,
                        int64_t lines) const {
    const auto sum = [&](int line) TRIVET_INLINED { return nearest_ints(sums[line]) + offsets_; };
    if (HWY_LIKELY(output_.multipliers != nullptr)) {
      Ints steps[kLines];
      TRIVET_UNROLLED
      for (int line = 0; line < kLines; ++line) {
        steps[line] = requantizer_(sum(line), multipliers_);
      }
      requantizer_.store_rows<kLines>(
          steps, {reinterpret_cast<uint8_t*>(output_.data) + offset, line_stride},
          {lines, std::is_same_v<Lanes, AllLanes> ? kLanes : count_});
      return;
    }
    TRIVET_UNROLLED
    for (int line = 0; line < kLines; ++line, offset += line_stride) {
      if (line < lines) {
        lanes_.store(sum(line), kInts, reinterpret_cast<int32_t*>(output_.data) + offset);
      }
    }
  }

 private:
  static constexpr float kWholeNumbers = 0x1p23F;  // a byte put in its low bits adds to it

  Lanes lanes_;
  int64_t count_;
  const uint8_t* input_;
  kernels::Destination output_;
  Ints bits_;
  Vector zero_;
  Ints offsets_;
  Vector multipliers_;
  Requantizer requantizer_;
};

// A bit for each of `count` input rows from `top` on that lies in the image.
HWY_INLINE uint32_t rows_inside(int64_t top, int64_t count, int64_t height) {
  const int64_t first = lesser(greater<int64_t>(-top, 0), count);
  const int64_t last = lesser(greater(height - top, first), count);
  return (uint32_t{1} << last) - (uint32_t{1} << first);
}

// Each step takes in kStride columns of the input, starts one column of results, and ends another.
// Every sum gets its taps in the same order, whatever kLines is.
template <int kTaps, int kStride, int kLines, class Pixels>
HWY_INLINE void slide(const SlidingWindow& window, int64_t line, const Pixels& pixels,
                      const Vector (&weights)[kTaps][kTaps]) {
  constexpr int kOpen = ceil_divide(kTaps, kStride);
  constexpr int kRows = ((kLines - 1) * kStride) + kTaps;
  const int64_t channels = window.channels;
  const int64_t width = window.x.input;
  const int64_t row_stride = width * channels;
  const int64_t line_stride = window.x.output * channels;
  const int64_t lines = window.last - line;
  const int64_t top = (line * kStride) - window.y.pad;
  const uint32_t inside = rows_inside(top, kRows, window.y.input);

  Vector sums[kOpen][kLines];
  across<kOpen, kLines>([&](int slot, int l) TRIVET_INLINED { sums[slot][l] = pixels.start(); });
  int64_t x = -window.x.pad;
  int64_t column = (top * row_stride) + (x * channels);
  const auto take_column = [&](int newest, int phase) TRIVET_INLINED {
    if (HWY_LIKELY(static_cast<uint64_t>(x) < static_cast<uint64_t>(width))) {
      int64_t offset = column;
      TRIVET_UNROLLED
      for (int row = 0; row < kRows; ++row, offset += row_stride) {
        asm("" : "+r"(offset));  // one running offset, or the compiler spills a table of them
        if (HWY_LIKELY((inside & (1U << row)) != 0)) {
          const Vector input = pixels.load(pixels.input() + offset);
          across<kOpen, kLines>([&](int age, int l) TRIVET_INLINED {
            const int down = row - (l * kStride);
            const int tap = (age * kStride) + phase;
            if (down >= 0 && down < kTaps && tap < kTaps) {
              Vector& sum = sums[(newest + kOpen - age) % kOpen][l];
              sum = hn::MulAdd(input, weights[down][tap], sum);
            }
          });
        }
      }
    }
    ++x;
    column += channels;
  };

  const int64_t first = line * line_stride;
  for (int64_t output = first - ((kOpen - 1) * channels);;) {
    TRIVET_UNROLLED
    for (int newest = 0; newest < kOpen; ++newest) {
      across<1, kStride>([&](int, int phase) TRIVET_INLINED { take_column(newest, phase); });
      Vector(&oldest)[kLines] = sums[(newest + 1) % kOpen];
      if (HWY_LIKELY(output >= first)) {
        pixels.store(oldest, output, line_stride, lines);
      }
      across<1, kLines>([&](int, int l) TRIVET_INLINED { oldest[l] = pixels.start(); });
      if (output += channels; output == first + line_stride) {
        return;
      }
    }
  }
}

// Takes kLines lines at a time from `first` on, while that many start before `last`.
template <int kTaps, int kStride, int kLines, template <class> class Pixels, class Job, class Lanes>
HWY_NOINLINE void slide_lines(const Job job, int64_t first, int64_t last, Lanes lanes) {  // NOLINT
  const SlidingWindow& window = job.window;
  for (int64_t line = first; line < last; line += kLines) {
    for (int64_t next = 0; next < window.channels; next += kLanes) {
      // The last vector moves back to overlap its neighbour.
      const int64_t channel = greater<int64_t>(lesser(next, window.channels - kLanes), 0);
      Vector weights[kTaps][kTaps];
      across<kTaps, kTaps>([&](int y, int x) TRIVET_INLINED {
        weights[y][x] =
            lanes.load(window.weights + (((y * kTaps) + x) * window.channels) + channel);
      });
      slide<kTaps, kStride, kLines>(window, line, Pixels<Lanes>(job, channel, lanes), weights);
    }
  }
}

template <int kTaps, int kStride, template <class> class Pixels, class Job>
void convolve_with(const Job& job) {
  const SlidingWindow& window = job.window;
  int64_t line = window.first;
  if constexpr (kLanes > 8) {
    if (window.channels < kLanes) {
      return slide_lines<kTaps, kStride, 2, Pixels>(job, line, window.last,
                                                    FirstLanes{window.channels});
    }
  }
  if constexpr (kTaps == 3 && HWY_TARGET != HWY_AVX2) {  // which has too few registers
    constexpr int64_t kLines = kernels::kSlidingLines;
    line += (window.last - line + 1) / kLines * kLines;
    slide_lines<kTaps, kStride, kLines, Pixels>(job, window.first, line, AllLanes{});
  }
  slide_lines<kTaps, kStride, 2, Pixels>(job, line, window.last, AllLanes{});
}

template <template <class> class Pixels, class Job>
void convolve(const Job& job) {
  const kernels::Axis& x = job.window.x;
  if (x.kernel == 3) {
    x.stride == 1 ? convolve_with<3, 1, Pixels>(job) : convolve_with<3, 2, Pixels>(job);
  } else {
    x.stride == 1 ? convolve_with<5, 1, Pixels>(job) : convolve_with<5, 2, Pixels>(job);
  }
}

}  // namespace

void add_sliding_depthwise(kernels::MicroKernels& table) {
  table.depthwise_lines = convolve<FloatPixels>;
  table.integer.depthwise_lines = convolve<BytePixels>;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
