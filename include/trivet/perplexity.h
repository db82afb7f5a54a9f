// How well a language model predicts a text, measured as llama-perplexity does. The tokens are cut
// into chunks, each of which starts from an empty cache, and with BOS if the model asks for that.
// The second half of each chunk is scored, and what is left after the last is not.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "trivet/language_model.h"

#pragma GCC visibility push(default)
namespace trivet {

inline constexpr size_t kPerplexityChunk = 512;

struct PerplexityOptions {
  size_t chunk = 0;       // 0 means kPerplexityChunk, or the model's context if that is less
  size_t max_chunks = 0;  // 0 means all
  // Called before the first chunk, and after each.
  std::function<void(size_t done, size_t chunks)> progress = {};
  RunOptions run = {};
};

struct Perplexity {
  double value = 0;
  double standard_error = 0;
  size_t chunk = 0;
  size_t chunks = 0;
  size_t scored_tokens = 0;
};

// Control tokens in the text are plain text. The model's earlier tokens are dropped.
Perplexity perplexity(LanguageModel& model, std::string_view text,
                      const PerplexityOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop
