// A check for each kernel in the catalogue: whether its parameters, which may be any bits, are such
// that `tasks` and `footprint` cannot overflow, and that `run` keeps to the footprint.
//
// A check is a chain of conditions, each of which may compute with what those before it have
// bounded. It must pass everything that a backend emits.
#pragma once

#include "kernels/catalogue.h"
#include "kernels/validation/parts.h"

namespace trivet::kernels::validation {

// What a kernel's parameters come with.
struct Context {
  const Command& command;
  const Abilities& abilities;

  template <class... Operands>
  bool has(Operands... operands) const {
    return (command.operands[operands].present() && ...);
  }

  // Whether two operands share no byte. It takes the footprint, so it comes last in a check.
  bool keeps_apart(size_t first, size_t second) const {
    const Footprint touched = footprint(command);
    const Location& a = command.operands[first];
    const Location& b = command.operands[second];
    return a.buffer != b.buffer ||
           greater(a.offset, b.offset) >= lesser(a.offset + touched.operands[first].bytes,
                                                 b.offset + touched.operands[second].bytes);
  }
};

// elementwise.cpp
bool check(const Unary& kernel, const Context& context);
bool check(const Binary& kernel, const Context& context);
bool check(const Select& kernel, const Context& context);
bool check(const Cast& kernel, const Context& context);
bool check(const Chain& kernel, const Context& context);

// movement.cpp
bool check(const Copy& kernel, const Context& context);
bool check(const Gather& kernel, const Context& context);
bool check(const Scatter& kernel, const Context& context);
bool check(const GatherElements& kernel, const Context& context);
bool check(const Resample& kernel, const Context& context);

// reduction.cpp
bool check(const Reduce& kernel, const Context& context);
bool check(const Softmax& kernel, const Context& context);
bool check(const LayerNorm& kernel, const Context& context);
bool check(const ChannelMoments& kernel, const Context& context);
bool check(const GroupNorm& kernel, const Context& context);
bool check(const Pool& kernel, const Context& context);
bool check(const SelectDetections& kernel, const Context& context);
bool check(const IntegerPool& kernel, const Context& context);
bool check(const IntegerSoftmax& kernel, const Context& context);
bool check(const IntegerArgExtreme& kernel, const Context& context);

// products.cpp
bool check(const MatMul& kernel, const Context& context);
bool check(const Attention& kernel, const Context& context);
bool check(const Recurrent& kernel, const Context& context);

// convolution.cpp
bool check(const Convolution& kernel, const Context& context);
bool check(const DirectConvolution& kernel, const Context& context);
bool check(const Winograd& kernel, const Context& context);
bool check(const Depthwise& kernel, const Context& context);
bool check(const Separable& kernel, const Context& context);
bool check(const OverlapAdd& kernel, const Context& context);

// integer_elementwise.cpp
bool check(const Conversion& kernel, const Context& context);
bool check(const DynamicQuantize& kernel, const Context& context);
bool check(const Requantize& kernel, const Context& context);
bool check(const IntegerBinary& kernel, const Context& context);
bool check(const Lookup& kernel, const Context& context);
bool check(const IntegerResample& kernel, const Context& context);
bool check(const IntegerLstmCell& kernel, const Context& context);

// integer_layers.cpp
bool check(const PackIntegers& kernel, const Context& context);
bool check(const IntegerConvolution& kernel, const Context& context);
bool check(const IntegerWinograd& kernel, const Context& context);
bool check(const IntegerDepthwise& kernel, const Context& context);
bool check(const ByteDepthwise& kernel, const Context& context);

// language.cpp
bool check(const RoundRows& kernel, const Context& context);
bool check(const BlockMatMul& kernel, const Context& context);
bool check(const BlockGather& kernel, const Context& context);
bool check(const Rotate& kernel, const Context& context);
bool check(const ExtendCache& kernel, const Context& context);
bool check(const CachedAttention& kernel, const Context& context);
bool check(const AttendToParts& kernel, const Context& context);
bool check(const JoinParts& kernel, const Context& context);
bool check(const MaskedAttention& kernel, const Context& context);
bool check(const JoinMaskedParts& kernel, const Context& context);

}  // namespace trivet::kernels::validation
