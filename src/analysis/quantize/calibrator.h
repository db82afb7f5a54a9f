// Runs a float graph on the calibration inputs, and measures what quantising it needs to know.
#pragma once

#include "analysis/quantize/scheme.h"
#include "compiler/passes/rewriter.h"

namespace trivet {

class Calibrator {
 public:
  // The graph has been through `separate_layers`. All three must outlive it.
  Calibrator(const Graph& graph, const Calibration& calibration, const QuantizeOptions& options);

  // In this order. The first gives the ranges of those values, and a substitute for each layer.
  std::pair<Ranges, Substitutes> calibrate(const Values& values);

  // In decibels, for each layer in turn.
  std::vector<double> rate_layers(const Ranges& ranges, const Substitutes& substitutes);

  // The same for each output of a graph with the same inputs and outputs.
  std::vector<double> rate_outputs(const Graph& other);

 private:
  using Probe = std::function<Values(passes::Rewriter&)>;
  using Visit = std::function<void(size_t, const Tensor&)>;

  // Passes the values that `probe` adds to a copy of the graph to `visit`, for every sample.
  void watch(const Probe& probe, const Visit& visit);
  void for_each_sample(const Program& program, const std::function<void(const NamedTensors&)>& use);
  void narrow(const Values& values, Ranges& ranges);

  const Graph& graph_;
  const Calibration& calibration_;
  const QuantizeOptions& options_;
  std::vector<Node> layers_;
  size_t done_ = 0;
};

}  // namespace trivet
