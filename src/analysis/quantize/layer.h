// The nodes whose weights are quantised, and their parts.
#pragma once

#include "trivet/graph.h"

namespace trivet {

// A float32 convolution or product, of data with constant weights and at most a constant bias.
bool is_layer(Node node);

// Takes out of each layer what integers cannot do within it: a residual, and any activation but a
// clamp. The new nodes stand for the same sources.
Graph separate_layers(const Graph& graph);

// The operator of a layer, without its activation.
Op linear_part(const Op& op);

// Symmetric int8, with a scale for each of the result's channels.
struct RoundedWeights {
  explicit RoundedWeights(Node layer);

  Quantization quantization;
  Constant levels;
};

// The weights, less what their levels stand for.
Constant rounding_error(Node layer, const RoundedWeights& rounded);

}  // namespace trivet
