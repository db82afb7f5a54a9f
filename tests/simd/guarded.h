// Compares an instruction set's micro-kernels with the plain loops, on memory that ends at a guard.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <deque>

#include "base/integer.h"
#include "simd/target.h"
#include "support/expect.h"

namespace trivet::kernels {

// Random floats that end at a page which faults, so that even a read past them is caught.
class Guarded {
 public:
  Guarded(int64_t count, uint32_t seed) : count_(count) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    size_ = round_up<int64_t>((count + kMargin) * 4, page) + page;
    start_ = static_cast<char*>(
        mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start_ + size_ - page, page, PROT_NONE);
    data_ = reinterpret_cast<float*>(start_ + size_ - page) - count;
    const Tensor values = test::random_tensor({count + kMargin}, seed);
    std::ranges::copy(values.values<float>(), data_ - kMargin);
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(start_, size_); }

  float* data() const { return data_; }
  Tensor with_margin(DataType dtype) const {
    return Tensor::borrow(dtype, {count_ + kMargin}, data_ - kMargin);
  }

 private:
  static constexpr int64_t kMargin = 16;
  int64_t count_;
  int64_t size_;
  char* start_;
  float* data_;
};

// Hands out the same random operands each time that it is made.
struct Memory {
  std::deque<Guarded> blocks;

  float* floats(int64_t count) { return blocks.emplace_back(count, blocks.size()).data(); }

  // Of random bits.
  template <class T>
  T* integers(int64_t count) {
    const int64_t bytes = count * int64_t{sizeof(T)};
    const int64_t words = ceil_divide<int64_t>(bytes, 4);
    auto* data = reinterpret_cast<uint8_t*>(floats(words)) + ((4 * words) - bytes);
    const Tensor values = test::random_tensor({bytes}, blocks.size(), DataType::u8, 0, 256);
    std::ranges::copy(values.values<uint8_t>(), data);
    return reinterpret_cast<T*>(data);
  }

  // With gaps between the rows, which must stay as they are.
  Rows rows(Extent extent) {
    const int64_t stride = extent.columns + 3;
    return {floats(extent.rows == 0 ? 0 : ((extent.rows - 1) * stride) + extent.columns), stride};
  }
};

inline constexpr int64_t kSlidingVariants = 240;

// Every kernel and stride, with pads that may leave whole windows outside. The weights are whole.
inline SlidingWindow sliding_window(Memory& memory, int64_t variant) {
  const int64_t kernel = variant % 2 == 0 ? 3 : 5;
  const int64_t stride = 1 + (variant / 2 % 2);
  const auto axis = [&](int64_t outputs, int64_t pad) {
    return Axis{
        std::max<int64_t>((outputs * stride) - (variant % 3), 1), outputs, kernel, stride, 1, pad};
  };
  const Axis y = axis(1 + (variant % 11), variant % 7);
  const int64_t channels = 8 + (variant / 4 % 30);
  float* weights = memory.floats(kernel * kernel * channels);
  std::transform(weights, weights + (kernel * kernel * channels), weights,
                 [](float x) { return std::round(x * 255); });
  return {y,
          axis(1 + (variant % 13), variant / 3 % 7),
          variant % 5 == 0 ? y.output / 2 : 0,
          y.output,
          channels,
          weights};
}

class MicroKernelTest : public testing::TestWithParam<InstructionSet> {
 protected:
  static PanelLayout layout() { return traits_of(GetParam()).panels; }
  static const MicroKernels& tuned() { return micro_kernels(GetParam()); }

  // Whether `call(micro, memory)` leaves all memory as it does with the plain loops. With no
  // tolerance, bit for bit.
  static testing::AssertionResult agrees(
      const std::function<void(const MicroKernels&, Memory&)>& call, double tolerance = 2e-6) {
    const DataType dtype = tolerance == 0 ? DataType::u32 : DataType::f32;
    Memory expected;
    Memory actual;
    call(plain_micro_kernels(), expected);
    call(tuned(), actual);
    for (size_t i = 0; i < expected.blocks.size(); ++i) {
      auto result = test::matches(actual.blocks[i].with_margin(dtype),
                                  expected.blocks[i].with_margin(dtype), tolerance);
      if (!result) {
        return result << " in block " << i;
      }
    }
    return testing::AssertionSuccess();
  }

  static std::vector<int64_t> widths() {
    std::vector<int64_t> result = {1100};
    for (int64_t width = 1; width <= (5 * layout().lanes) + 1; ++width) {
      result.push_back(width);
    }
    return result;
  }
};

}  // namespace trivet::kernels
