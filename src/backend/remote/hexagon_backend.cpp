// The `hexagon` backend: the same server on a DSP whose vectors hold only integers.
#include <algorithm>
#include <cstdlib>

#include "backend/cpu/packed_nodes.h"
#include "backend/remote/remote_backend.h"
#include "ops/inference.h"
#include "trivet/operators/integer.h"
#include "trivet/operators/language.h"

namespace trivet {
namespace {

// Quantising and dequantising take a few steps an element, as does scaling a layer's sums.
bool is_float_heavy(Node node) {
  const Op& op = node.op();
  if (op.is<op::Quantize>() || op.is<op::Dequantize>() || op.is<op::IntegerConv>() ||
      op.is<op::IntegerMatMul>()) {
    return false;
  }
  if (const auto* product = op.as<op::BlockMatMul>()) {
    const BlockFormat& format = product->matrix.format;
    return product->exact ||
           (format != BlockFormat{Codes::bits4} && format != BlockFormat{Codes::bits8});
  }
  const auto holds_floats = [](Value value) {
    return value && value.constant() == nullptr && is_float(value.dtype());
  };
  return std::ranges::any_of(node.inputs(), holds_floats) ||
         std::ranges::any_of(node.outputs(), holds_floats);
}

Dim last_size(Value value) {
  return !value.has_rank() ? Dim::unknown() : value.rank() > 0 ? value.shape().back() : 1;
}

// That of one pixel: its patch or, in a depthwise layer, a lane for two rows of each channel's.
Dim least_scratch(const op::IntegerConv& conv, const Dims& weights) {
  constexpr int64_t kLaneBytes = 4;
  const Dim patch = product(std::span(weights).subspan(1));
  if (conv.groups == 1 || weights[1] != 1 || weights.size() > 4) {
    return patch + (patch / max(weights[1] * weights.back(), 1) * int64_t{sizeof(int64_t)});
  }
  const int64_t dilation = conv.window.dilations.empty() ? 1 : conv.window.dilations.back();
  const Dim bands = weights.size() == 4 ? (weights[2] + 1) / 2 : 1;
  const Dim columns = ((weights.back() - 1) * dilation) + 1;
  return (((bands * columns) + 1) * weights[0] * kLaneBytes) + (patch * int64_t{sizeof(int64_t)});
}

// A layer of a free depth is given the benefit of the doubt.
bool may_outgrow_scratch(Node node) {
  const auto exceeds = [](const Dim& bytes, int64_t reserved) {
    return bytes.is_known() && bytes.value() > device::kHexagonScratchBytes - reserved;
  };
  constexpr int64_t kForTables = 8 << 10;
  if (node.op().is<op::IntegerSoftmax>()) {
    const Dim sums = last_size(node.input(0)) * int64_t{sizeof(int32_t)};
    return !sums.is_known() || exceeds(sums, 0);
  }
  if (const auto* conv = node.op().as<op::IntegerConv>()) {
    return exceeds(least_scratch(*conv, node.input(op::IntegerLayer::weights).shape()), kForTables);
  }
  return node.op().is<op::IntegerMatMul>() && exceeds(last_size(node.input(0)), kForTables);
}

class HexagonBackend final : public remote::RemoteBackend {
 public:
  const char* name() const override { return "hexagon"; }

  std::string decline(Node node) const override {
    if (is_float_heavy(node)) {
      return "it is float-heavy, and HVX has no float arithmetic";
    }
    const std::string obstacle = cpu::find_obstacle(node);
    return obstacle.empty() && may_outgrow_scratch(node)
               ? "its smallest tile may not fit a thread's scratch"
               : obstacle;
  }

  InstructionSet instruction_set(InstructionSet /*host*/,
                                 const std::vector<std::string>& /*command*/) const override {
    return InstructionSet::hvx;
  }

 private:
  std::vector<std::string> local_command() const override {
    const char* emulator = std::getenv("TRIVET_HEXAGON_EMULATOR");
    return {emulator != nullptr && *emulator != '\0' ? emulator : "qemu-hexagon",
            remote::find_program("trivet-device-hexagon", "TRIVET_HEXAGON")};
  }
};

}  // namespace

const Backend& hexagon_backend() {
  static const HexagonBackend backend;
  return backend;
}

}  // namespace trivet
