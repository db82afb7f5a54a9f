// Turns a float model into one of 8-bit integers, by watching it run on examples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/compile.h"

#pragma GCC visibility push(default)
namespace trivet {

// Inputs like those that the model will get; a hundred or so do. With none, one set is made up,
// which is good only for timing. A model with states takes them in order, as successive runs.
struct Calibration {
  size_t count = 0;
  // It is asked for each several times, and must give the same.
  std::function<NamedTensors(size_t index)> sample = {};
};

// How much of a tensor's range its 256 levels cover.
enum class RangeMethod : uint8_t {
  minmax,      // all that was seen
  percentile,  // all but the outliers at either end
  mse,         // what gives the least squared error
};

struct QuantizeOptions {
  RangeMethod ranges = RangeMethod::mse;
  double percentile = 99.99;  // read only for RangeMethod::percentile
  // Takes the mean error of a layer's rounded weights out of its bias.
  bool correct_bias = true;
  // What stays in floats: nodes that are named as for a Pin; so many of the layers with the lowest
  // ratios of signal to noise; and all whose ratio is below so many decibels.
  std::vector<std::string> keep_float = {};
  size_t keep_worst = 0;
  std::optional<double> least_snr = {};
  // The one to quantise, if not the default. The others stay as they are.
  std::string entry_point = {};
  int threads = 0;  // as in ExecutorOptions
  CompileOptions compile = {};
  std::function<void(size_t done, size_t total)> progress = {};
};

// A convolution, or a product whose second factor is constant.
struct QuantizedLayer {
  std::string node;
  std::string op;
  std::vector<std::string> sources;
  double snr = 0;  // in decibels, with only its own data and weights rounded
  bool quantized = false;
};

struct QuantizedOutput {
  std::string name;
  double snr = 0;  // of the whole result against the float model, on the calibration inputs
};

struct QuantizedModel {
  Program program;  // with the inputs and outputs of the float model
  std::vector<QuantizedLayer> layers;
  std::vector<QuantizedOutput> outputs;
  std::vector<std::string> notices;  // why the result may be poor, and what to try
};

// Throws if there is no float layer outside the bodies of If and Loop.
QuantizedModel quantize(const Graph& graph, const Calibration& calibration,
                        const QuantizeOptions& options = {});
QuantizedModel quantize(NamedGraphs graphs, const Calibration& calibration,
                        const QuantizeOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop
