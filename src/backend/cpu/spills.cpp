#include "backend/cpu/spills.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace trivet::cpu {
namespace {

bool is_too_large(const int8_t* pair) {
  return std::abs(pair[0] + pair[1]) > kernels::kMostInAPair;
}

// Calls `visit(vector, step, its weights)` wherever a pair is too large, vector by vector.
template <class Byte, class Visit>
void for_each_excess(const kernels::IntegerPanels& panels, Byte* packed, const Visit& visit) {
  const int64_t lanes = panels.layout.lanes;
  for (int64_t vector = 0; vector < panels.vectors(); ++vector) {
    const int64_t column = vector * lanes;
    const int64_t panel = column - (column % panels.layout.width);
    const int64_t stride = 4 * panels.width(panel);
    Byte* weights = packed + (panel * panels.depth()) + (4 * (column - panel));
    for (int64_t step = 0; step < panels.depth() / 4; ++step, weights += stride) {
      bool found = false;
      for (int64_t i = 0; i < 4 * lanes; i += 2) {
        found |= is_too_large(weights + i);
      }
      if (found) {
        visit(vector, step, weights);
      }
    }
  }
}

}  // namespace

int64_t count_spills(const kernels::IntegerPanels& panels, const int8_t* packed) {
  int64_t count = 0;
  for_each_excess(panels, packed, [&](int64_t, int64_t, const int8_t*) { ++count; });
  return count;
}

void make_spills(const kernels::IntegerPanels& panels, int8_t* packed) {
  if (panels.spill_count == 0) {
    return;
  }
  int8_t* spilled = packed + panels.spills_offset();
  auto* place = reinterpret_cast<kernels::Spill*>(packed + panels.places_offset());
  auto* starts = reinterpret_cast<int32_t*>(packed + panels.starts_offset());
  for_each_excess(panels, packed, [&](int64_t vector, int64_t step, int8_t* weights) {
    for (int64_t i = 0; i < 4 * int64_t{panels.layout.lanes}; i += 2, spilled += 2) {
      if (is_too_large(weights + i)) {  // one weight alone never is
        spilled[1] = std::exchange(weights[i + 1], 0);
      }
    }
    *place++ = {static_cast<int32_t>(step / panels.run_steps()),
                static_cast<int32_t>(step % panels.run_steps() * 4)};
    ++starts[vector + 1];
  });
  for (int64_t vector = 0; vector < panels.vectors(); ++vector) {
    starts[vector + 1] += starts[vector];
  }
}

bool are_spills_in_range(const kernels::IntegerPanels& panels, const int8_t* packed) {
  if (panels.spill_count == 0) {
    return true;
  }
  const kernels::Spills spills = panels.spills(packed, 0);
  const std::span starts(spills.starts, panels.vectors() + 1);
  const auto is_a_step = [&](const kernels::Spill& spill) {
    return spill.run >= 0 && spill.run < panels.runs && spill.offset >= 0 &&
           spill.offset % 4 == 0 && spill.offset / 4 < panels.run_steps();
  };
  return starts.front() == 0 && starts.back() == panels.spill_count &&
         std::ranges::is_sorted(starts) &&
         std::ranges::all_of(std::span(spills.places, panels.spill_count), is_a_step);
}

}  // namespace trivet::cpu
