#include "import/gguf/decoder.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/integer.h"
#include "trivet/import.h"

namespace trivet::gguf {
namespace {

constexpr int64_t kPage = op::CachedAttention::kPage;

// Well above any model's, and small enough that no product of sizes overflows.
constexpr int64_t kMostHeads = 1 << 16;
constexpr int64_t kDeepestHead = 1 << 16;

BlockWeights whole_matrix(Weights& weights, const std::string& name, int64_t depth) {
  const int64_t rows = weights.rows_of(name);
  return weights.matrix(name, rows, depth, {.count = rows});
}

Value floats(Graph& graph, const std::vector<float>& values) {
  return graph.constant(Tensor::from({std::ssize(values)}, values));
}

}  // namespace

Sizes::Sizes(const Settings& settings)
    : layers(settings.count("block_count")),
      width(settings.count("embedding_length")),
      hidden(settings.count("feed_forward_length")),
      heads(settings.count("attention.head_count")),
      groups(settings.count("attention.head_count_kv", heads)),
      depth(settings.count("attention.key_length", std::max<int64_t>(width / heads, 1))) {
  if (heads > kMostHeads || depth > kDeepestHead) {
    fail(ErrorCode::limit, "the model has {} heads of {}, and the limits are {} and {}", heads,
         depth, kMostHeads, kDeepestHead);
  }
  if (heads % groups != 0) {
    fail(ErrorCode::malformed, "{} heads cannot share {} heads of keys and values", heads, groups);
  }
  if (settings.count("attention.value_length", depth) != depth) {
    throw UnsupportedModel({{"keys and values of different lengths", 1}});
  }
}

Decoder::Decoder(Graph& graph, const Settings& settings, Weights& weights)
    : graph_(graph),
      settings_(settings),
      weights_(weights),
      sizes_(settings),
      tokens_(graph.input("tokens", DataType::i32, {Dim::symbol("count")})),
      position_(graph.input("position", DataType::i32, {})),
      wanted_(graph.input("wanted", DataType::i32, {Dim::symbol("rows")})),
      embeddings_(whole_matrix(weights, "token_embd.weight", sizes_.width)) {}

int64_t Decoder::rotated() const {
  const int64_t count = settings_.count("rope.dimension_count", sizes_.depth);
  if (count % 2 != 0 || count > sizes_.depth) {
    fail(ErrorCode::malformed, "{} of a head's {} elements cannot be rotated", count, sizes_.depth);
  }
  return count;
}

void Decoder::enter_layer(int64_t layer) {
  layer_ = layer;
  prefix_ = fmt::format("blk.{}.", layer);
}

Value Decoder::vector(const std::string& name, int64_t size, const RowChoice& choice) {
  const std::vector<float> all = weights_.floats(name, size);
  std::vector<float> chosen(choice.count);
  for (int64_t i = 0; i < choice.count; ++i) {
    chosen[i] = all[choice[i]];
  }
  return floats(graph_, chosen);
}

Value Decoder::norm(const std::string& name, Value x, const op::LayerNorm& options) {
  const std::string tensor = prefix_ + name;
  const int64_t size = x.shape().back().value();
  const auto row = [&](const char* part) { return vector(tensor + part, size, {size}); };
  const Value scale = row(".weight");
  const Value bias = weights_.has(tensor + ".bias") ? row(".bias") : Value();
  graph_.set_source(tensor);
  return trivet::layer_norm(x, scale, bias, options);
}

Value Decoder::rms_norm(const std::string& name, Value x) {
  const auto epsilon = static_cast<float>(settings_.real("attention.layer_norm_rms_epsilon"));
  return norm(name, x, {.epsilon = epsilon, .centred = false});
}

Value Decoder::layer_norm(const std::string& name, Value x) {
  return norm(name, x,
              {.epsilon = static_cast<float>(settings_.real("attention.layer_norm_epsilon"))});
}

Value Decoder::product(const std::string& name, int64_t rows, const RowChoice& choice, Value x,
                       Value residual) {
  const std::string tensor = prefix_ + name;
  const bool is_tied = tensor == "output" && !weights_.has("output.weight");
  const BlockWeights matrix =
      is_tied ? embeddings_
              : weights_.matrix(tensor + ".weight", rows, x.shape().back().value(), choice);
  const Value bias =
      weights_.has(tensor + ".bias") ? vector(tensor + ".bias", rows, choice) : Value();
  graph_.set_source(tensor);
  return apply(op::BlockMatMul{matrix.type}, {x, graph_.constant(matrix.bytes), bias, residual});
}

Value Decoder::look_up(const BlockWeights& table, Value indices) {
  return apply(op::BlockGather{table.type}, {graph_.constant(table.bytes), indices});
}

Value Decoder::embed_tokens() {
  graph_.set_source("token_embd");
  return look_up(embeddings_, tokens_);
}

Value Decoder::positions(DataType dtype) {
  const Value count = squeeze(axis_size(tokens_, 0), {0});
  const Value steps = apply(op::Range{}, {integer(graph_, 0), count, integer(graph_, 1)});
  return cast(steps, dtype) + cast(position_, dtype);
}

Value Decoder::embed_positions() {
  graph_.set_source("position_embd");
  return look_up(whole_matrix(weights_, "position_embd.weight", sizes_.width),
                 positions(DataType::i32));
}

Decoder::Angles Decoder::angles_for(const Rope& rope) {
  if (const auto known = std::ranges::find(angles_, rope, &Angles::rope); known != angles_.end()) {
    return *known;
  }
  graph_.set_source(prefix_ + "angles");
  Value frequencies = floats(graph_, rope.frequencies);
  if (!rope.long_frequencies.empty()) {
    const Value original_pages = integer(graph_, ceil_divide(rope.original_length, kPage));
    const Value pages = axis_size(graph_.states().back().value, 0);
    frequencies = select(binary(BinaryFunction::less, original_pages, pages),
                         floats(graph_, rope.long_frequencies), frequencies);
  }
  const Value angles = unsqueeze(positions(DataType::f32), {1}) * frequencies;
  const Value magnitude = scalar_like(angles, rope.magnitude);
  return angles_.emplace_back(Angles{rope, unary(UnaryFunction::cos, angles) * magnitude,
                                     unary(UnaryFunction::sin, angles) * magnitude});
}

Value Decoder::rotate(Value heads, const Rope& rope) {
  const Angles angles = angles_for(rope);
  graph_.set_source(prefix_ + "rope");
  return apply(op::Rotate{}, {heads, angles.cosines, angles.sines});
}

// The three products are neighbours, so that they round their rows once.
std::array<Value, 3> Decoder::project_heads(Value x, const AttentionOptions& options) {
  constexpr std::array kNames = {"attn_q", "attn_k", "attn_v"};
  const std::array heads = {sizes_.heads, sizes_.groups, sizes_.groups};
  const bool is_joined = weights_.has(prefix_ + "attn_qkv.weight");
  const int64_t joined_rows = (sizes_.heads + (2 * sizes_.groups)) * sizes_.depth;
  std::array<Value, 3> results;
  for (int64_t i = 0, first = 0; i < 3; ++i) {
    const RowChoice choice{.count = heads[i] * sizes_.depth,
                           .first = first,
                           .head = sizes_.depth,
                           .rotated = options.rotates_neighbours && i < 2 ? rotated() : 0};
    results[i] = is_joined ? product("attn_qkv", joined_rows, choice, x)
                           : product(kNames[i], choice.count, choice, x);
    first += is_joined ? choice.count : 0;
  }
  graph_.set_source(prefix_ + "heads");
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = reshape(results[i], {-1, heads[i], sizes_.depth});
  }
  return results;
}

