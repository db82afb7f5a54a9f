// Random numbers.
#pragma once

#include <cstdint>
#include <optional>

#include "trivet/data_type.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

enum class Distribution : uint8_t {
  uniform,  // from 0 up to, and without, 1
  normal,   // with mean 0 and deviation 1
};

// (sizes) -> floats: offset + scale * a draw. Each run draws anew. With a seed, every Executor
// draws the same series; without one, none is repeated.
struct Random {
  static const OpKind kind;
  Distribution distribution = Distribution::uniform;
  DataType dtype = DataType::f32;
  float offset = 0;
  float scale = 1;
  std::optional<int64_t> seed = std::nullopt;
};

}  // namespace trivet::op
#pragma GCC visibility pop
