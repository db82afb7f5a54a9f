// The micro-kernels that reduce or normalise along rows, and across pixels.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/reductions.cpp"
#include <hwy/foreach_target.h>

#include <bit>

#include "simd/highway/math-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::PixelReduction;

// A long sum is made of about as many partial sums as each has terms, which keeps its rounding
// error small.
HWY_INLINE int64_t partial_terms(int64_t count) {
  return greater<int64_t>(256, int64_t{2} << (std::bit_width(static_cast<uint64_t>(count)) / 2));
}

template <Reduction kReduction>
HWY_INLINE Vector combine(Vector a, Vector b) {
  switch (kReduction) {
    case Reduction::product:
      return a * b;
    case Reduction::minimum:
      return minimum(a, b);
    case Reduction::maximum:
      return maximum(a, b);
    default:
      return a + b;
  }
}

template <class Visit>
HWY_INLINE void with_reduction(Reduction reduction, const Visit& visit) {
  switch (reduction) {
    case Reduction::product:
      return visit(std::integral_constant<Reduction, Reduction::product>());
    case Reduction::minimum:
      return visit(std::integral_constant<Reduction, Reduction::minimum>());
    case Reduction::maximum:
      return visit(std::integral_constant<Reduction, Reduction::maximum>());
    default:
      return visit(std::integral_constant<Reduction, Reduction::sum>());
  }
}

// The reduction of `term(i)` for i below `count`, lane by lane, in four chains that overlap.
template <Reduction kReduction, class Term>
HWY_INLINE Vector reduce_terms(int64_t count, const Term& term) {
  const Vector identity = splat(kernels::identity_of(kReduction));
  Vector total = identity;
  int64_t i = 0;
  while (i + 4 <= count) {
    Vector chains[4] = {identity, identity, identity, identity};
    for (const int64_t last = lesser(i + partial_terms(count), count); i + 4 <= last; i += 4) {
      TRIVET_UNROLLED
      for (int chain = 0; chain < 4; ++chain) {
        chains[chain] = combine<kReduction>(chains[chain], term(i + chain));
      }
    }
    total =
        combine<kReduction>(total, combine<kReduction>(combine<kReduction>(chains[0], chains[1]),
                                                       combine<kReduction>(chains[2], chains[3])));
  }
  for (; i < count; ++i) {
    total = combine<kReduction>(total, term(i));
  }
  return total;
}

template <Reduction kReduction>
HWY_INLINE float reduce_lanes(Vector v) {
  if constexpr (kReduction == Reduction::sum) {
    return hn::GetLane(hn::SumOfLanes(kFloats, v));
  } else if constexpr (kReduction == Reduction::product) {
    HWY_ALIGN float lanes[kLanes];
    hn::Store(v, kFloats, lanes);
    float product = 1;
    for (const float lane : lanes) {
      product *= lane;
    }
    return product;
  } else {
    if (!hn::AllFalse(kFloats, hn::IsNaN(v))) {
      return std::numeric_limits<float>::quiet_NaN();
    }
    return hn::GetLane(kReduction == Reduction::maximum ? hn::MaxOfLanes(kFloats, v)
                                                        : hn::MinOfLanes(kFloats, v));
  }
}

// The reduction of `term(offset, lanes)` over a row of `count` floats.
template <Reduction kReduction, class Term>
HWY_INLINE float reduce_row(int64_t count, const Term& term) {
  Vector total = reduce_terms<kReduction>(
      count / kLanes, [&](int64_t i) TRIVET_INLINED { return term(i * kLanes, AllLanes{}); });
  if (const FirstLanes rest{count % kLanes}; rest.count > 0) {
    total = rest.choose(combine<kReduction>(total, term(count - rest.count, rest)), total);
  }
  return reduce_lanes<kReduction>(total);
}

template <Reduction kReduction>
HWY_INLINE float reduce_floats(const float* x, int64_t count) {
  return reduce_row<kReduction>(
      count, [&](int64_t offset, auto lanes) TRIVET_INLINED { return lanes.load(x + offset); });
}

void reduce_rows(Reduction reduction, ConstRows x, float scale, float* y, Extent extent) {
  with_reduction(reduction, [&](auto kind) TRIVET_INLINED {
    for (int64_t row = 0; row < extent.rows; ++row) {
      y[row] = scale * reduce_floats<kind()>(x[row], extent.columns);
    }
  });
}

