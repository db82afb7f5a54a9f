#include "import/gguf/weight_types.h"

#include <map>

#include "import/block_writer.h"

namespace trivet::gguf {
namespace {

using kernels::read_as;

// The codes that fields of kBits make, from bit `to` up. Each field of kWidth neighbouring bytes
// gives the next kWidth codes, the lowest field first.
template <int kBits, int kWidth, int kCount>
void add_fields(const uint8_t* __restrict bytes, uint8_t* __restrict codes, int to = 0) {
  constexpr int kFields = 8 / kBits;
  for (int part = 0; part < kCount / kWidth; ++part, codes += kWidth) {
    const uint8_t* own = bytes + (part / kFields * kWidth);
    const int shift = part % kFields * kBits;
    for (int i = 0; i < kWidth; i += 8) {
      constexpr uint64_t kMask = ((1U << kBits) - 1) * 0x0101010101010101;
      const uint64_t fields = ((read_as<uint64_t>(own + i) >> shift) & kMask) << to;
      const uint64_t sum = fields | (to > 0 ? read_as<uint64_t>(codes + i) : 0);
      std::memcpy(codes + i, &sum, sizeof(sum));
    }
  }
}

uint16_t half_at(const uint8_t* bytes) {
  return read_as<uint16_t>(bytes);
}

// The K types subtract their minimum.
uint16_t negated_half_at(const uint8_t* bytes) {
  return half_at(bytes) ^ 0x8000;
}

template <class T>
void read_float(const uint8_t* bytes, ColumnBlock& block) {
  block.scale = read_as<T>(bytes);
}

void read_q8_0(const uint8_t* bytes, ColumnBlock& block) {
  block.scale = half_at(bytes);
  for (int i = 0; i < 32; i += 8) {
    const uint64_t codes = read_as<uint64_t>(bytes + 2 + i) ^ 0x8080808080808080;
    std::memcpy(&block.codes[i], &codes, sizeof(codes));
  }
}

// Q4_0, Q4_1, Q5_0, Q5_1 and IQ4_NL: a scale, perhaps an offset, perhaps fifth bits, and nibbles.
template <bool kOffset, bool kFifthBits>
void read_small(const uint8_t* bytes, ColumnBlock& block) {
  block.scale = half_at(bytes);
  block.offset = half_at(bytes + 2);
  bytes += kOffset ? 4 : 2;
  add_fields<4, 16, 32>(bytes + (kFifthBits ? 4 : 0), block.codes.data());
  for (int i = 0; kFifthBits && i < 8; ++i) {
    const uint32_t four = (bytes[i / 2] >> (i % 2 * 4)) & 15;
    const uint32_t spread = (four * 0x00204081) & 0x01010101;  // a bit in each byte
    const uint32_t codes = read_as<uint32_t>(&block.codes[4 * i]) | (spread << 4);
    std::memcpy(&block.codes[4 * i], &codes, sizeof(codes));
  }
}

void read_q2_k(const uint8_t* bytes, ColumnBlock& block) {
  for (int group = 0; group < 16; ++group) {
    block.scale_multipliers[group] = static_cast<int8_t>(bytes[group] & 15);
    block.offset_multipliers[group] = static_cast<int8_t>(bytes[group] >> 4);
  }
  add_fields<2, 32, 256>(bytes + 16, block.codes.data());
  block.scale = half_at(bytes + 80);
  block.offset = negated_half_at(bytes + 82);
}

void read_q3_k(const uint8_t* bytes, ColumnBlock& block) {
  add_fields<2, 32, 256>(bytes + 32, block.codes.data());
  add_fields<1, 32, 256>(bytes, block.codes.data(), 2);
  for (int group = 0; group < 16; ++group) {
    const int low = (bytes[96 + (group % 8)] >> (group / 8 * 4)) & 15;
    const int high = (bytes[104 + (group % 4)] >> (group / 4 * 2)) & 3;
    block.scale_multipliers[group] = static_cast<int8_t>((low | (high << 4)) - 32);
  }
  block.scale = half_at(bytes + 108);
}

// Q4_K and Q5_K. Of their sixteen multipliers of 6 bits, eight have a byte each, whose top bits go
// to the others.
template <bool kFifthBits>
void read_q4_k(const uint8_t* bytes, ColumnBlock& block) {
  block.scale = half_at(bytes);
  block.offset = negated_half_at(bytes + 2);
  for (int i = 0; i < 4; ++i) {
    const int scale = bytes[4 + i];
    const int offset = bytes[8 + i];
    const int rest = bytes[12 + i];
    block.scale_multipliers[i] = static_cast<int8_t>(scale & 63);
    block.offset_multipliers[i] = static_cast<int8_t>(offset & 63);
    block.scale_multipliers[4 + i] = static_cast<int8_t>((rest & 15) | (scale >> 6 << 4));
    block.offset_multipliers[4 + i] = static_cast<int8_t>((rest >> 4) | (offset >> 6 << 4));
  }
  add_fields<4, 32, 256>(bytes + (kFifthBits ? 48 : 16), block.codes.data());
  if constexpr (kFifthBits) {
    add_fields<1, 32, 256>(bytes + 16, block.codes.data(), 4);
  }
}

void read_q6_k(const uint8_t* bytes, ColumnBlock& block) {
  add_fields<4, 64, 256>(bytes, block.codes.data());
  add_fields<2, 32, 256>(bytes + 128, block.codes.data(), 4);
  std::memcpy(block.scale_multipliers.data(), bytes + 192, 16);
  block.scale = half_at(bytes + 208);
}

void read_iq4_xs(const uint8_t* bytes, ColumnBlock& block) {
  block.scale = half_at(bytes);
  for (int group = 0; group < 8; ++group) {
    const int low = (bytes[4 + (group / 2)] >> (group % 2 * 4)) & 15;
    const int high = (half_at(bytes + 2) >> (2 * group)) & 3;
    block.scale_multipliers[group] = static_cast<int8_t>((low | (high << 4)) - 32);
  }
  add_fields<4, 16, 256>(bytes + 8, block.codes.data());
}

template <BlockFormat kFormat, int kBytes, void (*kRead)(const uint8_t*, ColumnBlock&)>
[[gnu::flatten]] void write_strip(std::span<const uint8_t* const> rows, int64_t blocks,
                                  uint8_t* strip) {
  ColumnBlock block = {};
  for (int64_t i = 0; i < blocks; ++i, strip += kFormat.block_bytes()) {
    for (int column = 0; column < std::ssize(rows); ++column) {
      kRead(rows[column] + (i * kBytes), block);
      write_column(kFormat, block, column, strip);
    }
  }
}

template <BlockFormat kFormat, int kBytes, void (*kRead)(const uint8_t*, ColumnBlock&)>
constexpr WeightType type(uint32_t number) {
  static_assert(kFormat.is_valid());
  return {number, kFormat, kBytes, write_strip<kFormat, kBytes, kRead>};
}

constexpr BlockFormat large(Codes codes, bool offsets, Multipliers kind = Multipliers::bytes) {
  return {.codes = codes, .depth = 256, .offsets = offsets, .multipliers = kind};
}

using enum Codes;

constexpr std::array kTypes = {
    type<BlockFormat{f32, 1}, 4, read_float<uint32_t>>(0),
    type<BlockFormat{f16, 1}, 2, read_float<uint16_t>>(1),
    type<BlockFormat{bits4}, 18, read_small<false, false>>(2),
    type<BlockFormat{bits4, 32, true}, 20, read_small<true, false>>(3),
    type<BlockFormat{bits5}, 22, read_small<false, true>>(6),
    type<BlockFormat{bits5, 32, true}, 24, read_small<true, true>>(7),
    type<BlockFormat{bits8}, 34, read_q8_0>(8),
    type<large(bits2, true, Multipliers::nibbles), 84, read_q2_k>(10),
    type<large(bits3, false), 110, read_q3_k>(11),
    type<large(bits4, true), 144, read_q4_k<false>>(12),
    type<large(bits5, true), 176, read_q4_k<true>>(13),
    type<large(bits6, false), 210, read_q6_k>(14),
    type<BlockFormat{levels4}, 18, read_small<false, false>>(20),
    type<large(levels4, false), 136, read_iq4_xs>(23),
    type<BlockFormat{bf16, 1}, 2, read_float<uint16_t>>(30),
};

}  // namespace

const WeightType* find_weight_type(uint32_t number) {
  const auto* found = std::ranges::find(kTypes, number, &WeightType::number);
  return found != kTypes.end() ? found : nullptr;
}

std::string weight_type_name(uint32_t number) {
  static const std::map<uint32_t, const char*> kNames = {
      {0, "F32"},       {1, "F16"},       {2, "Q4_0"},   {3, "Q4_1"},    {6, "Q5_0"},
      {7, "Q5_1"},      {8, "Q8_0"},      {9, "Q8_1"},   {10, "Q2_K"},   {11, "Q3_K"},
      {12, "Q4_K"},     {13, "Q5_K"},     {14, "Q6_K"},  {15, "Q8_K"},   {16, "IQ2_XXS"},
      {17, "IQ2_XS"},   {18, "IQ3_XXS"},  {19, "IQ1_S"}, {20, "IQ4_NL"}, {21, "IQ3_S"},
      {22, "IQ2_S"},    {23, "IQ4_XS"},   {24, "I8"},    {25, "I16"},    {26, "I32"},
      {27, "I64"},      {28, "F64"},      {29, "IQ1_M"}, {30, "BF16"},   {31, "Q4_0_4_4"},
      {32, "Q4_0_4_8"}, {33, "Q4_0_8_8"}, {34, "TQ1_0"}, {35, "TQ2_0"},  {39, "MXFP4"},
      {40, "NVFP4"}};
  const auto found = kNames.find(number);
  return found != kNames.end() ? found->second : "number " + std::to_string(number);
}

}  // namespace trivet::gguf
