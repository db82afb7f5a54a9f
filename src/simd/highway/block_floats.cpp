// The float side of BlockMicroKernels: widening weights, float16, and rotation.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/block_floats.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/blocks-inl.h"
#include "simd/highway/tiles-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::BlockPanel;

// The same depths of the strip come next, so they are fetched meanwhile.
template <class T>
void widen_floats(const uint8_t* strip, int64_t depth, Rows y) {
  constexpr int64_t kRowBytes = kStrip * sizeof(T);
  for (int64_t k = 0; k < depth; ++k, strip += kRowBytes) {
    __builtin_prefetch(strip + (depth * kRowBytes), 0, 2);
    TRIVET_UNROLLED
    for (int64_t column = 0; column < kStrip; column += kLanes) {
      AllLanes::store(load_widened<T>(strip + (column * sizeof(T))), y[k] + column);
    }
  }
}

// Kept out of line: it serves every kind of codes.
HWY_NOINLINE void widen_steps(const Ints* steps, int count, Vector scale, Vector offset,
                              int32_t middle, Rows y) {
  for (int step = 0; step < count; ++step) {
    for_each_constant<4>([&]<int kByte>() TRIVET_INLINED {
      const Ints codes = hn::ShiftRight<8 * kByte>(steps[step]) & hn::Set(kInts, 255);
      AllLanes::store((scale * hn::ConvertTo(kFloats, codes - hn::Set(kInts, middle))) + offset,
                      y[(4 * step) + kByte]);
    });
  }
}

template <Codes kCodes>
HWY_NOINLINE void widen_codes(const BlockPanel& panel, const uint8_t* strip, Rows y) {
  const int32_t middle = panel.format.middle();
  const auto widen = [&]<class Group>(const Group& group, int64_t number) TRIVET_INLINED {
    __builtin_prefetch(group.run + (panel.blocks * panel.format.block_bytes()), 0, 2);
#pragma GCC unroll 1
    for (int v = 0; v < kStripVectors; ++v) {
      Ints steps[Group::kSteps];
      for_each_constant<Group::kSteps>(
          [&]<int kStep>() TRIVET_INLINED { steps[kStep] = group.template codes<kStep>(v); });
      widen_steps(steps, Group::kSteps, group.scales[v], group.offsets[v], middle,
                  y.from((number * kRun) + (4 * Group::kFirstStep), v * kLanes));
    }
  };
  for_each_group<kCodes>(panel.format, strip, panel.blocks, widen);
}

// Calls `visit` with a value of the type that the floats have.
template <class Visit>
HWY_INLINE void with_float_type(Codes codes, const Visit& visit) {
  codes == Codes::f16    ? visit(hwy::float16_t())
  : codes == Codes::bf16 ? visit(hwy::bfloat16_t())
                         : visit(float());
}

void widen(const BlockPanel& panel, Rows y) {
  for (int64_t i = 0; i < panel.count; ++i) {
    const Rows own = y.from(0, i * kStrip);
    if (panel.format.holds_floats()) {
      with_float_type(panel.format.codes, [&]<class T>(T) TRIVET_INLINED {
        widen_floats<T>(panel.strips[i], panel.blocks, own);
      });
    } else {
      with_codes(panel.format.codes, [&]<Codes kCodes>() TRIVET_INLINED {
        widen_codes<kCodes>(panel, panel.strips[i], own);
      });
    }
  }
}

template <class T>
HWY_INLINE void add_pass(const uint8_t* weights, const float* x, int64_t depth, float* sums) {
  Vector parts[kStripVectors];
  across<1, kStripVectors>([&](int, int v) TRIVET_INLINED { parts[v] = splat(0); });
  for (int64_t k = 0; k < depth; ++k, weights += kStrip * sizeof(T)) {
    fetch_ahead(weights);
    across<1, kStripVectors>([&](int, int v) TRIVET_INLINED {
      parts[v] =
          hn::MulAdd(splat(x[k]), load_widened<T>(weights + (v * kLanes * sizeof(T))), parts[v]);
    });
  }
  across<1, kStripVectors>([&](int, int v) TRIVET_INLINED {
    AllLanes::store(parts[v] + AllLanes::load(sums + (v * kLanes)), sums + (v * kLanes));
  });
}

