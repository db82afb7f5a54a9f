// HVX vectors, and how they move to and from memory at any address. Counts are `int`, as addresses
// have 32 bits.
#pragma once

#include <hvx_hexagon_protos.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/integer.h"

namespace trivet::hvx {

inline constexpr int kBytes = 128;
inline constexpr int kLanes = 32;

// Operators see its lanes as int32, and wrap around. Intrinsics see what their names say.
using Vector = int32_t __attribute__((vector_size(kBytes)));
using VectorPair = int32_t __attribute__((vector_size(2 * kBytes)));

// Neighbouring lanes. Four vectors of them narrow to one of bytes.
template <int kVectors>
using Lanes = std::array<Vector, kVectors>;

inline Vector splat(uint32_t lane) {
  return Q6_V_vsplat_R(lane);
}

inline Vector splat_byte(uint8_t byte) {
  return Q6_Vb_vsplat_R(byte);
}

// Calls `visit` with each index below kCount. An array stays in registers only if its indices are
// constants.
template <int kCount, class Visit>
[[gnu::always_inline]] inline void unrolled(const Visit& visit) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    [[clang::always_inline]] visit(i);
  }
}

inline Vector load(const void* address) {
  Vector vector;
  __builtin_memcpy(&vector, address, kBytes);
  return vector;
}

inline void store(void* address, Vector vector) {
  __builtin_memcpy(address, &vector, kBytes);
}

inline int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) % kBytes);
}

// From 1 to kBytes bytes, followed by any. It reads only the aligned vectors that hold some of
// those, and so no other page.
inline Vector load_first(const void* address, int bytes) {
  const auto around = [](const std::byte* byte) {
    return *reinterpret_cast<const Vector*>(byte - misalignment(byte));
  };
  const auto* first = static_cast<const std::byte*>(address);
  return Q6_V_valign_VVR(around(first + bytes - 1), around(first), misalignment(first));
}

// From 1 to kBytes bytes. Masked stores are aligned, so it may take two.
inline void store_first(void* address, Vector vector, int bytes) {
  const int start = misalignment(address);
  const int end = start + bytes;
  auto* aligned = reinterpret_cast<Vector*>(static_cast<std::byte*>(address) - start);
  const Vector turned = Q6_V_vlalign_VVR(vector, vector, start);
  if (end <= kBytes) {
    Q6_vmem_QRIV(Q6_Q_and_QQn(Q6_Q_vsetq2_R(end), Q6_Q_vsetq_R(start)), aligned, turned);
  } else {
    Q6_vmem_QnRIV(Q6_Q_vsetq_R(start), aligned, turned);
    Q6_vmem_QRIV(Q6_Q_vsetq_R(end), aligned + 1, turned);
  }
}

// So many elements of four bytes, which reach into the last vector.
template <int kVectors>
Lanes<kVectors> load_lanes(const void* address, int count) {
  const auto* bytes = static_cast<const std::byte*>(address);
  Lanes<kVectors> lanes;
  unrolled<kVectors>([&](int i) {
    const std::byte* from = bytes + (i * kBytes);
    lanes[i] = i + 1 < kVectors ? load(from) : load_first(from, (4 * count) - (i * kBytes));
  });
  return lanes;
}

template <int kVectors>
void store_lanes(void* address, const Lanes<kVectors>& lanes, int count) {
  auto* bytes = static_cast<std::byte*>(address);
  unrolled<kVectors - 1>([&](int i) { store(bytes + (i * kBytes), lanes[i]); });
  constexpr int kLast = (kVectors - 1) * kBytes;
  store_first(bytes + kLast, lanes.back(), (4 * count) - kLast);
}

// A lane for each unsigned byte.
inline Lanes<4> widen(Vector bytes) {
  const VectorPair halves = Q6_Wuh_vunpack_Vub(bytes);
  const VectorPair first = Q6_Wuw_vunpack_Vuh(Q6_V_lo_W(halves));
  const VectorPair second = Q6_Wuw_vunpack_Vuh(Q6_V_hi_W(halves));
  return {Q6_V_lo_W(first), Q6_V_hi_W(first), Q6_V_lo_W(second), Q6_V_hi_W(second)};
}

// Calls `visit(first, count)` for each vector of so many bytes.
template <class Visit>
void for_each_vector(int bytes, const Visit& visit) {
  for (int first = 0; first < bytes; first += kBytes) {
    visit(first, lesser(kBytes, bytes - first));
  }
}

// Calls `visit.operator()<kVectors>(first, count)` for each block of up to kMost vectors of lanes,
// with as few vectors as hold the block.
template <int kMost, class Visit>
void for_each_block(int lanes, const Visit& visit, int first = 0) {
  for (; lanes - first > (kMost - 1) * kLanes; first += kMost * kLanes) {
    visit.template operator()<kMost>(first, lesser(kMost * kLanes, lanes - first));
  }
  if constexpr (kMost > 1) {
    for_each_block<kMost - 1>(lanes, visit, first);
  }
}

// Goes forwards, so `to` may also lie before `from` and overlap it.
inline void copy_bytes(void* to, const void* from, int bytes) {
  for_each_vector(bytes, [&](int first, int count) {
    const Vector vector = load_first(static_cast<const std::byte*>(from) + first, count);
    store_first(static_cast<std::byte*>(to) + first, vector, count);
  });
}

// With the pattern over and over.
inline void fill_bytes(void* to, Vector pattern, int bytes) {
  for_each_vector(bytes, [&](int first, int count) {
    store_first(static_cast<std::byte*>(to) + first, pattern, count);
  });
}

}  // namespace trivet::hvx
