#include "trivet/quantize.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/quantize/calibrator.h"
#include "base/error.h"
#include "graph/sources.h"
#include "program/find_name.h"

namespace trivet {
namespace {

std::vector<bool> find_named(const Graph& graph, const std::vector<std::string>& names) {
  std::vector<bool> named(graph.nodes().size());
  for (const std::string& name : names) {
    bool is_found = false;
    for (const Node node : graph.nodes()) {
      if (name == node.op().name() || name == node.name() ||
          std::ranges::count(source_names(node), name) > 0) {
        is_found = named[node.index()] = true;
      }
    }
    if (!is_found) {
      fail(ErrorCode::bad_argument,
           "'{}' is to stay in floats, but after the passes no node has that name or operator",
           name);
    }
  }
  return named;
}

void expect_sensible(const Calibration& calibration, const QuantizeOptions& options) {
  if (std::isnan(options.percentile) || options.percentile <= 50 || options.percentile > 100) {
    fail(ErrorCode::bad_argument, "the percentile must be above 50 and at most 100, not {}",
         options.percentile);
  }
  if (calibration.count > 0 && !calibration.sample) {
    fail(ErrorCode::bad_argument,
         "the calibration has a count, but no function to give its samples");
  }
}

// What to try if an output is noisy.
std::optional<std::string> advise(const std::vector<QuantizedLayer>& layers,
                                  const std::vector<QuantizedOutput>& outputs) {
  constexpr double kLeastGoodRatio = 20;
  const auto noisiest = std::ranges::min_element(outputs, {}, &QuantizedOutput::snr);
  const auto worst = std::ranges::min_element(layers, {}, [](const QuantizedLayer& layer) {
    return layer.quantized ? layer.snr : INFINITY;
  });
  if (noisiest == outputs.end() || noisiest->snr >= kLeastGoodRatio) {
    return std::nullopt;
  }
  return fmt::format(
      "output '{}' has only {:.1f} dB, so check the answers; try other ranges, or keeping the "
      "worst layers in floats, from '{}' ({:.1f} dB) on",
      noisiest->name, noisiest->snr, worst->node, worst->snr);
}

// `finish` compiles the quantised graph.
QuantizedModel quantize_graph(const Graph& source, const Calibration& calibration,
                              const QuantizeOptions& options,
                              const std::function<Program(Graph)>& finish) {
  expect_sensible(calibration, options);
  const Graph graph = separate_layers(optimize(source));
  std::vector<Node> nodes;
  std::ranges::copy_if(graph.nodes(), std::back_inserter(nodes), is_layer);
  if (nodes.empty()) {
    fail(ErrorCode::unsupported,
         "the model has no convolution or product whose second operand is constant floats, outside "
         "an If or a Loop; it may be quantised already");
  }
  std::vector<bool> kept = find_named(graph, options.keep_float);
  Calibrator calibrator(graph, calibration, options);
  const auto [ranges, substitutes] =
      calibrator.calibrate(Scheme(graph, std::vector<bool>(kept.size())).quantized_values());

  const std::vector<double> ratios = calibrator.rate_layers(ranges, substitutes);
  std::vector<size_t> worst_first(nodes.size());
  std::iota(worst_first.begin(), worst_first.end(), 0);
  std::ranges::stable_sort(worst_first, {}, [&](size_t i) { return ratios[i]; });
  std::vector<QuantizedLayer> layers(nodes.size());
  std::vector<std::string> unseen;
  for (size_t rank = 0; const size_t i : worst_first) {
    const Node node = nodes[i];
    const Range range = ranges.at(node.input(0).index());
    if (range.low == range.high) {
      unseen.push_back(node.name());
    }
    if (rank++ < options.keep_worst || range.low == range.high ||
        (options.least_snr && ratios[i] < *options.least_snr)) {
      kept[node.index()] = true;
    }
    layers[i] = {node.name(), node.op().name(), source_names(node), ratios[i], !kept[node.index()]};
  }

  Graph quantized = Scheme(graph, kept).rewrite(ranges, substitutes);
  std::vector<QuantizedOutput> outputs;
  for (const double ratio : calibrator.rate_outputs(quantized)) {
    outputs.push_back({graph.outputs()[outputs.size()].name, ratio});
  }
  std::vector<std::string> notices;
  if (!unseen.empty()) {
    notices.push_back(printable(fmt::format(
        "the samples give only zeros to {} of the layers, such as '{}', which stay in floats",
        unseen.size(), unseen.front())));
  }
  if (const std::optional<std::string> advice = advise(layers, outputs)) {
    notices.push_back(printable(*advice));
  }
  return {finish(std::move(quantized)), std::move(layers), std::move(outputs), std::move(notices)};
}

}  // namespace

QuantizedModel quantize(const Graph& graph, const Calibration& calibration,
                        const QuantizeOptions& options) {
  return with_memory_limit([&] {
    return quantize_graph(graph, calibration, options, [&](const Graph& quantized) {
      return compile(quantized, options.compile);
    });
  });
}

QuantizedModel quantize(NamedGraphs graphs, const Calibration& calibration,
                        const QuantizeOptions& options) {
  if (graphs.empty()) {
    fail(ErrorCode::bad_argument, "there are no entry points");
  }
  Graph& chosen = graphs[find_entry_point(graphs, options.entry_point)].graph;
  return with_memory_limit([&] {
    return quantize_graph(chosen, calibration, options, [&](Graph quantized) {
      chosen = std::move(quantized);
      return compile(graphs, options.compile);
    });
  });
}

}  // namespace trivet
