// Times the rounding rule on each instruction set: alone, and as the end of a shallow product.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <vector>

#include "simd/target.h"

namespace trivet {
namespace {

constexpr int64_t kRows = 60;  // all the operands stay in the first-level cache
constexpr int64_t kDepth = 32;
constexpr float kMultiplier = 0.003F;
constexpr Levels kLevels = levels_of(DataType::u8, 128);

// The best of many short bursts.
template <class Work>
double nanoseconds_for_each(int64_t results, const Work& work) {
  constexpr int kCalls = 100;
  double best = std::numeric_limits<double>::infinity();
  for (int burst = 0; burst < 500; ++burst) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) {
      work();
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count());
  }
  return best / static_cast<double>(kCalls * results);
}

void print_row(const Target& target) {
  const kernels::IntegerMicroKernels& micro = micro_kernels(target.instruction_set).integer;
  const int64_t width = target.panels().width;
  const int64_t results = kRows * width;
  const int64_t row_bytes = kDepth * bytes_of(target.factors());
  const std::vector<uint8_t> data(kRows * row_bytes);
  const std::vector<int8_t> weights(kDepth * width, 1);
  const std::vector<int32_t> sums(results, 1000);
  const std::vector<float> multipliers(width, kMultiplier);
  std::vector<int64_t> starts(kRows);
  for (int64_t row = 0; row < kRows; ++row) {
    starts[row] = row * row_bytes;
  }
  std::vector<int32_t> output(results);

  const double alone = nanoseconds_for_each(results, [&] {
    micro.requantize(sums.data(), 0, kMultiplier, kLevels,
                     reinterpret_cast<uint8_t*>(output.data()), results);
  });
  const auto product_with = [&](const float* scales) {
    const kernels::IntegerProduct product{
        .factors = target.factors(),
        .extent = {kRows, width},
        .a = {data.data(), starts.data(), starts.data(), 1, row_bytes},
        .b = weights.data(),
        .layout = target.panels(),
        .offsets = sums.data(),
        .c = {reinterpret_cast<std::byte*>(output.data()), width, scales, kLevels}};
    return nanoseconds_for_each(results, [&] { micro.multiply_panels(product); });
  };
  fmt::print("| {} | {:.3f} | {:.3f} | {:.3f} |\n", name_of(target.instruction_set), alone,
             product_with(nullptr), product_with(multipliers.data()));
}

}  // namespace
}  // namespace trivet

int main() {
  fmt::print("| ns for each result | The rule alone | 32 products | 32 products and the rule |\n");
  fmt::print("|---|--:|--:|--:|\n");
  for (const trivet::InstructionSet set : trivet::available_instruction_sets()) {
    if (set != trivet::InstructionSet::plain) {
      trivet::print_row({set});
    }
  }
}
