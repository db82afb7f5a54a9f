#include "kernels/chain.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kPiece = 1024;

using Offsets = decltype(Chain::walk)::Offsets;

void run_block(const Chain& chain, const Task& task, const Offsets& at, Extent extent) {
  const auto operand = [&](size_t i) {
    return Rows{task.data(i) + at[i], chain.walk.rows().strides[i]};
  };
  const auto result = [&](size_t step) {
    return step + 1 == chain.step_count ? operand(Chain::output)
                                        : Rows{task.scratch + (step * kPiece), extent.columns};
  };
  const auto source = [&](size_t i) {
    return i < Chain::kMostInputs ? Broadcast{operand(i), chain.walk.columns().strides[i] == 0}
                                  : Broadcast{result(i - Chain::kMostInputs)};
  };
  for (size_t i = 0; i < chain.step_count; ++i) {
    const Chain::Step& step = chain.steps[i];
    if (step.binary) {
      task.micro->binary(step.function, source(step.left), source(step.right), result(i), extent);
      activate_rows(*task.micro, step.activation, result(i), extent);
    } else {
      task.micro->unary(step.activation, source(step.left).rows, result(i), extent);
    }
  }
}

}  // namespace

Footprint Chain::footprint() const {
  Footprint result{.scratch_floats = step_count * kPiece};
  for (size_t i = 0; i < kMostInputs; ++i) {
    result.operands[i] = reads(walk.reach(i) + 1);
  }
  result.operands[output] = writes(elements.total);
  return result;
}

Fault Chain::run(const Task& task) const {
  const Span span = elements[task.index];
  const int64_t width = walk.columns().count;
  const int64_t piece = width < kPiece ? kPiece - (kPiece % width) : kPiece;
  for (int64_t first = span.first; first < span.last; first += piece) {
    walk.for_each_block(
        {first, lesser(first + piece, span.last)},
        [&](const Offsets& at, Extent extent) { run_block(*this, task, at, extent); });
  }
  return {};
}

}  // namespace trivet::kernels