template <Reduction kReduction, class Lanes>
HWY_INLINE Vector reduce_window(const PixelReduction& pixels, ConstRows input, Lanes lanes) {
  constexpr int64_t kFewestForChains = 8;
  Vector total = splat(kernels::identity_of(kReduction));
  for (int64_t y = 0; y < pixels.grid.rows; ++y) {
    const ConstRows row{input[y], pixels.pixel_stride};
    const auto pixel = [&](int64_t x) TRIVET_INLINED { return lanes.load(row[x]); };
    if (pixels.grid.columns >= kFewestForChains) {
      total = combine<kReduction>(total, reduce_terms<kReduction>(pixels.grid.columns, pixel));
    } else if (pixels.grid.columns > 0) {
      Vector line = pixel(0);
      for (int64_t x = 1; x < pixels.grid.columns; ++x) {
        line = combine<kReduction>(line, pixel(x));
      }
      total = combine<kReduction>(total, line);
    }
  }
  return total;
}

template <Reduction kReduction>
HWY_NOINLINE void reduce_grid(const PixelReduction pixels) {  // NOLINT: a copy cannot be aliased
  for (int64_t window = 0; window < pixels.windows.count; ++window) {
    for_each_vector(pixels.channels, [&](int64_t channel, auto lanes) TRIVET_INLINED {
      const ConstRows input{pixels.input.data + (window * pixels.windows.step) + channel,
                            pixels.input.stride};
      lanes.store(reduce_window<kReduction>(pixels, input, lanes) * splat(pixels.scale),
                  pixels.output + (window * pixels.channels) + channel);
    });
  }
}

void reduce_pixels(const PixelReduction& pixels) {
  with_reduction(pixels.reduction, [&](auto kind) TRIVET_INLINED { reduce_grid<kind()>(pixels); });
}

void column_deviations(ConstRows x, const float* mean, float* y, Extent extent) {
  for_each_vector(extent.columns, [&](int64_t column, auto lanes) TRIVET_INLINED {
    const Vector centre = lanes.load(mean + column);
    const auto square = [&](int64_t row) TRIVET_INLINED {
      const Vector deviation = lanes.load(x[row] + column) - centre;
      return deviation * deviation;
    };
    lanes.store(reduce_terms<Reduction::sum>(extent.rows, square), y + column);
  });
}

// The logarithm of `sum`, which is that of the exponentials of scores whose largest is 0. Where
// that one dominates, its 1 has rounded the others away, so they are summed again without it.
HWY_INLINE Vector log_of_sum(float sum, const float* scores, int64_t count) {
  if (!(sum < 1.01F)) {
    return log(splat(sum));
  }
  return log1p(splat(reduce_row<Reduction::sum>(count, [&](int64_t at, auto lanes) TRIVET_INLINED {
    const Vector score = lanes.load(scores + at);
    return hn::IfThenElseZero(score < splat(0), bounded_exp(score));
  })));
}

template <bool kLogarithm>
HWY_INLINE void softmax_row(const float* x, float* y, int64_t count, bool zero_if_masked) {
  const float largest = reduce_floats<Reduction::maximum>(x, count);
  const bool masked = zero_if_masked && largest == -kernels::kInfinity;
  const Vector peak = splat(masked ? 0 : largest);
  const float sum = reduce_row<Reduction::sum>(count, [&](int64_t at, auto lanes) TRIVET_INLINED {
    const Vector shifted = lanes.load(x + at) - peak;
    const Vector weight = bounded_exp(shifted);
    lanes.store(kLogarithm ? shifted : weight, y + at);
    return weight;
  });
  const Vector correction = kLogarithm ? log_of_sum(sum, y, count) : splat(masked ? 0 : 1 / sum);
  for_each_vector(count, [&](int64_t at, auto lanes) TRIVET_INLINED {
    const Vector v = lanes.load(y + at);
    lanes.store(kLogarithm ? v - correction : v * correction, y + at);
  });
}

void softmax(kernels::SoftmaxOptions options, ConstRows x, Rows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    if (options.logarithm) {
      softmax_row<true>(x[row], y[row], extent.columns, false);
    } else {
      softmax_row<false>(x[row], y[row], extent.columns, options.zero_masked_rows);
    }
  }
}

