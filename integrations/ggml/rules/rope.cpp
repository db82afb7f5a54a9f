// Rotary position embedding. Every layer spells out the same angles, which the compiler merges.
#include <algorithm>
#include <cmath>

#include "ggml-impl.h"
#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

// The places of the node's parameters.
enum Parameter : uint8_t {
  rotated = 1,
  mode,
  keeps_fractions,
  original_length,
  base,
  slowdown,
  extrapolation,
  magnitude,
  fast_turns,
  slow_turns,
  sections,
  first_rotated = 15,
};

// llama.cpp places frequency factors by asking about a node that rotates nothing. Were that
// declined, every layer's rotations would follow the factors to ggml's CPU backend.
bool takes_rope(const ggml_tensor& node) {
  const int32_t kind = node.op_params[mode];
  const std::span sizes = std::span(node.op_params).subspan(sections, GGML_MROPE_SECTIONS);
  const bool has_sections = (kind == GGML_ROPE_TYPE_MROPE || kind == GGML_ROPE_TYPE_IMROPE) &&
                            std::ranges::max(sizes) > 0 && std::ranges::min(sizes) >= 0;
  return holds_floats(node) && node.op_params[first_rotated] == 0 && node.op_params[rotated] >= 0 &&
         node.op_params[rotated] <= node.ne[0] &&
         (kind == GGML_ROPE_TYPE_NORMAL || kind == GGML_ROPE_TYPE_NEOX || has_sections);
}

// Each pair's angle for one position. YaRN slows only those pairs that turn seldom in the length
// that the model was trained on.
std::vector<float> frequencies(const Step& step) {
  const int32_t count = step.parameters[rotated];
  std::array<float, 2> ramp = {};
  ggml_rope_yarn_corr_dims(count, step.parameters[original_length], step.real(base),
                           step.real(fast_turns), step.real(slow_turns),
                           step.parameters[keeps_fractions] == 0, ramp.data());
  const double ratio = std::pow(step.real(base), -2.0F / static_cast<float>(count));
  std::vector<float> result(count / 2);
  for (int32_t pair = 0; pair < count / 2; ++pair) {
    const double along = (pair - double{ramp[0]}) / std::max(0.001F, ramp[1] - ramp[0]);
    const double kept = step.real(extrapolation) == 0
                            ? 0
                            : (1 - std::clamp(along, 0.0, 1.0)) * step.real(extrapolation);
    result[pair] = static_cast<float>(std::pow(ratio, pair) *
                                      std::lerp(double{step.real(slowdown)}, 1.0, kept));
  }
  return result;
}

// With sections, a token has four positions. This says which of them turns that pair.
int64_t position_for(const Step& step, int32_t pair) {
  const std::span sizes = std::span(step.parameters).subspan(sections, GGML_MROPE_SECTIONS);
  int32_t place = pair % (sizes[0] + sizes[1] + sizes[2] + sizes[3]);
  if (step.parameters[mode] == GGML_ROPE_TYPE_IMROPE) {
    return place < 3 * sizes[place % 3] ? place % 3 : 3;
  }
  int64_t section = 0;
  while (place >= sizes[section]) {
    place -= sizes[section++];
  }
  return section;
}

// [tokens, pairs]
Value angles(Translator& translator, const Step& step) {
  Graph& graph = translator.graph();
  const int64_t tokens = step.result.sizes[1];
  const int32_t pairs = step.parameters[rotated] / 2;
  Value speeds = graph.constant(Tensor::from({pairs}, frequencies(step)));
  if (const View& divisors = step.sources[2]) {
    speeds = speeds / translator.floats(divisors.narrowed(3, 0, pairs));
  }
  if ((step.parameters[mode] & GGML_ROPE_TYPE_MROPE) == 0) {
    return translator.floats(step.sources[1], {tokens, 1}) * speeds;
  }
  Shape choices(pairs);
  for (int32_t pair = 0; pair < pairs; ++pair) {
    choices[pair] = position_for(step, pair);
  }
  const Value positions = translator.floats(step.sources[1], {GGML_MROPE_SECTIONS, tokens});
  return transpose(gather(positions, integers(graph, choices)), {1, 0}) * speeds;
}

void translate_rope(Translator& translator, const Step& step) {
  if (step.parameters[rotated] == 0) {
    return translator.write(step.result, translator.floats(step.sources[0]));
  }
  const auto [batches, tokens, heads, depth] = step.result.sizes;
  Value turns = angles(translator, step);
  if (batches > 1) {
    turns = apply(op::Tile{}, {turns, integers(translator.graph(), {batches, 1})});
  }
  const double growth =
      step.real(extrapolation) == 0 ? 1 : 1 - (0.1 * std::log(step.real(slowdown)));
  const Value length = scalar_like(turns, step.real(magnitude) * growth);
  const Value cosines = unary(UnaryFunction::cos, turns) * length;
  const Value sines = unary(UnaryFunction::sin, turns) * length;
  const Value x = translator.floats(step.sources[0], {batches * tokens, heads, depth});
  const op::Rotate rotate{.neighbours = step.parameters[mode] == GGML_ROPE_TYPE_NORMAL};
  translator.write(step.result, apply(rotate, {x, cosines, sines}));
}

constexpr std::array kRules = {Rule{GGML_OP_ROPE, 3, takes_rope, translate_rope}};

}  // namespace

std::span<const Rule> rope_rules() {
  return kRules;
}

}  // namespace trivet::ggml
