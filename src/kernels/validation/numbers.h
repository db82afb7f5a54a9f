// What the checks ask of single fields, which may hold any bits.
#pragma once

#include "kernels/kernel.h"

namespace trivet::kernels::validation {

// No memory holds so many elements, and a sum of a dozen such counts, in bytes, still fits int64.
inline constexpr int64_t kMostElements = int64_t{1} << 56;

constexpr bool is_within(int64_t value, int64_t low, int64_t high) {
  return value >= low && value <= high;
}

// Whether they are counts whose product is at most kMostElements. A zero is taken as one, since a
// kernel may multiply the others first.
template <class... Counts>
constexpr bool fits(Counts... counts) {
  return (is_within(counts, 0, kMostElements) && ...) &&
         times(greater<int64_t>(counts, 1)...) <= static_cast<double>(kMostElements);
}

// The same, where none may be zero.
template <class... Counts>
constexpr bool fits_nonzero(Counts... counts) {
  return ((counts > 0) && ...) && fits(counts...);
}

// For a distance either way.
constexpr bool fits_signed(int64_t distance) {
  return is_within(distance, -kMostElements, kMostElements);
}

constexpr bool divides(int64_t divisor, int64_t count) {
  return fits_nonzero(divisor) && count % divisor == 0;
}

template <class T, class... Choices>
constexpr bool is_one_of(T value, Choices... choices) {
  return ((value == choices) || ...);
}

// Whether they hold 0 or 1. Until then, even to read them as bool is undefined.
template <std::same_as<bool>... Bools>
bool are_flags(const Bools&... flags) {
  return ((*reinterpret_cast<const unsigned char*>(&flags) <= 1) && ...);
}

// As with_word takes.
constexpr bool is_word_size(int64_t size) {
  return is_one_of(size, 1, 2, 4, 8);
}

constexpr bool is_byte(DataType dtype) {
  return is_one_of(dtype, DataType::i8, DataType::u8);
}

constexpr bool is_narrow(DataType dtype) {
  return is_byte(dtype) || is_one_of(dtype, DataType::i16, DataType::u16);
}

constexpr bool is_quantized(DataType dtype) {
  return is_narrow(dtype) || dtype == DataType::i32;
}

// Of a quantised type.
constexpr bool is_level_of(DataType dtype, int32_t level) {
  return is_within(level, levels_of(dtype).low, levels_of(dtype).high);
}

}  // namespace trivet::kernels::validation
