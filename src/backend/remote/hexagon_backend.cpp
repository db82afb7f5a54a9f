// The `hexagon` backend: the same server on a DSP whose vectors hold only integers.
#include <algorithm>
#include <cstdlib>

#include "backend/cpu/packed_nodes.h"
#include "backend/remote/remote_backend.h"
#include "trivet/operators/integer.h"

namespace trivet {
namespace {

// A softmax keeps a row of sums in its thread's 256 KiB of scratch.
constexpr int64_t kMostSoftmaxColumns = 64 << 10;

// Quantising and dequantising take a few steps an element, as does scaling a layer's sums.
bool is_float_heavy(Node node) {
  const Op& op = node.op();
  if (op.is<op::Quantize>() || op.is<op::Dequantize>() || op.is<op::IntegerConv>() ||
      op.is<op::IntegerMatMul>()) {
    return false;
  }
  const auto holds_floats = [](Value value) {
    return value && value.constant() == nullptr && is_float(value.dtype());
  };
  return std::ranges::any_of(node.inputs(), holds_floats) ||
         std::ranges::any_of(node.outputs(), holds_floats);
}

bool may_outgrow_scratch(Node node) {
  if (!node.op().is<op::IntegerSoftmax>()) {
    return false;
  }
  const Value x = node.input(0);
  const Dim columns = !x.has_rank() ? Dim::unknown() : x.rank() > 0 ? x.shape().back() : 1;
  return !columns.is_known() || columns.value() > kMostSoftmaxColumns;
}

class HexagonBackend final : public remote::RemoteBackend {
 public:
  const char* name() const override { return "hexagon"; }

  std::string decline(Node node) const override {
    if (is_float_heavy(node)) {
      return "it is float-heavy, and HVX has no float arithmetic";
    }
    return may_outgrow_scratch(node) ? "a row may not fit a thread's scratch"
                                     : cpu::find_obstacle(node);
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
