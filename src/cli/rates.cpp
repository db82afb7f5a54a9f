#include "cli/rates.h"

#include <algorithm>
#include <random>

#include "analysis/json.h"
#include "base/error.h"
#include "cli/fallbacks.h"
#include "cli/model.h"
#include "cli/stopwatch.h"
#include "cli/text.h"
#include "text/cache.h"

namespace trivet::cli {
namespace {

constexpr size_t kPromptTokens = 512;
constexpr size_t kDecodedTokens = 128;
constexpr size_t kRuns = 3;

// In tokens a second, or 0 if there were no tokens.
struct Rate {
  size_t tokens = 0;
  double best = 0;
  double median = 0;
};

Tokens random_tokens(const LanguageModel& model, size_t count) {
  std::minstd_rand engine;
  Tokens tokens(count);
  std::ranges::generate(tokens, [&] { return engine() % model.vocabulary_size(); });
  return tokens;
}

// Feeds `count` tokens after those that the model holds, `step` at a time.
Rate measure(LanguageModel& model, size_t count, size_t step, size_t runs) {
  if (count == 0) {
    return {};
  }
  const Tokens tokens = random_tokens(model, count);
  const size_t depth = model.tokens().size();
  const auto time_first = [&](size_t total) {
    const Stopwatch watch;
    for (size_t done = 0; done < total; done += step) {
      model.feed({&tokens[done], step});
    }
    model.rewind(depth);
    return static_cast<double>(total) / watch.seconds();
  };
  time_first(step);  // which binds, and brings in the weights
  std::vector<double> rates(runs);
  std::ranges::generate(rates, [&] { return time_first(count); });
  std::ranges::sort(rates);
  return {count, rates.back(), (rates[runs / 2] + rates[(runs - 1) / 2]) / 2};
}

std::string describe(const Rate& rate) {
  return rate.tokens == 0 ? "not timed"
                          : fmt::format("{:.1f} tokens/s, at best {:.1f}, over {}", rate.median,
                                        rate.best, count_of(rate.tokens, "token"));
}

}  // namespace

void bench_rates(const Program& program, double open_seconds, const CommonOptions& common,
                 const BenchOptions& options) {
  if (!options.inputs.files.empty() || !common.shapes.empty()) {
    fail(ErrorCode::bad_argument,
         "a language model takes --prompt-tokens and --decode-tokens, not inputs");
  }
  const size_t trained = text::choose_context(program);
  const size_t prompt_tokens = options.rates.prompt.value_or(std::min(kPromptTokens, trained));
  const size_t decoded_tokens = options.rates.decode.value_or(std::min(kDecodedTokens, trained));
  const size_t depth = options.rates.depth.value_or(0);
  const size_t runs = options.runs > 0 ? options.runs : kRuns;

  LanguageModel model(program, {depth + std::max(prompt_tokens, decoded_tokens), common.executor});
  model.feed(random_tokens(model, depth), 0);
  const Rate prompt = measure(model, prompt_tokens, prompt_tokens, runs);
  const Rate decode = measure(model, decoded_tokens, 1, runs);

  warn_of_fallbacks(program);
  const int threads = model.executor().threads();
  if (common.json) {
    const Json report = Json::object({
        {"threads", int64_t{threads}},
        {"instruction_set", program.instruction_set()},
        {loads(common) ? "load_seconds" : "compile_seconds", open_seconds},
        {"runs", runs},
        {"depth", depth},
        {"prompt_tokens", prompt.tokens},
        {"prompt_tokens_per_second", prompt.median},
        {"decode_tokens", decode.tokens},
        {"decode_tokens_per_second", decode.median},
    });
    return print(report);
  }
  print_table({
      {"threads", fmt::format("{}, {}", threads, program.instruction_set())},
      {loads(common) ? "load" : "compile", format_seconds(open_seconds)},
      {"runs", fmt::format("{}, at a depth of {}", runs, count_of(depth, "token"))},
      {"prompt", describe(prompt)},
      {"decode", describe(decode)},
  });
}

}  // namespace trivet::cli
