#include "simd/peak_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/peak_loops.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/integers-inl.h"

#if HWY_ARCH_X86
#define TRIVET_IN_A_VECTOR "+v"
#else
#define TRIVET_IN_A_VECTOR "+w"
#endif

HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {

// Enough independent sums to fill two multipliers whose results take up to six cycles.
constexpr int kChains = 12;

// The compiler must assume that the value is both read and changed here.
template <class T>
HWY_INLINE void conceal(T& value) {
  asm volatile("" : "+m"(value));
}

// Repeats `sum = step(sum, factor)` on each chain. Returns how often.
template <class T, class Step>
HWY_INLINE int64_t repeat(int64_t rounds, T factor, const Step& step) {
  T sums[kChains];
  TRIVET_UNROLLED
  for (T& sum : sums) {
    T first = factor;
    conceal(first);
    sum = first;
  }
  conceal(factor);
  for (int64_t round = 0; round < rounds; ++round) {
    TRIVET_UNROLLED
    for (T& sum : sums) {
      sum = step(sum, factor);
    }
  }
  TRIVET_UNROLLED
  for (T last : sums) {
    conceal(last);
  }
  return rounds * kChains;
}

#if TRIVET_TUNED_PASS
int64_t multiply_floats(int64_t rounds) {
  const auto step = [](Vector sum, Vector x) TRIVET_INLINED { return hn::MulAdd(x, x, sum); };
  return kLanes * repeat(rounds, splat(0.5F), step);
}

void read(const std::byte* data, int64_t bytes) {
  const auto* floats = reinterpret_cast<const float*>(data);
  Vector bits = hn::Zero(kFloats);
  for (int64_t i = 0; i < bytes / int64_t{sizeof(float)}; i += kLanes) {
    bits = hn::Or(bits, hn::Load(kFloats, floats + i));
  }
  conceal(bits);
}

int64_t multiply_bf16(int64_t rounds) {
  const auto step = [](Vector sum, Vector x)
                        TRIVET_INLINED { return add_bf16_products(sum, x, x); };
  return 2 * kLanes * repeat(rounds, splat(0.5F), step);
}

template <class Dot>
int64_t multiply_integers(int64_t rounds) {
  const auto step = [](Ints sum, Ints x) TRIVET_INLINED {
    asm volatile("" : TRIVET_IN_A_VECTOR(x.raw));  // or the products leave the loop
    return Dot::add(sum, x, x);
  };
  return kLanes * count_of(Dot::kFactors) * repeat(rounds, hn::Set(kInts, 0x01030507), step);
}

PeakLoops loops_for(const Target& target) {
  const InstructionSet set = target.instruction_set;
  PeakLoops loops{.multiply_floats = multiply_floats,
                  .multiply_bf16 = traits_of(set).bf16 ? multiply_bf16 : nullptr,
                  .read = read};
  const auto choose = [&]<class Dot>(Dot) { loops.multiply_integers = multiply_integers<Dot>; };
  const Factors factors = target.takes_bounded_quads() ? Factors::quad : target.factors();
  has_vnni(set) ? with_dot<true>(factors, choose) : with_dot<false>(factors, choose);
  return loops;
}
#endif

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trivet::simd {
namespace {

// What a compiler can make of plain loops: the vectors that every 64-bit processor has.
using Floats = float __attribute__((vector_size(16)));
using Shorts = uint16_t __attribute__((vector_size(16)));

template <class Vector>
HWY_ATTR int64_t multiply_plainly(int64_t rounds) {
  const auto step = [](Vector sum, Vector x) HWY_ATTR { return (sum * x) + x; };
  return (sizeof(Vector) / sizeof(Vector{}[0])) * HWY_NAMESPACE::repeat(rounds, Vector{} + 1, step);
}

HWY_ATTR void read_plainly(const std::byte* data, int64_t bytes) {
  Shorts bits = {};
  for (int64_t i = 0; i < bytes; i += sizeof(Shorts)) {
    Shorts words;
    std::memcpy(&words, data + i, sizeof(Shorts));
    bits |= words;
  }
  HWY_NAMESPACE::conceal(bits);
}

}  // namespace

PeakLoops peak_loops(InstructionSet instruction_set) {
  if (instruction_set == InstructionSet::plain) {
    return {multiply_plainly<Floats>, nullptr, multiply_plainly<Shorts>, read_plainly};
  }
#if HWY_ARCH_X86
  return instruction_set < InstructionSet::avx512 ? N_AVX2::loops_for({instruction_set})
                                                  : N_AVX3::loops_for({instruction_set});
#else
  return N_NEON::loops_for({instruction_set});
#endif
}

}  // namespace trivet::simd
#endif
