#include "trivet/generation.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "text/transcript.h"

namespace trivet {
namespace {

using Clock = std::chrono::steady_clock;

// About twice what a token has on average.
constexpr size_t kBytesPerToken = 8;

Tokens checked_prompt(const LanguageModel& model, std::span<const Token> prompt) {
  if (prompt.size() > model.context()) {
    fail(ErrorCode::limit,
         "the prompt has {} tokens, but the context holds {}; ask for a longer one", prompt.size(),
         model.context());
  }
  if (!prompt.empty()) {
    return {prompt.begin(), prompt.end()};
  }
  const std::optional<Token> bos = model.tokenizer().bos();
  if (!bos) {
    fail(ErrorCode::bad_argument, "the prompt is empty, and the model has no BOS to start from");
  }
  return {*bos};
}

}  // namespace

struct Generation::Impl {
  Impl(LanguageModel& source, std::span<const Token> prompt, const GenerationOptions& options)
      : model(source),
        tokenizer(source.tokenizer()),
        run(options.run),
        sequence(checked_prompt(source, prompt)),
        prompt_length(sequence.size()),
        max_tokens(options.max_tokens),
        sampler(options.sampling),
        transcript(options.stop, room() * kBytesPerToken),
        drops_space(tokenizer.adds_space() && tokenizer.is_control(sequence.back())) {
    sequence.reserve(prompt_length + room());
    statistics.reused_tokens = cached_length();
    statistics.seed = sampler.seed();
    finish = reached_limit();
  }

  // How many tokens it may make in all.
  size_t room() const {
    return std::min(max_tokens.value_or(SIZE_MAX), model.context() - prompt_length);
  }

  // How much of the sequence need not be fed. The last token always must, for its logits.
  size_t cached_length() const {
    const std::span<const Token> earlier(sequence.data(), sequence.size() - 1);
    return std::ranges::mismatch(earlier, model.tokens()).in1 - earlier.begin();
  }

  std::optional<Finish> reached_limit() const {
    if (sequence.size() - prompt_length == max_tokens) {
      return Finish::max_tokens;
    }
    return sequence.size() == model.context() ? std::optional(Finish::context_full) : std::nullopt;
  }

  void step() {
    const Clock::time_point start = Clock::now();
    const bool is_prompt = sequence.size() == prompt_length;
    const size_t cached = cached_length();
    const size_t count = std::min(sequence.size() - cached, kTokensPerRun);
    const bool is_last = cached + count == sequence.size();
    model.rewind(cached);
    const std::span<const float> logits =
        model.feed({&sequence[cached], count}, is_last ? 1 : 0, run);
    if (is_last) {
      // A model's output may be padded past its vocabulary.
      accept(sampler.sample(logits.first(std::min(logits.size(), tokenizer.size())), sequence));
    }
    (is_prompt ? statistics.prompt_tokens : statistics.decoded_tokens) += count;
    (is_prompt ? statistics.prompt_seconds : statistics.decode_seconds) +=
        std::chrono::duration<double>(Clock::now() - start).count();
  }

  void accept(Token token) {
    sequence.push_back(token);
    if (tokenizer.ends_generation(token)) {
      finish = Finish::end_token;
    } else if (!tokenizer.is_control(token) && write(tokenizer.piece(token))) {
      finish = Finish::stop_string;
    } else {
      finish = reached_limit();
    }
    if (finish) {
      transcript.close();
    }
  }

  // Returns whether that completed a stop string.
  bool write(std::string_view piece) {
    if (std::exchange(drops_space, false) && piece.starts_with(' ')) {
      piece.remove_prefix(1);
    }
    return transcript.append(piece);
  }

  LanguageModel& model;
  Tokenizer tokenizer;
  RunOptions run;
  Tokens sequence;  // the prompt, and what was made
  size_t prompt_length;
  std::optional<size_t> max_tokens;
  Sampler sampler;
  text::Transcript transcript;
  bool drops_space;  // which the vocabulary puts before a text, and which is no part of it
  std::optional<Finish> finish;
  GenerationStatistics statistics;
};

const char* name_of(Finish finish) {
  constexpr std::array kNames = {"end_token", "stop_string", "max_tokens", "context_full"};
  return kNames.at(static_cast<size_t>(finish));
}

Generation::Generation(LanguageModel& model, std::span<const Token> prompt,
                       const GenerationOptions& options)
    : impl_(with_memory_limit([&] { return std::make_unique<Impl>(model, prompt, options); })) {}

Generation::Generation(LanguageModel& model, std::string_view prompt,
                       const GenerationOptions& options)
    : Generation(model, model.tokenizer().encode(prompt, {.bos = true, .control = true}), options) {
}

Generation::Generation(Generation&& other) noexcept = default;
Generation& Generation::operator=(Generation&& other) noexcept = default;
Generation::~Generation() = default;

std::string_view Generation::step() {
  const size_t given = text().size();
  if (!finish()) {
    impl_->step();
  }
  return text().substr(given);
}

std::optional<Finish> Generation::finish() const {
  return impl_->finish;
}

std::string_view Generation::text() const {
  return impl_->transcript.settled();
}

std::span<const Token> Generation::tokens() const {
  return std::span(impl_->sequence).subspan(impl_->prompt_length);
}

const GenerationStatistics& Generation::statistics() const {
  return impl_->statistics;
}

}  // namespace trivet
