// trivet perplexity: how well a language model predicts a text.

#include "trivet/perplexity.h"

#include <algorithm>

#include "analysis/json.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/model.h"
#include "cli/progress.h"
#include "cli/read.h"
#include "cli/text.h"
#include "text/cache.h"

namespace trivet::cli {
namespace {

Perplexity measure(LanguageModel& model, const std::string& text, size_t max_chunks) {
  std::optional<Progress> progress;
  const auto show = [&](size_t done, size_t chunks) {
    if (done == 0) {
      progress.emplace(chunks);
    } else {
      progress->advance();
    }
  };
  return trivet::perplexity(model, text, {model.context(), max_chunks, show});
}

}  // namespace

void perplexity(const CommonOptions& common, const PerplexityCommandOptions& options) {
  const std::string text = read_text(options.text);
  const Program program = open_language_model(common);
  const size_t usual = std::min(kPerplexityChunk, text::choose_context(program));
  LanguageModel model(program, {options.chunk > 0 ? options.chunk : usual, common.executor});
  const Perplexity found = measure(model, text, options.max_chunks);
  if (common.json) {
    const Json report = Json::object({
        {"perplexity", found.value},
        {"standard_error", found.standard_error},
        {"chunk", found.chunk},
        {"chunks", found.chunks},
        {"scored_tokens", found.scored_tokens},
    });
    return print(report);
  }
  print_table({
      {"perplexity", fmt::format("{:.4f} +/- {:.4f}", found.value, found.standard_error)},
      {"scored", fmt::format("{}, in {} of {}", count_of(found.scored_tokens, "token"),
                             count_of(found.chunks, "chunk"), found.chunk)},
  });
}

}  // namespace trivet::cli
