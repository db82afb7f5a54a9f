#include "c_api/boundary.h"
#include "c_api/executor.h"
#include "c_api/program.h"
#include "c_api/tokenizer.h"
#include "trivet/generation.h"
#include "trivet/perplexity.h"

// NOLINTBEGIN(readability-identifier-naming)
struct trivet_language_model {
  std::shared_ptr<trivet::LanguageModel> model;
};

struct trivet_generation {
  std::shared_ptr<trivet::LanguageModel> model;
  trivet::Generation generation;
  trivet_generation_state state;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using trivet::c_api::array;
using trivet::c_api::create;
using trivet::c_api::guarded;
using trivet::c_api::present;

static_assert(TRIVET_FINISH_CONTEXT_FULL == static_cast<int>(trivet::Finish::context_full) + 1);

trivet::LanguageModel& model_of(const trivet_language_model* handle) {
  return *present(handle, "model")->model;
}

trivet::GenerationOptions read_generation_options(const trivet_generation_options* options) {
  const trivet_generation_options given = trivet::c_api::read_options(options);
  trivet::GenerationOptions wanted{
      .sampling = {.repeat_penalty = given.repeat_penalty != 0 ? given.repeat_penalty : 1,
                   .top_k = given.top_k,
                   .top_p = given.top_p != 0 ? given.top_p : 1,
                   .min_p = given.min_p,
                   .temperature = given.temperature},
      .stop = trivet::c_api::texts(given.stop, given.stop_count, "stop")};
  if (given.max_tokens > 0) {
    wanted.max_tokens = given.max_tokens;
  }
  if (given.seed != 0) {
    wanted.sampling.seed = given.seed;
  }
  if (given.repeat_window > 0) {
    wanted.sampling.repeat_window = given.repeat_window;
  }
  if (given.timeout != 0) {
    wanted.run.deadline = trivet::deadline_after(given.timeout);
  }
  return wanted;
}

trivet::PerplexityOptions read_perplexity_options(const trivet_perplexity_options* options) {
  const trivet_perplexity_options given = trivet::c_api::read_options(options);
  trivet::PerplexityOptions wanted{.chunk = given.chunk, .max_chunks = given.max_chunks};
  if (given.timeout != 0) {
    wanted.run.deadline = trivet::deadline_after(given.timeout);
  }
  return wanted;
}

trivet_generation_state state_of(const trivet::Generation& generation, std::string_view piece) {
  const std::optional<trivet::Finish> finish = generation.finish();
  const trivet::GenerationStatistics& spent = generation.statistics();
  return {.finish = static_cast<trivet_finish>(finish ? static_cast<int>(*finish) + 1 : 0),
          .text = generation.text().data(),
          .text_bytes = generation.text().size(),
          .piece = piece.data(),
          .piece_bytes = piece.size(),
          .tokens = generation.tokens().data(),
          .token_count = generation.tokens().size(),
          .reused_tokens = spent.reused_tokens,
          .prompt_tokens = spent.prompt_tokens,
          .prompt_seconds = spent.prompt_seconds,
          .decoded_tokens = spent.decoded_tokens,
          .decode_seconds = spent.decode_seconds,
          .seed = spent.seed};
}

}  // namespace

trivet_status trivet_language_model_create(const trivet_program* program, size_t context,
                                           const trivet_executor_options* options,
                                           trivet_language_model** model) {
  return create(model, "model", [&] {
    const trivet::LanguageModelOptions wanted{context,
                                              trivet::c_api::read_executor_options(options)};
    return trivet_language_model{
        std::make_shared<trivet::LanguageModel>(present(program, "program")->program, wanted)};
  });
}

void trivet_language_model_free(trivet_language_model* model) {
  delete model;
}

trivet_status trivet_language_model_tokenizer(const trivet_language_model* model,
                                              trivet_tokenizer** tokenizer) {
  return create(tokenizer, "tokenizer",
                [&] { return trivet_tokenizer{model_of(model).tokenizer()}; });
}

size_t trivet_language_model_context(const trivet_language_model* model) {
  return model != nullptr ? model->model->context() : 0;
}

size_t trivet_language_model_vocabulary_size(const trivet_language_model* model) {
  return model != nullptr ? model->model->vocabulary_size() : 0;
}

const int32_t* trivet_language_model_tokens(const trivet_language_model* model, size_t* count) {
  const auto tokens = model != nullptr ? model->model->tokens() : std::span<const int32_t>();
  if (count != nullptr) {
    *count = tokens.size();
  }
  return tokens.data();
}

trivet_status trivet_language_model_feed(trivet_language_model* model,
                                         const trivet_run_options* options, const int32_t* tokens,
                                         size_t count, size_t rows, const float** logits) {
  return guarded([&] {
    const float* found =
        model_of(model)
            .feed(array(tokens, count, "tokens"), rows, trivet::c_api::read_run_options(options))
            .data();
    if (logits != nullptr) {
      *logits = found;
    }
  });
}

trivet_status trivet_language_model_rewind(trivet_language_model* model, size_t count) {
  return guarded([&] { model_of(model).rewind(count); });
}

trivet_status trivet_perplexity(trivet_language_model* model, const char* text, size_t bytes,
                                const trivet_perplexity_options* options, double* perplexity,
                                double* standard_error) {
  return guarded([&] {
    present(perplexity, "perplexity");
    const trivet::Perplexity found =
        trivet::perplexity(model_of(model), {array(text, bytes, "text").data(), bytes},
                           read_perplexity_options(options));
    *perplexity = found.value;
    if (standard_error != nullptr) {
      *standard_error = found.standard_error;
    }
  });
}

trivet_status trivet_generation_create(trivet_language_model* model, const int32_t* prompt,
                                       size_t count, const trivet_generation_options* options,
                                       trivet_generation** generation) {
  return create(generation, "generation", [&] {
    trivet::Generation made(model_of(model), array(prompt, count, "prompt"),
                            read_generation_options(options));
    const trivet_generation_state state = state_of(made, "");
    return trivet_generation{model->model, std::move(made), state};
  });
}

void trivet_generation_free(trivet_generation* generation) {
  delete generation;
}

trivet_status trivet_generation_step(trivet_generation* generation) {
  return guarded([&] {
    trivet::Generation& own = present(generation, "generation")->generation;
    generation->state.piece_bytes = 0;  // should the step fail
    generation->state = state_of(own, own.step());
  });
}

const trivet_generation_state* trivet_generation_get_state(const trivet_generation* generation) {
  return generation != nullptr ? &generation->state : nullptr;
}
