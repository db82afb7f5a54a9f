// The integer depthwise micro-kernels. A lane holds one channel of a column of the input, so that
// one instruction takes three or four taps, where lanes of one element each would take one.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/integer_depthwise.cpp"
#include <hwy/foreach_target.h>

#include <bit>

#include "simd/highway/integers-inl.h"
#include "simd/highway/tiles-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::IntegerDepthwiseRow;

HWY_INLINE void store_lanes(Ints vector, uint32_t* to) {
  hn::StoreU(vector, kInts, reinterpret_cast<int32_t*>(to));
}

// Each part may write past its end, into the next or the padding.
void interleave(const kernels::Interleaving& interleaving) {
  const kernels::Interleaving job = interleaving;  // a copy has no aliases
  const auto fill = [&](uint32_t* lanes, int64_t count) TRIVET_INLINED {
    for (int64_t i = 0; i < count; i += kLanes) {
      store_lanes(hn::Set(kInts, std::bit_cast<int32_t>(job.fill)), lanes + i);
    }
  };
  uint32_t* lanes = job.lanes;
  for (int64_t line = 0; line < job.lines.count; ++line) {
    fill(lanes, job.before);
    lanes += job.before;
    const int64_t start = line * job.lines.step;
    const auto interleave_at = [&](int64_t c, int64_t count) TRIVET_INLINED {
      const auto row = [&](size_t k) TRIVET_INLINED {
        return job.rows[k] == nullptr
                   ? hn::Set(kBytes, job.fill[k])
                   : load_up_to(kBytes, job.rows[k] + start + c, count) ^ hn::Set(kBytes, job.flip);
      };
      store_interleaved({row(0), row(1), row(2), row(3)}, lanes + c);
    };
    int64_t c = 0;
    for (; c + kByteLanes <= job.columns; c += kByteLanes) {
      interleave_at(c, kByteLanes);
    }
    if (c < job.columns) {
      interleave_at(c, job.columns - c);
    }
    fill(lanes + job.columns, job.after);
    lanes += job.columns + job.after;
  }
}

// The input of one pixel after another, from line to line.
class Cursor {
 public:
  HWY_INLINE Cursor(const IntegerDepthwiseRow& row, int64_t channel)
      : at_(row.input.data + channel),
        stride_(row.input.stride),
        width_(row.extent.rows),
        left_(width_),
        gap_(row.lines.step - (width_ * stride_)) {}

  HWY_INLINE const uint32_t* next() {
    const uint32_t* pixel = step(at_, stride_);
    if (--left_ == 0) {
      left_ = width_;
      at_ += gap_;
    }
    return pixel;
  }

 private:
  const uint32_t* at_;
  int64_t stride_;
  int64_t width_;
  int64_t left_;
  int64_t gap_;
};

