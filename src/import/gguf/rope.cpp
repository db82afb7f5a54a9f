#include "import/gguf/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "trivet/import.h"

namespace trivet::gguf {
namespace {

// YaRN stretches the pairs that turn less than once in the original length, leaves those that turn
// 32 times or more, and blends those between.
void apply_yarn(Rope& rope, double base, double factor) {
  const auto pairs = static_cast<double>(rope.frequencies.size());
  const auto pair_turning = [&](double turns) {
    const double wavelength = static_cast<double>(rope.original_length) / turns;
    return pairs * std::log(wavelength / (2 * std::numbers::pi)) / std::log(base);
  };
  const double first = std::max(std::floor(pair_turning(32)), 0.0);
  const double last = std::min(std::ceil(pair_turning(1)), (2 * pairs) - 1);
  for (double pair = 0; float& frequency : rope.frequencies) {
    const double stretched = std::clamp((pair++ - first) / std::max(last - first, 1e-3), 0.0, 1.0);
    frequency *= static_cast<float>(std::lerp(1.0, 1 / factor, stretched));
  }
  rope.magnitude *= static_cast<float>(1 + (0.1 * std::log(std::max(factor, 1.0))));
}

std::vector<float> divided(std::vector<float> frequencies, Weights& weights, const char* name) {
  if (weights.has(name)) {
    std::ranges::transform(frequencies, weights.floats(name, std::ssize(frequencies)),
                           frequencies.begin(), std::divides());
  }
  return frequencies;
}

}  // namespace

Rope plain_rope(double base, int64_t rotated) {
  Rope rope;
  for (int64_t i = 0; i < rotated; i += 2) {
    const double exponent = -static_cast<double>(i) / static_cast<double>(rotated);
    rope.frequencies.push_back(static_cast<float>(std::pow(base, exponent)));
  }
  return rope;
}

Rope scaled_rope(const Settings& settings, Weights& weights, int64_t rotated) {
  const double base = settings.positive("rope.freq_base", 10000);
  const double factor =
      settings.positive("rope.scaling.factor", settings.positive("rope.scale_linear", 1));
  Rope rope = plain_rope(base, rotated);
  rope.magnitude = static_cast<float>(settings.positive("rope.scaling.attn_factor", 1));
  rope.original_length = settings.count("rope.scaling.original_context_length", 0);
  if (rope.original_length == 0) {
    rope.original_length = settings.count("context_length");
  }

  const std::string scaling = settings.text("rope.scaling.type", "linear");
  if (scaling == "yarn") {
    apply_yarn(rope, base, factor);
  } else if (scaling == "linear" || scaling == "longrope") {
    for (float& frequency : rope.frequencies) {
      frequency /= static_cast<float>(factor);
    }
  } else if (scaling != "none") {
    throw UnsupportedModel({{fmt::format("the RoPE scaling '{}'", scaling), 1}});
  }

  rope.frequencies = divided(rope.frequencies, weights, "rope_freqs.weight");
  if (constexpr const char* kLong = "rope_factors_long.weight"; weights.has(kLong)) {
    rope.long_frequencies = divided(rope.frequencies, weights, kLong);
  }
  rope.frequencies = divided(rope.frequencies, weights, "rope_factors_short.weight");
  return rope;
}

}  // namespace trivet::gguf
