// Which nodes of a float graph are to compute in integers, and the graph that says so with Quantize
// and Dequantize, for the compiler to join.
#pragma once

#include <map>
#include <vector>

#include "analysis/quantize/layer.h"
#include "analysis/quantize/range.h"

namespace trivet {

// A layer, as it is to be.
struct Substitute {
  RoundedWeights weights;
  std::optional<Constant> bias;

  // Adds it, on data that is dequantised already.
  Value apply(const Op& op, Value data) const;
};

// Both are by the indices of a graph that has been through `separate_layers`.
using Ranges = std::map<uint32_t, Range>;
using Substitutes = std::map<uint32_t, Substitute>;

class Scheme {
 public:
  // Layers are integer unless they are `kept` in floats. So is whatever lies between them and can
  // be.
  Scheme(const Graph& graph, const std::vector<bool>& kept);

  // Those that an integer node reads. Keeping more in floats adds none.
  Values quantized_values() const;

  Graph rewrite(const Ranges& ranges, const Substitutes& substitutes) const;

 private:
  bool is_quantized(Value value) const;
  Ranges share(Ranges ranges) const;

  const Graph& graph_;
  std::vector<bool> is_integer_;  // for each node
};

// The part of a range in which whatever reads the value can tell numbers apart.
Range without_flat_ends(Value value, Range range);

// Through 8 bits.
Value rounded(Value x, const Range& range);

}  // namespace trivet
