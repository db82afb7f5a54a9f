// Runs the Program of a language model: tokens go into its cache, and logits come out.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "trivet/executor.h"
#include "trivet/tokenizer.h"

#pragma GCC visibility push(default)
namespace trivet {

// Internal. The most tokens that one run takes, which bounds the arena.
inline constexpr size_t kTokensPerRun = 512;

inline constexpr size_t kDefaultContext = 4096;

struct LanguageModelOptions {
  // How many tokens the cache holds. 0 means kDefaultContext, or the trained length if that is
  // less.
  size_t context = 0;
  ExecutorOptions executor = {};
};

// Whether it was compiled from a GGUF file, or has the same inputs and output.
bool is_language_model(const Program& program);

// For one thread at a time. A call that fails leaves the tokens as they were. A cache that is lost
// with a device is built again from them.
class LanguageModel {
 public:
  explicit LanguageModel(Program program, const LanguageModelOptions& options = {});
  LanguageModel(LanguageModel&& other) noexcept;
  LanguageModel& operator=(LanguageModel&& other) noexcept;
  LanguageModel(const LanguageModel&) = delete;
  LanguageModel& operator=(const LanguageModel&) = delete;
  ~LanguageModel();

  // Appends tokens, and gives the logits that follow each of the last `rows` of them: [rows,
  // vocabulary_size()], until the next call. They are the same however the tokens are split among
  // calls. Throws `limit` past the context. Of single tokens, only the first allocates.
  std::span<const float> feed(std::span<const Token> tokens, size_t rows = 1,
                              const RunOptions& options = {});

  // Keeps the first `count` tokens. That costs nothing.
  void rewind(size_t count);

  std::span<const Token> tokens() const;
  size_t context() const;
  size_t vocabulary_size() const;

  // It is made at the first call, so a model whose tokenizer is refused can still be fed.
  const Tokenizer& tokenizer() const;

  const Executor& executor() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace trivet
#pragma GCC visibility pop
