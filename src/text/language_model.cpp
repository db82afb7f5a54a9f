#include "trivet/language_model.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "text/cache.h"

namespace trivet {
namespace {

// A device that is lost more often than this within one call will not get through it.
constexpr int kMaxRebuilds = 2;

// The graph's inputs, in order.
enum Input : size_t { tokens_input, position_input, wanted_input };
constexpr std::array kInputNames = {"tokens", "position", "wanted"};

bool has_known_sizes_after_first(const TensorInfo& info) {
  return info.shape && !info.shape->empty() &&
         std::all_of(info.shape->begin() + 1, info.shape->end(), std::mem_fn(&Dim::is_known));
}

Program checked(Program program) {
  if (!is_language_model(program)) {
    fail(ErrorCode::bad_argument, "the model is not a language model from a GGUF file");
  }
  return program;
}

}  // namespace

struct LanguageModel::Impl {
  Impl(Program program, const LanguageModelOptions& options)
      : context(text::choose_context(program, options.context)),
        vocabulary_size(program.outputs().front().shape->back().value()),
        executor(std::move(program), options.executor),
        rows(kTokensPerRun) {
    tokens.reserve(context);
    std::iota(rows.begin(), rows.end(), 0);
    for (const char* name : kInputNames) {
      inputs.push_back({name});
    }
  }

  void bind(Input input, std::span<const int32_t> values) {
    const std::array shape = {std::ssize(values)};
    inputs[input].tensor.refer_to(DataType::i32, shape, values.data());
  }

  // Adds the next `count` tokens to the cache, and gives the logits of the last `wanted` of them.
  std::span<const float> run(size_t count, size_t wanted, const RunOptions& options) {
    const auto position = static_cast<int32_t>(*cached);
    bind(tokens_input, {&tokens[position], count});
    bind(wanted_input, std::span(rows).first(count).last(wanted));
    inputs[position_input].tensor.refer_to(DataType::i32, {}, &position);
    executor.run(inputs, outputs, options);
    const Tensor& logits = outputs.front().tensor;
    if (std::cmp_not_equal(logits.size(), wanted * vocabulary_size)) {
      fail(ErrorCode::malformed, "the model gives the logits {} for {} tokens",
           to_string(logits.shape()), wanted);
    }
    *cached += count;
    return logits.values<float>();
  }

  // Brings the cache up to the tokens, and gives the logits of the last `wanted` of those.
  std::span<const float> catch_up(size_t wanted, const RunOptions& options) {
    if (!cached) {
      text::make_cache(executor, context);
      cached = 0;
    }
    const size_t first_wanted = tokens.size() - wanted;
    gathered = std::vector<float>();
    while (*cached < tokens.size()) {
      const size_t end = std::min(*cached + kTokensPerRun, tokens.size());
      const size_t wanted_here = end - std::clamp(first_wanted, *cached, end);
      const std::span<const float> logits = run(end - *cached, wanted_here, options);
      if (end == tokens.size() && wanted_here == wanted) {
        return logits;
      }
      gathered.insert(gathered.end(), logits.begin(), logits.end());
    }
    return gathered;
  }

  std::span<const float> catch_up_despite_losses(size_t wanted, const RunOptions& options) {
    for (int rebuilds = 0;; ++rebuilds) {
      try {
        return catch_up(wanted, options);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::device_lost) {
          throw;
        }
        cached.reset();
        if (rebuilds == kMaxRebuilds) {
          throw;
        }
      }
    }
  }

  size_t context;
  size_t vocabulary_size;
  Executor executor;
  std::optional<Tokenizer> tokenizer;
  Tokens tokens;
  std::optional<size_t> cached;  // how many of them the cache holds, if there is one
  std::vector<int32_t> rows;     // 0, 1, 2 and so on
  NamedTensors inputs;
  NamedTensors outputs;
  std::vector<float> gathered;  // logits from several runs
};

bool is_language_model(const Program& program) {
  const std::vector<TensorInfo>& outputs = program.outputs();
  return std::ranges::equal(program.inputs(), kInputNames, std::equal_to(), &TensorInfo::name) &&
         outputs.size() == 1 && has_known_sizes_after_first(outputs.front()) &&
         outputs.front().shape->size() == 2 &&
         std::ranges::all_of(program.states(), has_known_sizes_after_first);
}

LanguageModel::LanguageModel(Program program, const LanguageModelOptions& options)
    : impl_(with_memory_limit(
          [&] { return std::make_unique<Impl>(checked(std::move(program)), options); })) {}

LanguageModel::LanguageModel(LanguageModel&& other) noexcept = default;
LanguageModel& LanguageModel::operator=(LanguageModel&& other) noexcept = default;
LanguageModel::~LanguageModel() = default;

std::span<const float> LanguageModel::feed(std::span<const Token> tokens, size_t rows,
                                           const RunOptions& options) {
  const size_t held = impl_->tokens.size();
  if (rows > tokens.size()) {
    fail(ErrorCode::bad_argument, "the logits of {} tokens are wanted, but {} are given", rows,
         tokens.size());
  }
  if (tokens.size() > context() - held) {
    fail(ErrorCode::limit, "the context of {} tokens holds {} already, and has no room for {} more",
         context(), held, tokens.size());
  }
  for (const Token token : tokens) {
    if (token < 0 || static_cast<size_t>(token) >= vocabulary_size()) {
      fail(ErrorCode::bad_argument, "there is no token {} in a vocabulary of {}", token,
           vocabulary_size());
    }
  }
  std::ranges::copy(tokens, std::back_inserter(impl_->tokens));
  try {
    return with_memory_limit([&] { return impl_->catch_up_despite_losses(rows, options); });
  } catch (...) {
    rewind(held);
    throw;
  }
}

void LanguageModel::rewind(size_t count) {
  if (count > impl_->tokens.size()) {
    fail(ErrorCode::bad_argument, "cannot keep {} tokens: the model holds {}", count,
         impl_->tokens.size());
  }
  impl_->tokens.resize(count);
  if (impl_->cached > count) {
    impl_->cached = count;
  }
}

std::span<const Token> LanguageModel::tokens() const {
  return impl_->tokens;
}

size_t LanguageModel::context() const {
  return impl_->context;
}

size_t LanguageModel::vocabulary_size() const {
  return impl_->vocabulary_size;
}

const Tokenizer& LanguageModel::tokenizer() const {
  if (!impl_->tokenizer) {
    impl_->tokenizer.emplace(impl_->executor.program().metadata());
  }
  return *impl_->tokenizer;
}

const Executor& LanguageModel::executor() const {
  return impl_->executor;
}

}  // namespace trivet
