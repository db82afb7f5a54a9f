// The micro-kernels for Hexagon v67, whose HVX has vectors of 128 bytes and no floats.
#pragma once

#include "kernels/micro_kernels.h"

namespace trivet::hvx {

// As simd/target.h has them for `hvx`.
inline constexpr kernels::PanelLayout kPanels = {.lanes = 32, .width = 64};

// Each of these replaces the entries that its file has in vectors.
void add_products(kernels::MicroKernels& micro);
void add_block_products(kernels::MicroKernels& micro);
void add_depthwise(kernels::MicroKernels& micro);
void add_elementwise(kernels::MicroKernels& micro);
void add_movement(kernels::MicroKernels& micro);

inline kernels::MicroKernels micro_kernels() {
  kernels::MicroKernels micro = kernels::plain_micro_kernels();
  add_products(micro);
  add_block_products(micro);
  add_depthwise(micro);
  add_elementwise(micro);
  add_movement(micro);
  using enum kernels::Factors;
  micro.abilities = {.panels = kPanels, .products = {quad}, .depthwise = {words, quad}};
  return micro;
}

}  // namespace trivet::hvx
