// What every kernel is written against. A kernel is a plain struct of fixed-width parameters with
//   enum Operand { ... };                the order of its operands
//   int64_t tasks() const;               how many independent pieces its work has
//   Footprint footprint() const;         the memory that it touches, and its arithmetic
//   Fault run(const Task& task) const;   does one piece
// a place in the list in kernels/catalogue.h, and a check in kernels/validation/. `footprint` and
// `run` may trust what that check asks of the parameters, but nothing that an operand holds, even
// from one read of it to the next. Profiles call a kernel by its struct's name.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/integer.h"
#include "kernels/micro_kernels.h"
#include "trivet/data_type.h"

namespace trivet::kernels {

inline constexpr size_t kMaxOperands = 10;

// So many bytes from an operand's location on.
struct Access {
  int64_t bytes = 0;
  bool written = false;
  uint8_t alignment = 1;  // that its address needs

  // For bytes that hold elements of several sizes.
  constexpr Access aligned_to(uint8_t size) const { return {bytes, written, size}; }
};

// Elements have 1, 2, 4 or 8 bytes, and are aligned to their size.
constexpr Access reads(int64_t elements, int64_t element_size = sizeof(float)) {
  return {.bytes = elements * element_size, .alignment = static_cast<uint8_t>(element_size)};
}

constexpr Access writes(int64_t elements, int64_t element_size = sizeof(float)) {
  return {.bytes = elements * element_size,
          .written = true,
          .alignment = static_cast<uint8_t>(element_size)};
}

struct Footprint {
  std::array<Access, kMaxOperands> operands = {};
  int64_t scratch_floats = 0;  // for each thread
  // For profiles: those that the result needs, padding aside, and the type of their factors.
  double multiply_adds = 0;
  DataType arithmetic = DataType::f32;
  double touched_bytes = 0;  // also for profiles, where the operands' ranges have gaps
};

// A product of counts, which cannot overflow.
template <class... Counts>
constexpr double times(Counts... counts) {
  return (static_cast<double>(counts) * ...);
}

// What only a run can find wrong: a value in the data that lies outside [low, high].
struct Fault {
  bool happened = false;
  int64_t found = 0;
  int64_t low = 0;
  int64_t high = 0;
};

constexpr Fault check_index(int64_t index, int64_t low, int64_t size) {
  return {.happened = index < low || index >= size, .found = index, .low = low, .high = size - 1};
}

// The indices from `first` up to `last`.
struct Span {
  int64_t first = 0;
  int64_t last = 0;

  constexpr int64_t size() const { return last - first; }
};

// `total` units of work, cut into pieces of `piece` units.
struct Split {
  int64_t total = 0;
  int64_t piece = 1;

  constexpr int64_t pieces() const {
    return total > piece ? ceil_divide(total, piece)
                         : lesser<int64_t>(total, 1);  // mostly no division
  }
  constexpr Span operator[](int64_t i) const { return {i * piece, lesser(total, (i + 1) * piece)}; }
};

// For a task that can take long: it asks now and then, and gives up if the run is to end.
class Watch {
 public:
  virtual bool should_stop() noexcept = 0;

 protected:
  ~Watch() = default;
};

struct Task {
  int64_t index = 0;
  std::array<std::byte*, kMaxOperands> operands = {};  // null where absent
  float* scratch = nullptr;                            // this thread's, aligned to 64 bytes
  const MicroKernels* micro = nullptr;
  Watch* watch = nullptr;  // optional

  template <class T = float>
  T* data(size_t operand) const {
    return reinterpret_cast<T*>(operands[operand]);
  }
};

// An optional operand's elements from `offset` on.
template <class T>
constexpr T* advanced(T* data, int64_t offset) {
  return data == nullptr ? nullptr : data + offset;
}

// An activation, as the part done in registers and the part left for a second pass in cache.
struct Epilogue {
  Clamp clamp;
  Activation rest;

  constexpr explicit Epilogue(const Activation& activation) {
    if (activation.function == UnaryFunction::clamp) {
      clamp = {activation.alpha, activation.beta};
    } else {
      rest = activation;
    }
  }
};

inline void activate_rows(const MicroKernels& micro, const Activation& activation, Rows rows,
                          Extent extent) {
  if (activation.function != UnaryFunction::identity) {
    micro.unary(activation, rows, rows, extent);
  }
}

inline void fill_zeros(const MicroKernels& micro, Rows rows, Extent extent) {
  static constexpr float kZero = 0;
  micro.copy({.rows = {&kZero, 0}, .repeated = true}, rows, extent);
}

}  // namespace trivet::kernels
