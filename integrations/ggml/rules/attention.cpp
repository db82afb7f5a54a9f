// Softmax and flash attention.
#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

// Their second parameter is ALiBi's greatest bias.
bool has_slopes(const ggml_tensor& node) {
  return std::bit_cast<float>(node.op_params[1]) > 0;
}

bool takes_softmax(const ggml_tensor& node) {
  return holds_floats(node) && !has_slopes(node);
}

void translate_softmax(Translator& translator, const Step& step) {
  const Axes& sizes = step.result.sizes;
  Value scores = translator.floats(step.sources[0]);
  scores = scores * scalar_like(scores, step.real(0));
  if (const View& mask = step.sources[1]) {
    scores =
        scores + cast(translator.repeated(mask.narrowed(2, 0, sizes[2]), sizes), DataType::f32);
  }
  translator.write(step.result, softmax(scores));
}

bool takes_attention(const ggml_tensor& node) {
  const ggml_tensor& query = *node.src[0];
  const ggml_tensor& key = *node.src[1];
  const ggml_tensor& value = *node.src[2];
  const ggml_tensor* mask = node.src[3];
  const bool suits_mask = mask == nullptr || (mask->ne[0] == key.ne[1] &&
                                              mask->ne[1] >= query.ne[1] && mask->ne[2] == 1);
  return query.type == GGML_TYPE_F32 && key.type == GGML_TYPE_F16 && value.type == GGML_TYPE_F16 &&
         key.ne[1] == value.ne[1] && key.ne[2] == value.ne[2] && suits_mask && !has_slopes(node);
}

// The sequences of a cache lie apart, each with more positions than are in use. Where the keys and
// the values can take those in and be dense, they do, and are not copied.
void take_in_gaps(const Translator& translator, View& keys, View& values) {
  const auto grown = [&](View view) {
    view.sizes[1] = keys.strides[0] / (keys.sizes[2] * keys.sizes[3]);
    return view;
  };
  const auto can_grow = [&](const View& view) {
    const View whole = grown(view);
    return whole.sizes[1] > view.sizes[1] && whole.is_dense() &&
           whole.offset + whole.size() <= translator.slot_of(view).size;
  };
  if (can_grow(keys) && can_grow(values)) {
    values = grown(values);
    keys = grown(keys);
  }
}

void translate_attention(Translator& translator, const Step& step) {
  const auto read = [&](const View& view) {
    return translator.read(view, {view.sizes.begin(), view.sizes.end()});
  };
  const View queries = step.sources[0].with_middle_axes_swapped();
  View keys = step.sources[1].with_middle_axes_swapped();
  View values = step.sources[2].with_middle_axes_swapped();
  Value mask;
  if (const View& all = step.sources[3]) {
    const int64_t batches = all.sizes[0] == 1 ? 1 : queries.sizes[0];
    const int64_t tokens = queries.sizes[1];
    mask = translator.repeated(all.narrowed(2, 0, tokens), {batches, 1, tokens, all.sizes[3]});
    mask = reshaped(mask, {batches, tokens, all.sizes[3]});
    take_in_gaps(translator, keys, values);
  }
  const Value sinks = step.sources[4] ? translator.floats(step.sources[4]) : Value();
  const op::MaskedAttention attention{.scale = step.real(0), .cap = step.real(2)};
  translator.write(step.result,
                   apply(attention, {read(queries), read(keys), read(values), mask, sinks}));
}

constexpr std::array kRules = {
    Rule{GGML_OP_SOFT_MAX, 2, takes_softmax, translate_softmax},
    Rule{GGML_OP_FLASH_ATTN_EXT, 5, takes_attention, translate_attention},
};

}  // namespace

std::span<const Rule> attention_rules() {
  return kRules;
}

}  // namespace trivet::ggml
