#include "import/gguf/architectures.h"

#include <cmath>

#include "base/error.h"

namespace trivet::gguf {
namespace {

constexpr Activation kSilu{UnaryFunction::silu, 1};
constexpr Activation kGelu{UnaryFunction::gelu_tanh};

// Each layer adds attention, and then a gated network, of its normalised input.
Value llama_like(Decoder& model, const AttentionOptions& options, Gate gate = Gate::apart) {
  Value x = model.embed_tokens();
  for (int64_t layer = 0; layer < model.sizes().layers; ++layer) {
    model.enter_layer(layer);
    x = model.attention(model.rms_norm("attn_norm", x), options, x);
    x = model.feed_forward(model.rms_norm("ffn_norm", x), kSilu, gate, x);
  }
  model.leave_layers();
  return model.logits(model.rms_norm("output_norm", x));
}

Value llama(Decoder& model) {
  return llama_like(model, {.rope = model.rope(), .rotates_neighbours = true});
}

Value qwen2(Decoder& model) {
  return llama_like(model, {.rope = model.rope()});
}

Value qwen3(Decoder& model) {
  return llama_like(model, {.rope = model.rope(), .normalizes_heads = true});
}

// Converters have written its sliding window wrongly, so, as in llama.cpp, it has none.
Value phi3(Decoder& model) {
  return llama_like(model, {.rope = model.rope()}, Gate::joined);
}

// The pattern is a flag for each layer, or a period whose last layer sees everything.
bool slides(const Decoder& model, int64_t layer) {
  const std::string key = "attention.sliding_window_pattern";
  const std::vector<int64_t> pattern = model.settings().list(key, 6);
  if (pattern.size() == 1 && pattern[0] >= 0) {
    return pattern[0] == 0 || (layer + 1) % pattern[0] != 0;
  }
  if (std::ssize(pattern) != model.sizes().layers) {
    fail(ErrorCode::malformed, "'{}' must be a period, or a flag for each of the {} layers",
         model.settings().name_of(key), model.sizes().layers);
  }
  return pattern[layer] != 0;
}

Value gemma3(Decoder& model) {
  const Settings& settings = model.settings();
  const Sizes& sizes = model.sizes();
  AttentionOptions global{.rope = model.rope(), .normalizes_heads = true};
  if (constexpr int64_t kLayersOf27B = 62; sizes.layers == kLayersOf27B) {  // no key says so
    global.scale = std::sqrt(static_cast<float>(sizes.heads) / static_cast<float>(sizes.width));
  }
  AttentionOptions local = global;
  local.window = settings.count("attention.sliding_window", 0);
  local.rope = plain_rope(settings.positive("rope.freq_base_swa", 10000), model.rotated());

  Value x = model.embed_tokens();
  x = x * scalar_like(x, std::sqrt(sizes.width));
  for (int64_t layer = 0; layer < sizes.layers; ++layer) {
    model.enter_layer(layer);
    const AttentionOptions& options = local.window > 0 && slides(model, layer) ? local : global;
    Value y = model.attention(model.rms_norm("attn_norm", x), options);
    y = model.rms_norm("post_attention_norm", y);
    x = model.needed_rows(x) + y;
    y = model.feed_forward(model.rms_norm("ffn_norm", x), kGelu, Gate::apart);
    x = x + model.rms_norm("post_ffw_norm", y);
  }
  model.leave_layers();
  const Value logits = model.logits(model.rms_norm("output_norm", x));
  const double cap = settings.real("final_logit_softcapping", 0);
  return cap > 0 ? unary(UnaryFunction::tanh, logits * scalar_like(logits, 1 / cap)) *
                       scalar_like(logits, cap)
                 : logits;
}

Value gpt2(Decoder& model) {
  Value x = model.embed_tokens();
  x = x + model.embed_positions();
  for (int64_t layer = 0; layer < model.sizes().layers; ++layer) {
    model.enter_layer(layer);
    x = model.attention(model.layer_norm("attn_norm", x), {}, x);
    x = model.feed_forward(model.layer_norm("ffn_norm", x), kGelu, Gate::none, x);
  }
  model.leave_layers();
  return model.logits(model.layer_norm("output_norm", x));
}

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"llama", llama},
    {"qwen2", qwen2},
    {"qwen3", qwen3},
    {"gemma3", gemma3},
    {"phi3", phi3},
    {"gpt2", gpt2},
});

}  // namespace

std::span<const Architecture> architectures() {
  return kArchitectures;
}

}  // namespace trivet::gguf
