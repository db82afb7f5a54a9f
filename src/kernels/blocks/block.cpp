#include "kernels/blocks/block.h"

namespace trivet::kernels {
namespace {

constexpr Codes scale_type(const BlockFormat& format) {
  return format.float_scales ? Codes::f32 : Codes::f16;
}

}  // namespace

float BlockColumn::float_at(int start, Codes type) const {
  if (type == Codes::f32) {
    return read_as<float>(block_ + start + (4 * column_));
  }
  const auto half = read_as<uint16_t>(block_ + start + (2 * column_));
  return type == Codes::f16 ? f16_to_float(half) : bf16_to_float(half);
}

uint8_t BlockColumn::multiplier(int group, int place) const {
  const uint8_t* own = block_ + format_.groups_start() + (group * format_.group_bytes()) + column_;
  switch (format_.multipliers) {
    case Multipliers::bytes:
      return own[place * kStrip];
    case Multipliers::nibbles:
      return (*own >> (4 * place)) & 15;
    default:
      return 1;
  }
}

float BlockColumn::scale(int group) const {
  return float_at(0, scale_type(format_)) * static_cast<int8_t>(multiplier(group, 0));
}

float BlockColumn::offset(int group) const {
  return float_at(format_.scale_bytes(), scale_type(format_)) *
         static_cast<int8_t>(multiplier(group, 1));
}

std::array<uint8_t, kRun> BlockColumn::codes(int run) const {
  const uint8_t* low = block_ + format_.runs_start() + (run * format_.run_bytes()) + (4 * column_);
  const int low_bits = format_.low_bits();
  const int high_bits = format_.high_bits();
  std::array<uint32_t, kRunSteps> steps;
  for (int step = 0; step < kRunSteps; ++step) {
    const auto bits_of = [step](const uint8_t* plane, int bits) {
      const PlanePlace place(bits, step);
      return (read_as<uint32_t>(plane + place.offset) >> place.shift) & place.mask;
    };
    steps[step] = bits_of(low, low_bits);
    if (high_bits > 0) {
      steps[step] |= bits_of(low + (low_bits * BlockFormat::kLine), high_bits) << low_bits;
    }
  }
  auto codes = std::bit_cast<std::array<uint8_t, kRun>>(steps);
  for (int k = 0; format_.codes == Codes::levels4 && k < kRun; ++k) {
    codes[k] = kCodeLevels[codes[k]];
  }
  return codes;
}

void BlockColumn::widen(float* weights, int count, int64_t stride) const {
  if (format_.holds_floats()) {
    *weights = float_at(0, format_.codes);
    return;
  }
  const int size = format_.group();
  const int middle = format_.middle();
  for (int first = 0; first < count; first += size) {
    const std::array<uint8_t, kRun> run = codes(first / kRun);
    const float factor = scale(first / size);
    const float shift = format_.offsets ? offset(first / size) : 0;
    for (int k = first; k < lesser(first + size, count); ++k) {
      weights[k * stride] = (factor * static_cast<float>(run[k % kRun] - middle)) + shift;
    }
  }
}

void widen_column(const BlockFormat& format, const uint8_t* matrix, int64_t depth, int64_t column,
                  float* weights) {
  const int block_bytes = format.block_bytes();
  const uint8_t* block = matrix + (column / kStrip * format.strip_bytes(depth));
  for (int64_t k = 0; k < depth; k += format.depth, block += block_bytes) {
    BlockColumn(format, block, static_cast<int>(column % kStrip))
        .widen(weights + k, static_cast<int>(lesser<int64_t>(format.depth, depth - k)));
  }
}

RoundedRun round_run(const BlockFormat& format, const float* x, int count) {
  std::array<float, kRun> values = {};
  uint32_t largest = 0;  // as bits, among which NaN is the largest of all
  for (int k = 0; k < count; ++k) {
    values[k] = x[k];
    largest = greater(largest, std::bit_cast<uint32_t>(values[k]) & 0x7fffffff);
  }
  RoundedRun run = {.scale = std::bit_cast<float>(largest) * (1.0F / 127)};
  const float factor = RoundedRun::factor_for(std::bit_cast<float>(largest));
  for (int k = 0; k < kRun && factor > 0; ++k) {
    constexpr float kWhole = 0x1.8p23F;  // floats of this size are whole, so the sum rounds
    run.codes[k] = static_cast<int8_t>(((values[k] * factor) + kWhole) - kWhole);
  }
  for (int first = 0; first < kRun; first += format.group()) {
    int32_t sum = 0;
    for (int k = first; k < first + format.group(); ++k) {
      sum += run.codes[k];
    }
    run.note_sum(first / format.group(), sum, format.middle());
  }
  return run;
}

}  // namespace trivet::kernels
