// What a table of micro-kernels can take. Tuned ones trust that they are given nothing else.
#pragma once

#include <concepts>

#include "kernels/integer/factors.h"
#include "kernels/rows.h"

namespace trivet::kernels {

class FactorSet {
 public:
  template <std::same_as<Factors>... Members>
  constexpr FactorSet(Members... members)  // NOLINT(google-explicit-*)
      : bits_((bit_of(members) | ... | 0U)) {}

  // Of any byte.
  constexpr bool contains(Factors factors) const {
    return factors <= Factors::octet && (bits_ & bit_of(factors)) != 0;
  }

 private:
  static constexpr uint32_t bit_of(Factors factors) { return 1U << static_cast<uint32_t>(factors); }

  uint32_t bits_;
};

struct Abilities {
  PanelLayout panels;   // with bf16 if products take that as well as float32
  FactorSet products;   // those of IntegerProduct
  FactorSet depthwise;  // those of IntegerDepthwiseRow
  bool any_lanes_and_width = false;
};

}  // namespace trivet::kernels
