// Copying, filling and comparing memory.
#include "device/hexagon/builtins.h"
#include "simd/hexagon/vectors.h"

namespace {

// Below this, scalars are done before a vector store has left its queue.
constexpr size_t kFewestForVectors = 256;

// Calls `visit` with the widest integer whose size divides all that is or-ed together in `bits`.
template <class Visit>
void with_widest_word(uintptr_t bits, const Visit& visit) {
  if (bits % 8 == 0) {
    visit(uint64_t{});
  } else if (bits % 4 == 0) {
    visit(uint32_t{});
  } else {
    visit(uint8_t{});
  }
}

uintptr_t number_of(const void* address) {
  return reinterpret_cast<uintptr_t>(address);
}

}  // namespace

// It goes forwards, which memmove relies on.
void* memcpy(void* to, const void* from, size_t bytes) {
  if (bytes >= kFewestForVectors) {
    trivet::hvx::copy_bytes(to, from, bytes);
    return to;
  }
  with_widest_word(number_of(to) | number_of(from) | bytes, [&]<class Word>(Word) {
    for (size_t i = 0; i < bytes / sizeof(Word); ++i) {
      static_cast<Word*>(to)[i] = static_cast<const Word*>(from)[i];
    }
  });
  return to;
}

void* memmove(void* to, const void* from, size_t bytes) {
  if (number_of(to) - number_of(from) >= bytes) {
    return memcpy(to, from, bytes);
  }
  for (size_t i = bytes; i > 0; --i) {
    static_cast<uint8_t*>(to)[i - 1] = static_cast<const uint8_t*>(from)[i - 1];
  }
  return to;
}

void* memset(void* to, int byte, size_t bytes) {
  if (bytes >= kFewestForVectors) {
    trivet::hvx::fill_bytes(to, trivet::hvx::splat_byte(byte), bytes);
    return to;
  }
  const uint64_t pattern = static_cast<uint8_t>(byte) * uint64_t{0x0101010101010101};
  with_widest_word(number_of(to) | bytes, [&]<class Word>(Word) {
    for (size_t i = 0; i < bytes / sizeof(Word); ++i) {
      static_cast<Word*>(to)[i] = static_cast<Word>(pattern);
    }
  });
  return to;
}

int memcmp(const void* a, const void* b, size_t bytes) {
  int difference = 0;
  for (size_t i = 0; i < bytes && difference == 0; ++i) {
    difference = static_cast<const uint8_t*>(a)[i] - static_cast<const uint8_t*>(b)[i];
  }
  return difference;
}

void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void* to, const void* from,
                                                           size_t bytes) {
  memcpy(to, from, bytes);
}

void __cxa_pure_virtual() {
  __builtin_trap();
}
