#include "analysis/quantize/calibrator.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "base/error.h"
#include "compiler/measure/samples.h"
#include "trivet/builder.h"

namespace trivet {
namespace {

struct Power {
  double signal = 0;
  double noise = 0;

  void add(const Tensor& exact, const Tensor& rough) {
    const std::vector<float> a = read_elements<float>(exact);
    const std::vector<float> b = read_elements<float>(rough);
    for (size_t i = 0; i < a.size(); ++i) {
      if (std::isfinite(a[i])) {
        signal += double{a[i]} * a[i];
        noise += std::pow(double{a[i]} - (i < b.size() ? b[i] : 0), 2);
      }
    }
  }

  double decibels() const { return noise == 0 ? INFINITY : 10 * std::log10(signal / noise); }
};

std::vector<double> decibels_of(const std::vector<Power>& powers) {
  std::vector<double> decibels(powers.size());
  std::ranges::transform(powers, decibels.begin(), &Power::decibels);
  return decibels;
}

struct ChannelMeans {
  std::vector<double> sums;
  double count = 0;

  void add(const Tensor& tensor) {
    const std::span<const float> numbers = tensor.values<float>();
    sums.resize(tensor.shape().back());
    for (size_t row = 0; row < numbers.size(); row += sums.size(), ++count) {
      for (size_t i = 0; i < sums.size(); ++i) {
        sums[i] += std::isfinite(numbers[row + i]) ? numbers[row + i] : 0;
      }
    }
  }

  Constant added_to(const std::optional<Constant>& bias) const {
    std::vector<double> total = bias ? read_elements<double>(bias->read()) : std::vector<double>();
    total.resize(sums.size());
    for (size_t i = 0; i < sums.size(); ++i) {
      total[i] += sums[i] / std::max(count, 1.0);
    }
    return Constant(make_tensor(DataType::f32, {std::ssize(total)}, total));
  }
};

}  // namespace

Calibrator::Calibrator(const Graph& graph, const Calibration& calibration,
                       const QuantizeOptions& options)
    : graph_(graph), calibration_(calibration), options_(options) {
  std::ranges::copy_if(graph.nodes(), std::back_inserter(layers_), is_layer);
}

void Calibrator::for_each_sample(const Program& program,
                                 const std::function<void(const NamedTensors&)>& use) {
  const size_t count = std::max<size_t>(calibration_.count, 1);
  const size_t passes = options_.ranges == RangeMethod::minmax ? 3 : 4;
  for (size_t i = 0; i < count; ++i) {
    if (options_.progress && done_ == 0) {
      options_.progress(0, passes * count);
    }
    const NamedTensors inputs =
        calibration_.count > 0 ? calibration_.sample(i) : complete_inputs(program, 0, {});
    with_context([&] { return fmt::format("calibration sample {} of {}", i + 1, count); },
                 [&] { use(inputs); });
    ++done_;
    if (options_.progress) {
      options_.progress(done_, passes * count);
    }
  }
}

void Calibrator::watch(const Probe& probe, const Visit& visit) {
  Graph watched;
  passes::Rewriter rewriter(graph_, watched);
  rewriter.for_each_node([&](Node node) { rewriter.copy(node); });
  for (const Value value : probe(rewriter)) {
    watched.output(std::to_string(watched.outputs().size()), value);
  }
  for (const GraphState& state : graph_.states()) {
    watched.assign(rewriter(state.value), rewriter(state.next));
  }
  Executor executor(compile(watched, {.optimize = false}), {.threads = options_.threads});
  NamedTensors outputs;
  for_each_sample(executor.program(), [&](const NamedTensors& inputs) {
    executor.run(inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      visit(i, outputs[i].tensor);
    }
  });
}

// A layer is linear, so what its weights' errors add is that layer with those errors for weights.
std::pair<Ranges, Substitutes> Calibrator::calibrate(const Values& values) {
  Substitutes substitutes;
  for (const Node layer : layers_) {
    const Value bias = layer.input(2);
    substitutes.emplace(
        layer.index(),
        Substitute{RoundedWeights(layer), bias ? std::optional(*bias.constant()) : std::nullopt});
  }
  const auto probe = [&](passes::Rewriter& rewriter) {
    Values probes = rewriter(values);
    for (size_t i = 0; options_.correct_bias && i < layers_.size(); ++i) {
      const Value data = rewriter(layers_[i].input(0));
      const Constant error = rounding_error(layers_[i], substitutes.at(layers_[i].index()).weights);
      probes.push_back(apply(linear_part(layers_[i].op()), {data, data.graph().constant(error)}));
    }
    return probes;
  };
  Ranges ranges;
  std::vector<ChannelMeans> errors(options_.correct_bias ? layers_.size() : 0);
  watch(probe, [&](size_t i, const Tensor& tensor) {
    i < values.size() ? ranges[values[i].index()].widen(tensor.values<float>())
                      : errors[i - values.size()].add(tensor);
  });
  for (size_t i = 0; i < errors.size(); ++i) {
    std::optional<Constant>& bias = substitutes.at(layers_[i].index()).bias;
    bias = errors[i].added_to(bias);
  }
  for (const Value value : values) {
    ranges[value.index()] = without_flat_ends(value, ranges[value.index()]);
  }
  if (options_.ranges != RangeMethod::minmax) {
    narrow(values, ranges);
  }
  return {std::move(ranges), std::move(substitutes)};
}

void Calibrator::narrow(const Values& values, Ranges& ranges) {
  std::vector<Histogram> histograms;
  for (const Value value : values) {
    histograms.emplace_back(ranges[value.index()]);
  }
  watch([&](passes::Rewriter& rewriter) { return rewriter(values); },
        [&](size_t i, const Tensor& tensor) { histograms[i].add(tensor.values<float>()); });
  for (size_t i = 0; i < values.size(); ++i) {
    ranges[values[i].index()] = options_.ranges == RangeMethod::mse
                                    ? histograms[i].with_least_error()
                                    : histograms[i].without_outliers(options_.percentile);
  }
}

std::vector<double> Calibrator::rate_layers(const Ranges& ranges, const Substitutes& substitutes) {
  const auto probe = [&](passes::Rewriter& rewriter) {
    Values probes;
    for (const Node layer : layers_) {
      const Value data = rounded(rewriter(layer.input(0)), ranges.at(layer.input(0).index()));
      probes.push_back(rewriter(layer.output()));
      probes.push_back(substitutes.at(layer.index()).apply(layer.op(), data));
    }
    return probes;
  };
  std::vector<Power> powers(layers_.size());
  const Tensor* exact = nullptr;
  watch(probe, [&](size_t i, const Tensor& tensor) {
    i % 2 == 0 ? void(exact = &tensor) : powers[i / 2].add(*exact, tensor);
  });
  return decibels_of(powers);
}

std::vector<double> Calibrator::rate_outputs(const Graph& other) {
  const Threads threads(options_.threads);
  Executor exact(compile(graph_), {.shared_threads = threads});
  Executor rough(compile(other), {.shared_threads = threads});
  std::vector<Power> powers(graph_.outputs().size());
  for_each_sample(exact.program(), [&](const NamedTensors& inputs) {
    const NamedTensors a = exact.run(inputs);
    const NamedTensors b = rough.run(inputs);
    for (size_t i = 0; i < powers.size(); ++i) {
      powers[i].add(a[i].tensor, b[i].tensor);
    }
  });
  return decibels_of(powers);
}

}  // namespace trivet