// Some neighbouring channels, along the row. With kTaps known, their weights stay in registers.
template <class Dot, int kTaps, int kVectors>
class Channels {
 public:
  HWY_INLINE Channels(const IntegerDepthwiseRow& row, int64_t first)
      : row_(row), first_(first), count_(row.extent.columns - first) {
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      const int64_t c = first + (v * kLanes);
      offsets_[v] = load_lanes(row.offsets + c);
      multipliers_[v] = row.output.multipliers != nullptr
                            ? load_up_to(kFloats, row.output.multipliers + c, count_ - (v * kLanes))
                            : splat(0);
    }
    across<kTaps, kVectors>([&](int tap, int v) TRIVET_INLINED {
      taps_[tap] = row.taps[tap];
      weights_[tap][v] = load_lanes(row.weights[tap] + first + (v * kLanes));
    });
  }

  HWY_INLINE void convolve() const {
    const Requantizer requantizer(row_.output.levels);
    const int64_t pixels = row_.lines.count * row_.extent.rows;
    Cursor cursor(row_, first_);
    int64_t pixel = 0;
    // Where pixels are narrow, several are packed and stored together.
    if constexpr (kVectors <= 2) {
      constexpr int kPixels = 4 / kVectors;
      const bool adjoin = row_.output.multipliers && row_.output.stride == kVectors * kLanes &&
                          count_ == kVectors * kLanes;
      for (; adjoin && pixel + kPixels <= pixels; pixel += kPixels) {
        Ints sums[kPixels][kVectors];
        add_up(cursor, sums);
        Ints steps[4];
        across<kPixels, kVectors>([&](int p, int v) TRIVET_INLINED {
          steps[(p * kVectors) + v] = requantizer(sums[p][v], multipliers_[v]);
        });
        requantizer.store(steps, reinterpret_cast<uint8_t*>(row_.output.at(pixel, 0)), kByteLanes);
      }
    }
    const auto rest = [&](const Vector* multipliers) TRIVET_INLINED {
      for (; pixel < pixels; ++pixel) {
        Ints sums[1][kVectors];
        add_up(cursor, sums);
        requantizer.deliver(sums[0], multipliers, row_.output.at(pixel, first_), count_);
      }
    };
    row_.output.multipliers != nullptr ? rest(multipliers_) : rest(nullptr);
  }

 private:
  template <int kPixels>
  HWY_INLINE void add_up(Cursor& cursor, Ints (&sums)[kPixels][kVectors]) const {
    const uint32_t* inputs[kPixels];
    across<kPixels, 1>([&](int p, int) TRIVET_INLINED { inputs[p] = cursor.next(); });
    across<kPixels, kVectors>([&](int p, int v) TRIVET_INLINED { sums[p][v] = offsets_[v]; });
    const auto add_tap = [&](int64_t offset, const auto& weights_of) TRIVET_INLINED {
      across<kPixels, kVectors>([&](int p, int v) TRIVET_INLINED {
        const Ints data = load_lanes(inputs[p] + offset + (v * kLanes));
        sums[p][v] = Dot::add(sums[p][v], Dot::prepare(data), Dot::prepare(weights_of(v)));
      });
    };
    TRIVET_UNROLLED
    for (int tap = 0; tap < kTaps; ++tap) {
      add_tap(taps_[tap], [&](int v) TRIVET_INLINED { return weights_[tap][v]; });
    }
    for (int64_t tap = 0; kTaps == 0 && tap < row_.tap_count; ++tap) {
      add_tap(row_.taps[tap], [&](int v) TRIVET_INLINED {
        return load_lanes(row_.weights[tap] + first_ + (v * kLanes));
      });
    }
  }

  const IntegerDepthwiseRow& row_;
  int64_t first_;
  int64_t count_;
  Ints offsets_[kVectors];
  Vector multipliers_[kVectors];
  int64_t taps_[greater(kTaps, 1)];
  Ints weights_[greater(kTaps, 1)][kVectors];
};

template <class Dot, int kTaps>
HWY_NOINLINE void convolve_row(const IntegerDepthwiseRow row) {  // NOLINT: a copy has no aliases
  int64_t c = 0;
  for (; row.extent.columns - c > 3 * kLanes; c += kByteLanes) {
    Channels<Dot, kTaps, 4>(row, c).convolve();
  }
  if (row.extent.columns - c > 2 * kLanes) {
    Channels<Dot, kTaps, 3>(row, c).convolve();
  } else if (row.extent.columns - c > kLanes) {
    Channels<Dot, kTaps, 2>(row, c).convolve();
  } else if (row.extent.columns > c) {
    Channels<Dot, kTaps, 1>(row, c).convolve();
  }
}

// For words, and for what Target::lane_factors gives. No other form is ever packed.
template <bool kVnni>
void depthwise_row(const IntegerDepthwiseRow& row) {
  with_dot<kVnni>(row.factors, [&]<class Dot>(Dot) TRIVET_INLINED {
    if constexpr (Dot::kFactors == Factors::words) {
      convolve_row<Dot, 0>(row);
    } else if constexpr (count_of(Dot::kFactors) == 4 && (kVnni || !HWY_ARCH_X86)) {
      row.tap_count == 3 ? convolve_row<Dot, 3>(row) : convolve_row<Dot, 0>(row);
    }
  });
}

}  // namespace

void add_integer_depthwise(kernels::IntegerMicroKernels& table, InstructionSet set) {
  table.interleave = interleave;
  table.depthwise_row = has_vnni(set) ? depthwise_row<HWY_ARCH_X86> : depthwise_row<false>;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
