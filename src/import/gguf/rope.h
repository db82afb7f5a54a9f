// Rotary position embeddings: the frequencies that a file's keys and tensors give.
#pragma once

#include <vector>

#include "import/gguf/settings.h"
#include "import/gguf/weights.h"

namespace trivet::gguf {

struct Rope {
  std::vector<float> frequencies;  // in radians a position, for each pair
  float magnitude = 1;             // of the sines and cosines
  // Some models have others, for a context of more than the length that they were first trained on.
  std::vector<float> long_frequencies = {};
  int64_t original_length = 0;

  bool operator==(const Rope&) const = default;
};

// For so many elements of a head, with no scaling.
Rope plain_rope(double base, int64_t rotated);

// As the file has it: linear, YaRN, Llama 3's factors or LongRoPE's.
Rope scaled_rope(const Settings& settings, Weights& weights, int64_t rotated);

}  // namespace trivet::gguf
