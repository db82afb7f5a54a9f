// The rule of base/requantize.h in integer vectors. It follows each float32 rounding exactly and
// never branches, since ties are common and asking a vector about its lanes stalls the thread.
#pragma once

#include <bit>

#include "kernels/integer/micro_kernels.h"
#include "simd/hexagon/vectors.h"

namespace trivet::hvx {

// A float32 in each lane, taken apart.
class Multipliers {
 public:
  Multipliers() = default;
  explicit Multipliers(float multiplier)
      : Multipliers(splat(std::bit_cast<uint32_t>(multiplier))) {}

  // Zeros and subnormals get a leading one like the rest, and are still too small to make a step.
  // Infinity is merely large, and NaN becomes 0.
  explicit Multipliers(Vector bits) : bits_(bits) {
    const Vector size = bits & 0x7fffffff;
    const Vector is_nan = (0x7f800000 - size) >> 31;
    mantissas_ = (((size & 0x7fffff) | 0x800000) << 7) & ~is_nan;
    half_step_bits_ = kHalfStepBit - (size >> 23);
  }

  // The nearest whole numbers of steps. Those beyond 2^15 either way stay beyond it.
  [[gnu::always_inline]] Vector steps(Vector sums) const {
    const Vector sizes = Q6_Vw_vabs_Vw(sums);
    const Vector zeros = Q6_Vuw_vcl0_Vuw(sizes);
    const Vector products = times_mantissas(in_24_bits(Q6_Vw_vasl_VwVw(sizes, zeros)));
    const Vector half_step_bits =
        Q6_Vw_vmin_VwVw(Q6_Vw_vmax_VwVw(half_step_bits_ + zeros, splat(11)), splat(30));
    const Vector signs = (sums ^ bits_) >> 31;
    return (nearest(products, half_step_bits) ^ signs) - signs;
  }

 private:
  // The bit of a product that stands for half a step, for a sum with no leading zeros and a biased
  // exponent of 0. The sum is shifted down by 2, the multiplier is its mantissa over 2^(127 + 30),
  // and the product loses 32 bits.
  static constexpr int32_t kHalfStepBit = -2 + (127 + 30) - 32 - 1;

  // Rounds 32 bits to their first 24, and divides by 4, which leaves room for a carry and a sign.
  static Vector in_24_bits(Vector normalised) {
    const Vector is_odd = (normalised >> 8) & 1;
    const Vector halved = Q6_Vuw_vavg_VuwVuw(normalised, is_odd + 0x7f);
    return Q6_Vuw_vlsr_VuwR(halved, 1) & ~0x3f;
  }

  // The upper halves of 64-bit products, which have 28 or 29 bits. The last is set if any below is.
  Vector times_mantissas(Vector rounded) const {
    const VectorPair whole =
        Q6_W_vmpyoacc_WVwVh(Q6_W_vmpye_VwVuh(rounded, mantissas_), rounded, mantissas_);
    const Vector rest = Q6_Vuw_vlsr_VuwR(Q6_V_lo_W(whole), 1);  // its last bit is always 0
    return Q6_V_hi_W(whole) | Q6_Vw_vmin_VwVw(rest, splat(1));
  }

  // Rounding to float32 first matters only where it makes a tie, which it does from up to half of
  // its last place away. So a push of that much towards the even step does for both roundings.
  static Vector nearest(Vector products, Vector half_step_bits) {
    const Vector reach = Q6_Vw_vmax_VwVw((products >> 24) & 16, splat(8));
    const Vector is_odd = (Q6_Vw_vasr_VwVw(products, half_step_bits) << 30) >> 31;
    const Vector pushed = products + (~reach ^ is_odd);  // by reach, or by -reach - 1
    return Q6_Vw_vavg_VwVw_rnd(Q6_Vw_vasr_VwVw(pushed, half_step_bits), Vector{});
  }

  Vector bits_;
  Vector mantissas_;  // from 2^30 on
  Vector half_step_bits_;
};

// Whether they are those of int8 or uint8, or some of them. Any others take the scalar loops.
constexpr bool are_bytes(Levels levels) {
  const auto fits = [](int32_t level) { return level >= -128 && level <= 255; };
  return !levels.wide && fits(levels.zero_point) && fits(levels.low) && fits(levels.high);
}

constexpr bool has_vector_form(const kernels::Destination& destination) {
  return destination.multipliers == nullptr || are_bytes(destination.levels);
}

// Turns steps into bytes.
class ByteLevels {
 public:
  explicit ByteLevels(Levels levels)
      : zero_point_(Q6_Vh_vsplat_R(levels.zero_point)),
        low_(Q6_Vh_vsplat_R(levels.low)),
        high_(Q6_Vh_vsplat_R(levels.high)) {}

  template <int kVectors>
  Vector bytes(const Lanes<kVectors>& steps) const {
    const auto at = [&](int i) { return steps[lesser(i, kVectors - 1)]; };
    const Vector first = halves(at(0), at(1));
    return Q6_Vb_vpacke_VhVh(kVectors > 2 ? halves(at(2), at(3)) : first, first);
  }

 private:
  Vector halves(Vector first, Vector second) const {
    const Vector levels = Q6_Vh_vadd_VhVh_sat(Q6_Vh_vpack_VwVw_sat(second, first), zero_point_);
    return Q6_Vh_vmin_VhVh(Q6_Vh_vmax_VhVh(levels, low_), high_);
  }

  Vector zero_point_;
  Vector low_;
  Vector high_;
};

// Requantises with one multiplier for all.
class Requantizer {
 public:
  Requantizer(float multiplier, Levels levels) : multipliers_(multiplier), levels_(levels) {}

  // `sums(i)` gives each vector.
  template <int kVectors, class Sums>
  [[gnu::always_inline]] Vector bytes(const Sums& sums) const {
    Lanes<kVectors> steps;
    unrolled<kVectors>([&](int i) { steps[i] = multipliers_.steps(sums(i)); });
    return levels_.bytes<kVectors>(steps);
  }

 private:
  Multipliers multipliers_;
  ByteLevels levels_;
};

// Takes rows of sums to the first `columns` columns of a destination.
template <int kVectors>
class Delivery {
 public:
  Delivery(const kernels::Destination& destination, int columns)
      : data_(destination.data),
        row_bytes_(destination.stride * destination.element_size()),
        columns_(columns),
        requantizes_(destination.multipliers != nullptr),
        levels_(destination.levels) {
    if (requantizes_) {
      const Lanes<kVectors> bits = load_lanes<kVectors>(destination.multipliers, columns);
      unrolled<kVectors>([&](int i) { multipliers_[i] = Multipliers(bits[i]); });
    }
  }

  [[gnu::always_inline]] void operator()(int row, Lanes<kVectors> sums) const {
    std::byte* to = data_ + (row * row_bytes_);
    if (requantizes_) {
      unrolled<kVectors>([&](int i) { sums[i] = multipliers_[i].steps(sums[i]); });
      store_first(to, levels_.bytes<kVectors>(sums), columns_);
    } else {
      store_lanes<kVectors>(to, sums, columns_);
    }
  }

 private:
  std::byte* data_;
  int row_bytes_;
  int columns_;
  bool requantizes_;
  ByteLevels levels_;
  std::array<Multipliers, kVectors> multipliers_ = {};
};

}  // namespace trivet::hvx
