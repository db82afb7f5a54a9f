#include "backend/cpu/winograd.h"

#include <algorithm>

#include "backend/cpu/tiling.h"
#include "trivet/operators/integer.h"

namespace trivet::cpu {
namespace {

// In float32 multiply-adds, fetching a byte from memory.
constexpr double kCostOfFetch = 5.5;

// What one way of computing takes for a multiply-add, and for a weight.
struct Method {
  double product = 1;
  double weight_bytes = 4;
};

struct Costs {
  Method direct;
  Method transformed;
  double transform = 10;  // of an element, either way
};

// Transformed weights take several times the memory, so a small gain is not worth them.
constexpr double kLeastGain = 1.25;

// Fetching mostly hides behind the arithmetic, or that behind the fetching.
double cost_of(Method method, double count, double weights) {
  const double products = count * method.product;
  const double fetching = weights * method.weight_bytes * kCostOfFetch;
  return std::max(products, fetching) + (std::min(products, fetching) / 4);
}

// An unknown size is taken to be that of the layer in a usual network, where maps shrink as their
// channels grow.
int64_t likely_size(Value result, size_t axis, int64_t channels) {
  const bool known = result.has_rank() && result.shape()[axis].is_known();
  return known ? result.shape()[axis].value() : std::max<int64_t>(4096 / channels, 4);
}

int64_t choose_tile(Node node, const op::Conv& conv, const Costs& costs,
                    std::initializer_list<int64_t> tiles) {
  const Shape& weights = node.input(1).constant()->shape();
  const auto all_ones = [](const Shape& list) {
    return std::ranges::count(list, 1) == std::ssize(list);
  };
  if (weights.size() != 4 || weights[2] != 3 || weights[3] != 3 || conv.groups != 1 ||
      !all_ones(conv.window.strides) || !all_ones(conv.window.dilations) ||
      element_count(weights) == 0) {
    return 0;
  }
  const int64_t height = likely_size(node.output(), 1, weights[1]);
  const int64_t width = likely_size(node.output(), 2, weights[1]);
  // Costs are for one pair of an input and an output channel. Transforms take whole vectors, and
  // finding a tile's pixels and places costs about as much as one more.
  const auto vectors = [](int64_t channels) { return round_up<int64_t>(channels, 16); };
  const double transforms = costs.transform *
                            static_cast<double>(vectors(weights[0]) + vectors(weights[1]) + 16) /
                            kernels::times(vectors(weights[0]), weights[1]);
  int64_t best = 0;
  double least = cost_of(costs.direct, kernels::times(9, height, width), 9) / kLeastGain;
  for (const int64_t tile : tiles) {
    const double places = kernels::times(tile + 2, tile + 2);
    const double products =
        kernels::times(places, ceil_divide(height, tile), ceil_divide(width, tile));
    if (const double cost = cost_of(costs.transformed, products, places) + (products * transforms);
        cost < least) {
      best = tile;
      least = cost;
    }
  }
  return best;
}

int64_t count_tiles(const kernels::Volume& volume, int64_t tile) {
  return volume.images * ceil_divide(volume.y.output, tile) * ceil_divide(volume.x.output, tile);
}

}  // namespace

// The transformed products stay in float32 when others are relaxed: they would magnify the error.
int64_t choose_winograd_tile(Node node, const Target& target) {
  const bool bf16 = target.relaxed_panels(node.input(1).constant()->shape()[1]).bf16;
  return choose_tile(node, *node.op().as<op::Conv>(), {.direct = bf16 ? Method{0.5, 2} : Method{}},
                     {2, 4});
}

bool prefers_integer_winograd(Node node, const Target& target) {
  if (target.instruction_set == InstructionSet::hvx) {
    return false;  // its transformed tiles would not fit the scratch
  }
  const op::IntegerConv& conv = *node.op().as<op::IntegerConv>();
  const int64_t count = count_of(target.factors());
  const Costs costs{.direct = {count == 2 ? 0.9 : 1.0 / static_cast<double>(count), 1},
                    .transformed = {has_vnni(target.instruction_set) ? 0.5 : 1, 2},
                    .transform = 8};
  return choose_tile(node, {conv.window, conv.groups}, costs, {kernels::IntegerWinograd::kTile}) >
         0;
}

kernels::IntegerWinograd plan_winograd(const Emitter& emitter, const kernels::Volume& volume,
                                       const kernels::IntegerPanels& panels) {
  using Kernel = kernels::IntegerWinograd;
  // Two words take the room of a float.
  const ProductShape shape{.rows = count_tiles(volume, Kernel::kTile),
                           .columns = panels.columns,
                           .depth = panels.run_steps()};
  return {
      .volume = volume, .panels = panels, .tiling = tile_winograd(emitter, shape, Kernel::kPlaces)};
}

kernels::Winograd plan_winograd(const Emitter& emitter, const kernels::Volume& volume,
                                const Shape& weights, int64_t tile) {
  kernels::Winograd kernel{.volume = volume, .tile = tile, .layout = emitter.target().panels()};
  kernel.tiling = tile_winograd(
      emitter, {.rows = count_tiles(volume, tile), .columns = weights[0], .depth = weights[1]},
      kernel.places());
  return kernel;
}

}  // namespace trivet::cpu
