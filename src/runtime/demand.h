// What a caller asks of one run of a routine: which inputs it gave, which results it wants, and
// where they must go.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "program/program_data.h"
#include "trivet/buffer.h"

namespace trivet {

// Throws, naming the tensor, unless the buffer can hold it.
void expect_room(const Buffer& buffer, DataType dtype, const Shape& shape, const char* role,
                 std::string_view name);

struct OutputBinding {
  const TensorInfo* info = nullptr;
  std::optional<Buffer> buffer;
  std::optional<size_t> feeds;  // an input

  // Gives the tensor that shape, and the buffer's memory.
  void place(Tensor& tensor, const Shape& shape) const;
};

// A list that is empty stands for the usual: every input, every result, and no buffer.
struct Demand {
  std::vector<bool> given;                  // for each input
  std::vector<bool> needed;                 // for each slot
  std::vector<const OutputBinding*> bound;  // for each slot; null unless it goes to a buffer

  bool needs(Slot slot) const { return needed.empty() || needed[slot]; }
  bool needs(const Step& step) const;
  const OutputBinding* binding_of(Slot slot) const { return bound.empty() ? nullptr : bound[slot]; }

  // Adds to `needed` the slots that those in it are computed from.
  void trace_back(const Routine& routine);

  // For each of the stage's instructions, whether it has to run.
  std::vector<bool> needed_instructions(const Stage& stage) const;
};

}  // namespace trivet
