// Every kernel, and how one becomes a Command.
#pragma once

#include <type_traits>

#include "kernels/attention.h"
#include "kernels/blocks/matmul.h"
#include "kernels/cached_attention.h"
#include "kernels/chain.h"
#include "kernels/command.h"
#include "kernels/convolution.h"
#include "kernels/depthwise.h"
#include "kernels/detection.h"
#include "kernels/direct_convolution.h"
#include "kernels/elementwise.h"
#include "kernels/integer/conversion.h"
#include "kernels/integer/convolution.h"
#include "kernels/integer/depthwise.h"
#include "kernels/integer/elementwise.h"
#include "kernels/integer/reduction.h"
#include "kernels/integer/winograd.h"
#include "kernels/integer_lstm.h"
#include "kernels/masked_attention.h"
#include "kernels/matmul.h"
#include "kernels/movement.h"
#include "kernels/pool.h"
#include "kernels/recurrent.h"
#include "kernels/reduction.h"
#include "kernels/separable.h"
#include "kernels/winograd.h"

namespace trivet::kernels {

template <class... Kernels>
struct KernelList {
  template <class Kernel>
  static constexpr uint32_t id_of() {
    static_assert((std::is_same_v<Kernel, Kernels> || ...), "the kernel is not in the catalogue");
    constexpr std::array kMatches = {std::is_same_v<Kernel, Kernels>...};
    uint32_t id = 0;
    while (!kMatches[id]) {
      ++id;
    }
    return id;
  }
};

// A kernel's id is its place here, so new ones go at the end.
using Catalogue =
    KernelList<Unary, Binary, Select, Cast, Copy, Gather, Resample, Reduce, Softmax, LayerNorm,
               ChannelMoments, GroupNorm, MatMul, Convolution, Depthwise, OverlapAdd, Pool,
               Attention, Recurrent, GatherElements, SelectDetections, IntegerLstmCell, Quantize,
               Dequantize, DynamicQuantize, Requantize, PackIntegers, IntegerConvolution,
               IntegerDepthwise, IntegerBinary, Lookup, IntegerResample, IntegerPool,
               IntegerSoftmax, IntegerArgExtreme, Winograd, Separable, DirectConvolution, Chain,
               ByteDepthwise, IntegerWinograd, RoundRows, BlockMatMul, BlockGather, Rotate,
               ExtendCache, CachedAttention, AttendToParts, JoinParts, Scatter, MaskedAttention,
               JoinMaskedParts>;

template <class Kernel>
Command make_command(const Kernel& kernel, const Locations& operands) {
  static_assert(std::is_trivially_copyable_v<Kernel> &&
                sizeof(Kernel) <= sizeof(Command::parameters));
  Command command{.kernel = Catalogue::id_of<Kernel>(),
                  .tasks = static_cast<uint32_t>(kernel.tasks()),
                  .operands = operands};
  __builtin_memcpy(command.parameters.data(), &kernel, sizeof(Kernel));
  return command;
}

// Copying a kernel into a command's bytes began its life there.
template <class Kernel>
const Kernel& kernel_of(const Command& command) {
  return *__builtin_launder(reinterpret_cast<const Kernel*>(command.parameters.data()));
}

}  // namespace trivet::kernels
