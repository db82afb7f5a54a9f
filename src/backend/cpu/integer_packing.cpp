#include "backend/cpu/integer_packing.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/spills.h"
#include "kernels/integer/winograd.h"
#include "kernels/winograd_matrices.h"

namespace trivet::cpu {
namespace {

using kernels::Factors;
using kernels::IntegerPanels;

// For a key.
std::string digest(const std::vector<int64_t>& zero_points) {
  const XXH128_hash_t hash = XXH3_128bits(zero_points.data(), zero_points.size() * sizeof(int64_t));
  return fmt::format("#{:016x}{:016x}", hash.high64, hash.low64);
}

// The header, as int64.
enum Field : size_t { factors_field, spills_field, winograd_field };

// Zeros, after the header.
Tensor start_packing(const IntegerHeader& header, int64_t matrices) {
  const int64_t bytes = IntegerHeader::kBytes + (matrices * header.panels.bytes());
  Tensor packed = Tensor::zeros(DataType::i8, {bytes});
  const std::array<int64_t, 3> fields = {static_cast<int64_t>(header.panels.factors),
                                         header.panels.spill_count, header.winograd ? 1 : 0};
  std::memcpy(packed.data(), fields.data(), sizeof(fields));
  return packed;
}

int8_t* after_header(Tensor& packed) {
  return packed.values<int8_t>().data() + IntegerHeader::kBytes;
}

Tensor pack_with(Factors factors, kernels::PackIntegers kernel, Tensor& source) {
  kernel.panels.factors = factors;
  Tensor packed = start_packing({kernel.panels}, kernel.matrices);
  for (int64_t i = 0; i < kernel.tasks() && kernel.panels.columns > 0; ++i) {
    kernel.run({.index = i, .operands = {source.data(), packed.data() + IntegerHeader::kBytes}});
  }
  return packed;
}

// In instructions for each row: three a step with quads, and two with pairs. A spill shares its
// loads with no other vector.
bool are_quads_sooner(const IntegerPanels& quads) {
  const auto steps = [&](Factors factors) {
    return kernels::times(quads.runs, steps_for(quads.run, factors), quads.vectors());
  };
  return (3 * steps(Factors::quad)) + (3.5 * static_cast<double>(quads.spill_count)) <
         2.1 * steps(Factors::pair);
}

// Weights of [channels, ...], less their zero points.
std::vector<int16_t> centred(const Constant& weights, const std::vector<int64_t>& zero_points) {
  const Tensor source = weights.read();
  const auto* bytes = reinterpret_cast<const uint8_t*>(source.data());
  const uint8_t flip = kernels::flip_of(weights.dtype());
  std::vector<int16_t> values(weights.size());
  const int64_t each = weights.size() / weights.shape()[0];
  for (int64_t channel = 0; channel < weights.shape()[0]; ++channel) {
    const int64_t zero_point = zero_points[channel % zero_points.size()] + flip;
    for (int64_t i = channel * each; i < (channel + 1) * each; ++i) {
      values[i] = static_cast<int16_t>((bytes[i] ^ flip) - zero_point);
    }
  }
  return values;
}

// Writes the 36 places of one 3 by 3 filter, `stride` apart.
void transform_filter(const int16_t* filter, int16_t* places, int64_t stride) {
  constexpr const auto& kMatrix = kernels::IntegerWinogradMatrices::kFilter;
  for (const auto& down : kMatrix) {
    std::array<int32_t, 3> line = {};
    for (size_t x = 0; x < line.size(); ++x) {
      line[x] = (down[0] * filter[x]) + (down[1] * filter[3 + x]) + (down[2] * filter[6 + x]);
    }
    for (const auto& across : kMatrix) {
      *places = static_cast<int16_t>((across[0] * line[0]) + (across[1] * line[1]) +
                                     (across[2] * line[2]));
      places += stride;
    }
  }
}

IntegerPanels winograd_panels(kernels::PanelLayout layout, int64_t inputs, int64_t outputs) {
  return {layout, Factors::words, kernels::IntegerWinograd::kPlaces, inputs, outputs};
}

std::optional<Tensor> pack_winograd(const Constant& weights,
                                    const std::vector<int64_t>& zero_points,
                                    kernels::PanelLayout layout) {
  const IntegerPanels panels = winograd_panels(layout, weights.shape()[1], weights.shape()[0]);
  const std::vector<int16_t> values = centred(weights, zero_points);
  Tensor packed = start_packing({panels, true}, 1);
  auto* words = reinterpret_cast<int16_t*>(after_header(packed));
  auto* sums = reinterpret_cast<int32_t*>(after_header(packed) + panels.sums_offset());
  for (int64_t column = 0; column < panels.columns; ++column) {
    const auto filters = std::span(values).subspan(column * panels.run * 9, panels.run * 9);
    std::array<int64_t, 2> sizes = {};  // of the negative weights, and of the others
    for (const int16_t weight : filters) {
      sizes[weight < 0 ? 0 : 1] += std::abs(weight);
    }
    if (255 * std::max(sizes[0], sizes[1]) > kernels::IntegerWinogradMatrices::kLargestSum) {
      return std::nullopt;
    }
    sums[column] = static_cast<int32_t>(sizes[1] - sizes[0]);
    const int64_t panel = column - (column % layout.width);
    const int64_t step = 2 * panels.width(panel);
    int16_t* first = words + (panel * panels.depth()) + (2 * (column - panel));
    for (int64_t input = 0; input < panels.run; ++input) {
      transform_filter(&filters[input * 9], first + (input / 2 * step) + (input % 2),
                       panels.run_steps() * step);
    }
  }
  return packed;
}

Tensor pack_direct(const Constant& weights, const kernels::PackIntegers& kernel,
                   const Target& target) {
  IntegerPanels panels = kernel.panels;
  Tensor source = weights.read();
  if (target.takes_bounded_quads() && kernel.matrices == 1) {
    Tensor quads = pack_with(Factors::quad, kernel, source);
    panels.factors = Factors::quad;
    const int64_t bytes = panels.bytes();
    panels.spill_count = count_spills(panels, after_header(quads));
    if (are_quads_sooner(panels)) {
      Tensor packed = start_packing({panels}, 1);
      std::memcpy(after_header(packed), after_header(quads), bytes);
      make_spills(panels, after_header(packed));
      return packed;
    }
  }
  // Few weights are kept as words, so that no tile has to widen them.
  constexpr int64_t kMostWords = 1 << 16;
  const bool widens = target.factors() == Factors::pair && weights.size() <= kMostWords;
  return pack_with(widens ? Factors::words : target.factors(), kernel, source);
}

// Whether the kernels can trust what the form says of itself.
bool is_sound(const Tensor& form, const kernels::PackIntegers& kernel, const Target& target,
              bool allows_winograd) {
  if (form.dtype() != DataType::i8 || form.size() < IntegerHeader::kBytes) {
    return false;
  }
  const auto [panels, winograd] = IntegerHeader::of(form, kernel.panels);
  const bool bounded =
      panels.factors == Factors::quad && target.takes_bounded_quads() && kernel.matrices == 1;
  if ((winograd && !allows_winograd) ||
      (!bounded && panels.factors != Factors::words && panels.factors != target.factors()) ||
      panels.spill_count < 0 || panels.spill_count > (bounded ? form.size() : 0)) {
    return false;
  }
  return form.size() == IntegerHeader::kBytes + (kernel.matrices * panels.bytes()) &&
         are_spills_in_range(panels, form.values<int8_t>().data() + IntegerHeader::kBytes);
}

std::optional<Reordering> reordering_of(const Tensor& form, const kernels::PackIntegers& kernel) {
  const auto [panels, winograd] = IntegerHeader::of(form, kernel.panels);
  if (winograd || panels.factors == Factors::words || panels.spill_count > 0) {
    return std::nullopt;
  }
  const int64_t taps = panels.runs * panels.run / std::max<int64_t>(kernel.inputs, 1);
  const bool by_rows = kernel.column_stride == 1;
  return Reordering{.view = by_rows ? Shape{kernel.matrices, kernel.inputs, panels.columns}
                                    : Shape{kernel.matrices, panels.columns, kernel.inputs, taps},
                    .axes = by_rows ? Shape{0, 1, 2} : Shape{0, 3, 2, 1},
                    .matrices = kernel.matrices,
                    .runs = panels.runs,
                    .run = panels.run,
                    .columns = panels.columns,
                    .width = panels.layout.width,
                    .lanes = panels.layout.lanes,
                    .group = count_of(panels.factors),
                    .offset = IntegerHeader::kBytes,
                    .matrix_stride = panels.bytes(),
                    .flipped = kernel.is_unsigned};
}

}  // namespace

IntegerHeader IntegerHeader::of(const Tensor& packed, IntegerPanels panels) {
  std::array<int64_t, 3> fields = {};
  std::memcpy(fields.data(), packed.data(), sizeof(fields));
  if (fields[winograd_field] != 0) {
    return {winograd_panels(panels.layout, panels.run / 3, panels.columns), true};
  }
  panels.factors = static_cast<Factors>(fields[factors_field]);
  panels.spill_count = fields[spills_field];
  return {panels};
}

Form pack_integers(const Packer& packer, const Constant& weights,
                   const kernels::PackIntegers& kernel,
                   const std::vector<int64_t>& winograd_zero_points) {
  const Target& target = packer.target;
  const IntegerPanels& panels = kernel.panels;
  const bool winograd = !winograd_zero_points.empty();
  const std::string key =
      fmt::format("integers {}x{}x{}x{} by {} for {}{}", kernel.matrices, panels.runs, panels.run,
                  panels.columns, kernel.column_stride, name_of(target.instruction_set),
                  winograd ? ", or winograd less " + digest(winograd_zero_points) : "");
  const auto is_valid = [&](const Tensor& form) {
    return is_sound(form, kernel, target, winograd);
  };
  Form form = packer.form(weights, key, is_valid, [&] {
    const std::optional<Tensor> transformed =
        winograd ? pack_winograd(weights, winograd_zero_points, panels.layout) : std::nullopt;
    return transformed ? *transformed : pack_direct(weights, kernel, target);
  });
  form.reordering = reordering_of(*form.tensor, kernel);
  return form;
}

Form pack_byte_depthwise(const Packer& packer, const Constant& weights,
                         const std::vector<int64_t>& zero_points) {
  const int64_t channels = weights.shape()[0];
  const int64_t taps = weights.size() / channels;
  const std::string key = "depthwise floats less " + digest(zero_points);
  return packer.form(weights, key, DataType::f32, {taps, channels}, [&](Tensor& packed) {
    const std::vector<int16_t> values = centred(weights, zero_points);
    const std::span<float> floats = packed.values<float>();
    for (int64_t i = 0; i < weights.size(); ++i) {
      floats[(i % taps * channels) + (i / taps)] = values[i];
    }
  });
}

Form pack_integer_depthwise(const Packer& packer, const Constant& weights,
                            const std::vector<int64_t>& zero_points,
                            const kernels::DepthwiseWeights& form) {
  const int64_t factors = count_of(form.factors);
  const std::string key = fmt::format("depthwise/{} less {}", factors, digest(zero_points));
  return packer.form(weights, key, DataType::u32, {form.size()}, [&](Tensor& packed) {
    const std::vector<int16_t> values = centred(weights, zero_points);
    std::ranges::fill(packed.values<uint32_t>(), 0);
    const kernels::RowsOf<uint32_t> lanes{packed.values<uint32_t>().data(), form.stride()};
    const int64_t bits = 32 / factors;
    auto value = values.begin();
    for (int64_t channel = 0; channel < form.channels; ++channel) {
      for (int64_t y = 0; y < form.kernel.rows; ++y) {
        for (int64_t x = 0; x < form.kernel.columns; ++x) {
          const auto weight = static_cast<uint32_t>(int32_t{*value++});
          lanes[(y / factors * form.kernel.columns) + x][channel] |= (weight & ((1U << bits) - 1))
                                                                     << (y % factors * bits);
          lanes[form.taps()][channel] += weight;
        }
      }
    }
  });
}

}  // namespace trivet::cpu
