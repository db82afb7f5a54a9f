// The integer micro-kernels that take elements one by one, or a pixel's channels.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/integer_elementwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/integers-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::ByteTerm;
using kernels::Weighted;

void blend(Weighted a, Weighted b, int32_t* y, int64_t count) {
  for_each_vector(count, [&](int64_t i, auto lanes) TRIVET_INLINED {
    const auto term = [&](Weighted x) TRIVET_INLINED {
      return x.values != nullptr ? lanes.load(kInts, x.values + i) * hn::Set(kInts, x.weight)
                                 : hn::Zero(kInts);
    };
    lanes.store(term(a) + term(b), kInts, y + i);
  });
}

void requantize_sums(const int32_t* sums, int32_t offset, float multiplier, Levels levels,
                     uint8_t* y, int64_t count) {
  const Requantizer requantizer(levels);
  requantizer.store_each(y, count, [&](int64_t i, int64_t left) TRIVET_INLINED {
    return requantizer(load_up_to(kInts, sums + i, left) + hn::Set(kInts, offset),
                       splat(multiplier));
  });
}

void scale_sums(const int32_t* sums, float scale, const float* scales, const float* bias, float* y,
                int64_t count) {
  for_each_vector(count, [&](int64_t i, auto lanes) TRIVET_INLINED {
    const Vector scaled =
        to_floats(lanes.load(kInts, sums + i)) * (splat(scale) * lanes.load(scales + i));
    lanes.store(bias != nullptr ? scaled + lanes.load(bias + i) : scaled, y + i);
  });
}

// Highway's minimum and maximum give their second operand if the first is NaN.
kernels::Extremes extremes(const float* x, int64_t count) {
  constexpr int kChains = 4;
  Vector low = splat(0);
  Vector high = splat(0);
  int64_t i = 0;
  for (; i + (kChains * kLanes) <= count; i += kChains * kLanes) {
    Vector least = splat(0);
    Vector most = splat(0);
    TRIVET_UNROLLED
    for (int v = 0; v < kChains; ++v) {
      least = hn::Min(AllLanes::load(x + i + (v * kLanes)), least);
      most = hn::Max(AllLanes::load(x + i + (v * kLanes)), most);
    }
    low = hn::Min(least, low);
    high = hn::Max(most, high);
  }
  for (; i < count; i += kLanes) {
    low = hn::Min(load_up_to(kFloats, x + i, count - i), low);
    high = hn::Max(load_up_to(kFloats, x + i, count - i), high);
  }
  return {hn::GetLane(hn::MinOfLanes(kFloats, low)), hn::GetLane(hn::MaxOfLanes(kFloats, high))};
}

void quantize(const float* x, float scale, Levels levels, uint8_t* y, int64_t count) {
  const Requantizer requantizer(levels);
  requantizer.store_each(y, count, [&](int64_t i, int64_t left) TRIVET_INLINED {
    const Vector steps = load_up_to(kFloats, x + i, left) / splat(scale);
    return requantizer(hn::IfThenZeroElse(hn::IsNaN(steps), steps));
  });
}

void dequantize(const uint8_t* x, uint8_t flip, int32_t zero_point, float scale, float* y,
                int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Ints steps = widen_up_to(x + i, flip, count - i) - hn::Set(kInts, zero_point);
    store_up_to(to_floats(steps) * splat(scale), kFloats, y + i, count - i);
  }
}

// The terms are whole numbers below 2^22, so nothing here is rounded before the rule is applied.
template <bool kProduct>
void combine_terms(const kernels::ByteCombination job, ByteRows y, Extent extent) {  // NOLINT
  const Requantizer requantizer(job.levels);
  const auto offset_of = [](const ByteTerm& x) TRIVET_INLINED {
    return splat(static_cast<float>(-x.weight * x.zero_point));
  };
  for (int64_t row = 0; row < extent.rows; ++row) {
    requantizer.store_each(y[row], extent.columns, [&](int64_t i, int64_t left) TRIVET_INLINED {
      const auto term = [&](const ByteTerm& x, Vector addend) TRIVET_INLINED {
        const uint8_t* bytes = x.bytes.rows[row];
        const Ints ints = x.bytes.repeated ? hn::Set(kInts, *bytes ^ x.flip)
                                           : widen_up_to(bytes + i, x.flip, left);
        return hn::MulAdd(to_floats(ints), splat(static_cast<float>(x.weight)), addend);
      };
      const Vector sum = kProduct ? term(job.a, offset_of(job.a)) * term(job.b, offset_of(job.b))
                                  : term(job.a, term(job.b, offset_of(job.a) + offset_of(job.b)));
      return requantizer(sum * splat(job.multiplier));
    });
  }
}

void combine(const kernels::ByteCombination& job, ByteRows y, Extent extent) {
  (job.product ? combine_terms<true> : combine_terms<false>)(job, y, extent);
}

void look_up(const uint8_t* x, uint8_t flip, const uint8_t* table, uint8_t* y, int64_t count) {
  HWY_ALIGN uint8_t entries[256];  // aligned, and out of y's reach
  std::memcpy(entries, table, sizeof(entries));
  for (int64_t i = 0; i < count; i += kByteLanes) {
    const Bytes indices = load_up_to(kBytes, x + i, count - i) ^ hn::Set(kBytes, flip);
    store_up_to(entries_at(indices, entries), kBytes, y + i, count - i);
  }
}

// Folds `add(total, address)` over the grid, from one channel on.
template <class Total, class Add>
HWY_INLINE Total over_grid(const kernels::BytePooling& job, int64_t channel, Total total,
                           const Add& add) {
  for (int64_t row = 0; row < job.grid.rows; ++row) {
    for (int64_t column = 0; column < job.grid.columns; ++column) {
      total = add(total, job.input[row] + (column * job.pixel_stride) + channel);
    }
  }
  return total;
}

HWY_INLINE void pool_window(const kernels::BytePooling& job) {
  if (job.maximum) {
    const Bytes flip = hn::Set(kBytes, job.flip);
    for (int64_t c = 0; c < job.channels; c += kByteLanes) {
      const auto add = [&](Bytes total, const uint8_t* x) TRIVET_INLINED {
        return hn::Max(total, load_up_to(kBytes, x, job.channels - c) ^ flip);
      };
      store_up_to(over_grid(job, c, hn::Zero(kBytes), add) ^ flip, kBytes, job.output + c,
                  job.channels - c);
    }
    return;
  }
  const Requantizer requantizer(job.levels);
  requantizer.store_each(job.output, job.channels, [&](int64_t c, int64_t left) TRIVET_INLINED {
    const auto add = [&](Ints total, const uint8_t* x)
                         TRIVET_INLINED { return total + widen_up_to(x, job.flip, left); };
    return requantizer(over_grid(job, c, hn::Set(kInts, job.offset), add), splat(job.multiplier));
  });
}

void pool(const kernels::BytePooling& pooling) {
  kernels::BytePooling job = pooling;
  for (int64_t window = 0; window < job.windows.count; ++window) {
    pool_window(job);
    job.input.data += job.windows.step;
    job.output += job.channels;
  }
}

}  // namespace

void add_integer_elementwise(kernels::IntegerMicroKernels& table) {
  table.blend = blend;
  table.requantize = requantize_sums;
  table.scale_sums = scale_sums;
  table.extremes = extremes;
  table.quantize = quantize;
  table.dequantize = dequantize;
  table.combine = combine;
  table.look_up = look_up;
  table.pool = pool;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
