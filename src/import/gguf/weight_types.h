// GGUF's types of weights, and how each becomes a BlockFormat. No value changes on the way.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "trivet/block_format.h"

namespace trivet::gguf {

struct WeightType {
  uint32_t number;
  BlockFormat format;   // its blocks have the same depth as the file's
  int64_t block_bytes;  // in the file
  // Each of a tensor's rows becomes a column of the strip.
  void (*write_strip)(std::span<const uint8_t* const> rows, int64_t blocks, uint8_t* strip);
};

// Null if Trivet does not read it.
const WeightType* find_weight_type(uint32_t number);

// Such as "Q4_K", also of those that it does not read.
std::string weight_type_name(uint32_t number);

}  // namespace trivet::gguf
