// Continues a prompt, a token at a time.
//
//   trivet::Generation generation(model, "Once upon a time");
//   while (!generation.finish()) {
//     std::cout << generation.step();
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/language_model.h"
#include "trivet/sampler.h"

#pragma GCC visibility push(default)
namespace trivet {

struct GenerationOptions {
  std::optional<size_t> max_tokens = {};
  Sampling sampling = {};
  // The text ends before the first of these, and no part of that one is ever given out.
  std::vector<std::string> stop = {};
  RunOptions run = {};
};

enum class Finish : uint8_t { end_token, stop_string, max_tokens, context_full };

const char* name_of(Finish finish);

struct GenerationStatistics {
  size_t reused_tokens = 0;  // of the prompt, which the cache held already
  size_t prompt_tokens = 0;  // the others
  double prompt_seconds = 0;
  size_t decoded_tokens = 0;  // fed one at a time: all that were generated, but the last
  double decode_seconds = 0;
  uint64_t seed = 0;
};

// The model must outlive it. The prompt is the whole text: the model keeps those of its tokens that
// the prompt starts with, and drops the others.
class Generation {
 public:
  // An empty prompt stands for BOS. Throws `limit` if the prompt is longer than the context.
  Generation(LanguageModel& model, std::span<const Token> prompt,
             const GenerationOptions& options = {});
  // The text may spell control tokens, and gets BOS if the model asks for that.
  Generation(LanguageModel& model, std::string_view prompt, const GenerationOptions& options = {});
  Generation(Generation&& other) noexcept;
  Generation& operator=(Generation&& other) noexcept;
  Generation(const Generation&) = delete;
  Generation& operator=(const Generation&) = delete;
  ~Generation();

  // One run of the model, which reads a part of a long prompt or else makes a token. Gives the text
  // that this settles, until the next step: whole UTF-8 characters, and maybe none. A step that
  // fails may be tried again.
  std::string_view step();

  // Why there are no more steps, once there are none.
  std::optional<Finish> finish() const;

  std::string_view text() const;          // that the steps have given
  std::span<const Token> tokens() const;  // that they made, an end token included
  const GenerationStatistics& statistics() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop
