#include "trivet/perplexity.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace trivet {
namespace {

constexpr size_t kShortestChunk = 4;

// Bounds the memory for logits, whose rows may take a megabyte each.
constexpr size_t kRowsAtOnce = 256;

// -log(softmax(logits)[token])
double surprise(std::span<const float> logits, Token token) {
  if (token >= std::ssize(logits)) {
    fail(ErrorCode::malformed, "the model has no logit for its token {}", token);
  }
  const float highest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) {
    sum += std::exp(logit - highest);
  }
  return std::log(sum) - (logits[token] - highest);
}

struct Moments {
  size_t count = 0;
  double sum = 0;
  double squares = 0;
};

void score(LanguageModel& model, std::span<const Token> chunk, const RunOptions& run,
           Moments& surprises) {
  const size_t width = model.vocabulary_size();
  const size_t last = chunk.size() - 1;  // which predicts nothing within the chunk
  model.rewind(0);
  for (size_t first = chunk.size() / 2; first < last; first += kRowsAtOnce) {
    const size_t rows = std::min(kRowsAtOnce, last - first);
    const std::span<const float> logits =
        model.feed(chunk.first(first + rows).subspan(model.tokens().size()), rows, run);
    for (size_t row = 0; row < rows; ++row) {
      const double value = surprise(logits.subspan(row * width, width), chunk[first + row + 1]);
      surprises.count += 1;
      surprises.sum += value;
      surprises.squares += value * value;
    }
  }
}

}  // namespace

Perplexity perplexity(LanguageModel& model, std::string_view text,
                      const PerplexityOptions& options) {
  const size_t chunk =
      options.chunk > 0 ? options.chunk : std::min(kPerplexityChunk, model.context());
  if (chunk < kShortestChunk || chunk > model.context()) {
    fail(ErrorCode::bad_argument,
         "a chunk of {} tokens must have {} at least, and fit the context of {}", chunk,
         kShortestChunk, model.context());
  }
  const Tokenizer& tokenizer = model.tokenizer();
  Tokens tokens = tokenizer.encode(text, {.bos = true});
  const size_t chunks =
      std::min(tokens.size() / chunk, options.max_chunks > 0 ? options.max_chunks : SIZE_MAX);
  if (chunks == 0) {
    fail(ErrorCode::bad_argument, "the text has {} tokens, but one chunk takes {}", tokens.size(),
         chunk);
  }

  const auto report = [&](size_t done) {
    if (options.progress) {
      options.progress(done, chunks);
    }
  };
  Moments surprises;
  report(0);
  for (size_t index = 0; index < chunks; ++index) {
    const std::span<Token> part(&tokens[index * chunk], chunk);
    if (tokenizer.adds_bos()) {
      part.front() = *tokenizer.bos();
    }
    score(model, part, options.run, surprises);
    report(index + 1);
  }

  const auto count = static_cast<double>(surprises.count);
  const double mean = surprises.sum / count;
  const double variance = std::max((surprises.squares / count) - (mean * mean), 0.0);
  const double value = std::exp(mean);
  return {.value = value,
          .standard_error = value * std::sqrt(variance / std::max(count - 1, 1.0)),
          .chunk = chunk,
          .chunks = chunks,
          .scored_tokens = surprises.count};
}

}  // namespace trivet