Value Decoder::attention(Value x, const AttentionOptions& options, Value residual) {
  const int64_t half_page = kPage * sizes_.depth;
  const Value cache = graph_.state(
      prefix_ + "cache", Constant(Tensor(DataType::f16, {0, sizes_.groups, 2, half_page})),
      {Dim::symbol("pages"), sizes_.groups, 2, half_page});
  auto [query, key, value] = project_heads(x, options);
  if (options.normalizes_heads) {
    query = rms_norm("attn_q_norm", query);
    key = rms_norm("attn_k_norm", key);
  }
  if (options.rope) {
    query = rotate(query, *options.rope);
    key = rotate(key, *options.rope);
  }
  graph_.set_source(prefix_ + "attention");
  const float scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(sizes_.depth)));
  const Node node =
      graph_.add(op::CachedAttention{scale, options.window}, {query, key, value, cache, position_});
  graph_.assign(cache, node.output(1));
  const Value heads = needed_rows(reshape(node.output(0), {-1, sizes_.heads * sizes_.depth}));
  return product("attn_output", sizes_.width, {sizes_.width}, heads,
                 residual ? needed_rows(residual) : Value());
}

Value Decoder::needed_rows(Value x) const {
  return layer_ == sizes_.layers - 1 ? gather(x, wanted_) : x;
}

Value Decoder::feed_forward(Value x, const Activation& activation, Gate gate, Value residual) {
  const int64_t hidden = sizes_.hidden;
  const int64_t rows = gate == Gate::joined ? 2 * hidden : hidden;
  const Value first = product(gate == Gate::apart ? "ffn_gate" : "ffn_up", rows, {hidden}, x);
  const Value second = gate != Gate::none
                           ? product("ffn_up", rows, {.count = hidden, .first = rows - hidden}, x)
                           : Value();
  graph_.set_source(prefix_ + "ffn_activation");
  const Value active = apply(op::Unary{activation}, {first});
  return product("ffn_down", sizes_.width, {sizes_.width}, second ? active * second : active,
                 residual);
}

Value Decoder::logits(Value x) {
  const int64_t vocabulary = embeddings_.type.columns;
  return product("output", vocabulary, {vocabulary}, x);
}

}  // namespace trivet::gguf