// A NaN may be missed, but its own exponential then spoils the total.
HWY_INLINE float highest(const float* x, int64_t count, float so_far) {
  Vector chains[2] = {splat(so_far), splat(so_far)};
  for_each_vector(count, [&](int64_t at, auto lanes) TRIVET_INLINED {
    const Vector newest = lanes.choose(hn::Max(lanes.load(x + at), chains[0]), chains[0]);
    chains[0] = chains[1];
    chains[1] = newest;
  });
  return hn::GetLane(hn::MaxOfLanes(kFloats, hn::Max(chains[0], chains[1])));
}

// Gives the sum. Several vectors go side by side, or the processor would mostly wait.
HWY_INLINE float exponentiate(float* x, int64_t count, Vector peak) {
  constexpr int kVectors = 4;
  Vector total = splat(0);
  for (; count >= kVectors * kLanes; count -= kVectors * kLanes, x += kVectors * kLanes) {
    Vector weights[kVectors];
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      weights[v] = bounded_exp(AllLanes::load(x + (v * kLanes)) - peak);
    }
    TRIVET_UNROLLED
    for (int v = 0; v < kVectors; ++v) {
      AllLanes::store(weights[v], x + (v * kLanes));
    }
    total += (weights[0] + weights[1]) + (weights[2] + weights[3]);
  }
  for_each_vector(count, [&](int64_t at, auto lanes) TRIVET_INLINED {
    const Vector weight = bounded_exp(lanes.load(x + at) - peak);
    lanes.store(weight, x + at);
    total = lanes.choose(total + weight, total);
  });
  return reduce_lanes<Reduction::sum>(total);
}

// Each stage goes through all the rows, so that they overlap where one alone would wait.
void continue_softmax(const kernels::RunningSoftmax& softmax) {
  const kernels::RunningSoftmax job = softmax;  // a copy has no aliases
  const auto [rows, columns] = job.extent;
  const auto finite = [](Vector peaks) TRIVET_INLINED {
    return hn::IfThenZeroElse(peaks == splat(-kernels::kInfinity), peaks);
  };
  for (int64_t row = 0; row < rows; ++row) {
    job.factors[row] = job.peaks[row];
    job.peaks[row] = highest(job.scores[row], columns, job.peaks[row]);
  }
  for_each_vector(rows, [&](int64_t row, auto lanes) TRIVET_INLINED {
    lanes.store(bounded_exp(lanes.load(job.factors + row) - finite(lanes.load(job.peaks + row))),
                job.factors + row);
  });
  for (int64_t row = 0; row < rows; ++row) {
    const float sum = exponentiate(job.scores[row], columns, finite(splat(job.peaks[row])));
    job.totals[row] = (job.totals[row] * job.factors[row]) + sum;
  }
}

void normalize(const kernels::NormOptions& options, ConstRows x, Rows y, Extent extent) {
  const float* scale = options.scale;
  const float* bias = options.bias;
  const auto count = static_cast<float>(extent.columns);
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float* in = x[row];
    const Vector mean =
        splat(options.centred ? reduce_floats<Reduction::sum>(in, extent.columns) / count : 0);
    const auto square = [&](int64_t at, auto lanes) TRIVET_INLINED {
      const Vector deviation = lanes.load(in + at) - mean;
      return deviation * deviation;
    };
    const float variance = reduce_row<Reduction::sum>(extent.columns, square) / count;
    const Vector factor = splat(1 / __builtin_sqrtf(variance + options.epsilon));
    for_each_vector(extent.columns, [&](int64_t at, auto lanes) TRIVET_INLINED {
      const Vector normal = (lanes.load(in + at) - mean) * factor;
      lanes.store(hn::MulAdd(normal, scale != nullptr ? lanes.load(scale + at) : splat(1),
                             bias != nullptr ? lanes.load(bias + at) : splat(0)),
                  y[row] + at);
    });
  }
}

}  // namespace

void add_reductions(kernels::MicroKernels& table) {
  table.reduce_pixels = reduce_pixels;
  table.reduce_rows = reduce_rows;
  table.column_deviations = column_deviations;
  table.softmax = softmax;
  table.continue_softmax = continue_softmax;
  table.normalize = normalize;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
