#include "runtime/control_flow.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "trivet/operators/control.h"

namespace trivet {
namespace {

const Tensor& single(const Datum& datum, const char* role) {
  if (datum.tensor.size() != 1) {
    fail(ErrorCode::bad_argument, "the {} must have one element, but has the shape {}", role,
         to_string(datum.tensor.shape()));
  }
  return datum.tensor;
}

bool is_true(const Datum& condition) {
  return *single(condition, "condition").data() != std::byte{0};
}

template <class T>
const Tensor& holding(T value, Tensor& scalar) {
  scalar.resize(data_type_of<T>(), {});
  scalar.values<T>()[0] = value;
  return scalar;
}

int64_t trip_count(const Datum& datum) {
  const Tensor& count = single(datum, "trip count");
  const auto as = [&]<class T>(T value) -> int64_t {
    std::memcpy(&value, count.data(), sizeof(T));
    return value;
  };
  return count.dtype() == DataType::i32 ? as(int32_t{}) : as(int64_t{});
}

}  // namespace

void run_if(const Instruction& instruction, std::span<Frame> branches, std::span<Datum> slots,
            Workspace& workspace) {
  Frame::Call call(branches[is_true(slots[instruction.inputs[0]]) ? 0 : 1]);
  for (size_t i = 1; i < instruction.inputs.size(); ++i) {
    call.input(i - 1) = slots[instruction.inputs[i]];
  }
  call.run(workspace);
  for (size_t i = 0; i < instruction.outputs.size(); ++i) {
    slots[instruction.outputs[i]] = call.output(i);
  }
}

void run_loop(const Instruction& instruction, Frame& body, LoopMemory& memory,
              std::span<Datum> slots, Workspace& workspace) {
  constexpr size_t kFirstCarried = 2;  // among the node's operands, and the body's inputs
  const auto carried = static_cast<size_t>(instruction.op.as<op::Loop>()->carried);
  const auto operand = [&](size_t i) {
    const bool present = i < instruction.inputs.size() && instruction.inputs[i] != kAbsentValue;
    return present ? &slots[instruction.inputs[i]] : nullptr;
  };
  const auto result = [&](size_t i) -> Datum& { return slots[instruction.outputs[i]]; };
  const int64_t trips =
      operand(0) != nullptr ? trip_count(*operand(0)) : std::numeric_limits<int64_t>::max();
  const bool conditional = operand(1) != nullptr;
  bool condition = !conditional || is_true(*operand(1));

  // The carried values live in the results' slots all along.
  for (size_t i = 0; i < carried; ++i) {
    result(i) = *operand(kFirstCarried + i);
  }
  std::vector<Stack>& stacks = memory.stacks;
  stacks.resize(instruction.outputs.size() - carried);
  std::ranges::for_each(stacks, &Stack::clear);
  for (int64_t iteration = 0; iteration < trips && (condition || !conditional); ++iteration) {
    Frame::Call call(body);
    call.input(0).tensor = holding(iteration, memory.iteration);
    call.input(1).tensor = holding(condition, memory.condition);
    for (size_t i = 0; i + kFirstCarried < instruction.inputs.size(); ++i) {
      call.input(kFirstCarried + i) = i < carried ? result(i) : *operand(kFirstCarried + i);
    }
    call.run(workspace);
    condition = is_true(call.output(0));
    for (size_t i = 0; i < carried; ++i) {
      result(i) = call.output(1 + i);
    }
    size_t stacked = 0;
    for (size_t i = 0; i < stacks.size(); ++i) {
      stacks[i].push(call.output(1 + carried + i).tensor);
      stacked += stacks[i].bytes();
    }
    workspace.expect_within_budget(0, stacked);
  }
  for (size_t i = 0; i < stacks.size(); ++i) {
    stacks[i].write(body.routine().outputs[1 + carried + i].type, workspace.tensors,
                    result(carried + i).tensor);
  }
}

}  // namespace trivet
