// trivet generate: continues a text, and prints it as it comes.

#include <algorithm>
#include <cstdio>

#include "analysis/json.h"
#include "base/ctrl_c.h"
#include "base/error.h"
#include "base/file.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/model.h"
#include "cli/read.h"
#include "cli/text.h"
#include "text/cache.h"

namespace trivet::cli {
namespace {

// A count of tokens that is asked for outright may take a model past a short trained length.
size_t context_for(const Program& program, const GenerateOptions& options,
                   const std::string& prompt) {
  const size_t usual = text::choose_context(program, options.context);
  const std::optional<size_t> count = options.generation.max_tokens;
  if (options.context > 0 || !count || usual == kDefaultContext) {
    return usual;
  }
  const Tokens tokens =
      Tokenizer(program.metadata()).encode(prompt, {.bos = true, .control = true});
  const size_t needed = std::max<size_t>(tokens.size(), 1) + *count;
  const size_t context = std::min({needed, kDefaultContext, text::longest_context(program)});
  if (context > usual) {
    complain(fmt::format("warning: the text may pass the {} tokens that the model was trained on",
                         usual));
  }
  return std::max(context, usual);
}

// With control characters escaped, but for those that lay out text.
std::string for_terminal(std::string_view text) {
  std::string result;
  for (size_t at = 0; (at = text.find_first_of("\t\r\n")) != std::string_view::npos;) {
    result += printable(text.substr(0, at)) + text[at];
    text.remove_prefix(at + 1);
  }
  return result + printable(text);
}

void write(std::string_view text) {
  static const bool is_screen = is_terminal(stdout);
  fmt::print("{}", is_screen ? for_terminal(text) : text);
  if (std::fflush(stdout) != 0) {
    fail(ErrorCode::bad_argument, "cannot write to standard output");
  }
}

// Until it has finished, or is cancelled.
void take_steps(Generation& generation, bool prints) {
  try {
    while (!generation.finish()) {
      const std::string_view piece = generation.step();
      write(prints ? piece : "");
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::cancelled) {
      write(prints ? "\n" : "");  // the message gets a line of its own
      throw;
    }
  }
}

double rate(size_t tokens, double seconds) {
  return tokens > 0 ? static_cast<double>(tokens) / seconds : 0;
}

void print_summary(const Generation& generation, const LanguageModel& model,
                   const Sampling& sampling) {
  if (generation.finish() == Finish::context_full) {
    complain(fmt::format("stopped: the context of {} is full; see --context",
                         count_of(model.context(), "token")));
  }
  const GenerationStatistics& spent = generation.statistics();
  fmt::print(stderr, "prompt: {}, {:.1f} tokens/s; generated: {}, {:.1f} tokens/s{}\n",
             count_of(spent.prompt_tokens, "token"),
             rate(spent.prompt_tokens, spent.prompt_seconds),
             count_of(generation.tokens().size(), "token"),
             rate(spent.decoded_tokens, spent.decode_seconds),
             sampling.temperature > 0 ? fmt::format("; seed {}", spent.seed) : "");
}

void print_json(const Generation& generation) {
  const GenerationStatistics& spent = generation.statistics();
  const Json report = Json::object({
      {"text", std::string(generation.text())},
      {"ids", Json::array(generation.tokens(), [](Token token) { return int64_t{token}; })},
      {"finish", generation.finish() ? name_of(*generation.finish()) : "interrupted"},
      {"seed", size_t{spent.seed}},
      {"prompt_tokens", spent.prompt_tokens},
      {"prompt_tokens_per_second", rate(spent.prompt_tokens, spent.prompt_seconds)},
      {"decode_tokens_per_second", rate(spent.decoded_tokens, spent.decode_seconds)},
  });
  print(report);
}

}  // namespace

void generate(const CommonOptions& common, const GenerateOptions& options) {
  const std::string prompt = read_prompt(options.prompt);
  const Program program = open_language_model(common);
  LanguageModel model(program, {context_for(program, options, prompt), common.executor});
  const CtrlC ctrl_c;
  GenerationOptions wanted = options.generation;
  wanted.run.stop = ctrl_c.token();
  Generation generation(model, prompt, wanted);

  if (common.json) {
    take_steps(generation, false);
    print_json(generation);
  } else {
    write(valid_utf8(prompt));
    take_steps(generation, true);
    write("\n");
  }
  print_summary(generation, model, wanted.sampling);
  if (ctrl_c.was_pressed()) {
    throw Interrupted();
  }
}

}  // namespace trivet::cli