void multiply_floats(const BlockPanel& panel, const float* x, int64_t pass, float* sums) {
  with_float_type(panel.format.codes, [&]<class T>(T) TRIVET_INLINED {
    for (int64_t i = 0; i < panel.count; ++i) {
      for (int64_t k = 0; k < panel.blocks; k += pass) {
        add_pass<T>(panel.strips[i] + (k * kStrip * sizeof(T)), x + k,
                    lesser(pass, panel.blocks - k), sums + (i * kStrip));
      }
    }
  });
}

constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kFloat16s;

void from_halves(RowsOf<const uint16_t> x, Rows y, Extent extent, const uint16_t* next) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for_each_vector(extent.columns, [&](int64_t i, auto lanes) TRIVET_INLINED {
      __builtin_prefetch(next + (row * x.stride) + i, 0, 2);
      const Halves halves = lanes.load(kHalves, x[row] + i);
      lanes.store(hn::PromoteTo(kFloats, hn::BitCast(kFloat16s, halves)), y[row] + i);
    });
  }
}

void to_halves(const float* x, uint16_t* y, int64_t count) {
  for_each_vector(count, [&](int64_t i, auto lanes) TRIVET_INLINED {
    lanes.store(hn::BitCast(kHalves, hn::DemoteTo(kFloat16s, lanes.load(x + i))), kHalves, y + i);
  });
}

// Each angle is spread over its pair's two lanes, with the sine negated in the first.
void rotate_neighbours(const kernels::Rotation& job) {
  HWY_ALIGN float cosines[2 * kLanes];
  HWY_ALIGN float sines[2 * kLanes];
  for (int64_t first = 0; first < job.pairs; first += kLanes) {
    const int64_t count = lesser(kLanes, job.pairs - first);
    const Vector cosine = load_up_to(kFloats, job.cosines + first, count);
    const Vector sine = load_up_to(kFloats, job.sines + first, count);
    hn::StoreInterleaved2(cosine, cosine, kFloats, cosines);
    hn::StoreInterleaved2(hn::Neg(sine), sine, kFloats, sines);
    for (int64_t row = 0; row < job.rows; ++row) {
      for_each_vector(2 * count, [&](int64_t i, auto lanes) TRIVET_INLINED {
        const Vector x = lanes.load(job.x[row] + (2 * first) + i);
        const Vector turned = (x * hn::Load(kFloats, cosines + i)) +
                              (hn::Reverse2(kFloats, x) * hn::Load(kFloats, sines + i));
        lanes.store(turned, job.y[row] + (2 * first) + i);
      });
    }
  }
}

void rotate(const kernels::Rotation& rotation) {
  const kernels::Rotation job = rotation;  // a copy has no aliases
  if (job.neighbours) {
    return rotate_neighbours(job);
  }
  for_each_vector(job.pairs, [&](int64_t i, auto lanes) TRIVET_INLINED {
    const Vector cosines = lanes.load(job.cosines + i);
    const Vector sines = lanes.load(job.sines + i);
    for (int64_t row = 0; row < job.rows; ++row) {
      const Vector first = lanes.load(job.x[row] + i);
      const Vector second = lanes.load(job.x[row] + job.pairs + i);
      lanes.store((first * cosines) - (second * sines), job.y[row] + i);
      lanes.store((first * sines) + (second * cosines), job.y[row] + job.pairs + i);
    }
  });
}

}  // namespace

void add_block_floats(kernels::BlockMicroKernels& table) {
  table.widen = widen;
  table.multiply_floats = multiply_floats;
  table.from_halves = from_halves;
  table.to_halves = to_halves;
  table.rotate = rotate;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
