// Hands out a task's scratch. Over no memory, it only counts what that takes.
#pragma once

#include "kernels/kernel.h"

namespace trivet::kernels {

class Scratch {
 public:
  explicit Scratch(float* memory) : memory_(memory) {}

  // Padded, and aligned to 64 bytes.
  template <class T>
  T* take(int64_t count) {
    T* taken = reinterpret_cast<T*>(advanced(memory_, floats_));
    floats_ += round_up<int64_t>((count + kPadding) * sizeof(T), 64) / int64_t{sizeof(float)};
    return taken;
  }

  int64_t floats() const { return floats_; }

 private:
  float* memory_;
  int64_t floats_ = 0;
};

}  // namespace trivet::kernels
