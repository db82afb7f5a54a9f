// The operators of trivet/operators/sequence.h. A tensor that enters a sequence is cloned, since an
// operand may be borrowed from memory that a later node writes.
#include "trivet/operators/sequence.h"

#include <algorithm>

#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "trivet/operators/movement.h"

namespace trivet {
namespace {

const ValueType& sequence_type(const Inference& in) {
  require(in.type(0).sequence, "operand 0 must be a sequence");
  return in.type(0);
}

// The shape of a sequence that has tensors of this shape, and operand i too.
std::optional<Dims> shape_with(std::optional<Dims> shape, DataType dtype, const Inference& in,
                               size_t i) {
  require(in.dtype(i) == dtype, "operand {} must be {}, as the sequence is", i, dtype);
  if (!shape || !in.shape(i) || shape->size() != in.shape(i)->size()) {
    return std::nullopt;
  }
  std::ranges::transform(*shape, *in.shape(i), shape->begin(),
                         [](const Dim& a, const Dim& b) { return a == b ? a : Dim::unknown(); });
  return shape;
}

// The place that an operand names in the sequence. It may be at most `last`, which is the default.
int64_t place_of(const Evaluation& run, size_t operand, int64_t last) {
  const int64_t length = std::ssize(run.sequence(0));
  const auto position = run.scalar<int64_t>(operand, last);
  require(position >= -length && position <= last,
          "position {} is out of range for a sequence of {}", position, length);
  return position < 0 ? position + length : position;
}

void infer(const op::MakeSequence& make, Inference& in) {
  std::optional<Dims> shape = in.count() > 0 ? in.shape(0) : std::nullopt;
  for (size_t i = 0; i < in.count(); ++i) {
    shape = shape_with(std::move(shape), make.dtype, in, i);
  }
  in.output({.dtype = make.dtype, .shape = std::move(shape), .sequence = true});
}

void evaluate(const op::MakeSequence& /*make*/, Evaluation& run) {
  run.output_sequence().clear();
  for (size_t i = 0; i < run.count(); ++i) {
    run.output_sequence().push_back(run.input(i).clone());
  }
}

void describe(const op::MakeSequence& make, AttributeText& text) {
  text.lead(name_of(make.dtype));
}

void infer(const op::SequenceInsert& /*insert*/, Inference& in) {
  in.expect_operands(2, 1);
  in.expect_scalar(2, Types::indices);
  ValueType type = sequence_type(in);
  type.shape = shape_with(type.shape, type.dtype, in, 1);
  in.output(std::move(type));
}

void evaluate(const op::SequenceInsert& /*insert*/, Evaluation& run) {
  Sequence& result = run.output_sequence() = run.sequence(0);
  const int64_t place = place_of(run, 2, std::ssize(result));
  if (place == std::ssize(result)) {
    return result.push_back(run.input(1).clone());
  }
  std::vector<Tensor> tensors = result.to_vector();
  tensors.insert(tensors.begin() + place, run.input(1).clone());
  result = Sequence(std::move(tensors));
}

void infer(const op::SequenceErase& /*erase*/, Inference& in) {
  in.expect_operands(1, 1);
  in.expect_scalar(1, Types::indices);
  in.output(sequence_type(in));
}

void evaluate(const op::SequenceErase& /*erase*/, Evaluation& run) {
  std::vector<Tensor> tensors = run.sequence(0).to_vector();
  tensors.erase(tensors.begin() + place_of(run, 1, std::ssize(tensors) - 1));
  run.output_sequence() = Sequence(std::move(tensors));
}

void infer(const op::SequenceAt& /*at*/, Inference& in) {
  in.expect_operands(2);
  in.expect_scalar(1, Types::indices);
  in.output(sequence_type(in).dtype, sequence_type(in).shape);
}

void evaluate(const op::SequenceAt& /*at*/, Evaluation& run) {
  run.output() = run.sequence(0)[place_of(run, 1, std::ssize(run.sequence(0)) - 1)];
}

void infer(const op::SequenceLength& /*length*/, Inference& in) {
  in.expect_operands(1);
  sequence_type(in);
  in.output(DataType::i64, Dims());
}

void evaluate(const op::SequenceLength& /*length*/, Evaluation& run) {
  run.output().resize(DataType::i64, {});
  run.write<int64_t>({std::ssize(run.sequence(0))});
}

void infer(const op::SplitToSequence& split, Inference& in) {
  in.expect_operands(1, 1);
  if (in.has(1)) {
    in.dtype(1, Types::indices);
    require(!in.shape(1) || in.shape(1)->size() <= 1, "the lengths must be a scalar or a list");
  }
  std::optional<Dims> shape = in.shape(0);
  if (shape) {
    const auto axis = shape->begin() + normalize_axis(split.axis, shape->size());
    *axis = in.has(1) ? Dim::unknown() : 1;
    if (!in.has(1) && !split.keep_axes) {
      shape->erase(axis);
    }
  }
  in.output({.dtype = in.dtype(0), .shape = std::move(shape), .sequence = true});
}

std::vector<int64_t> part_lengths(const Evaluation& run, int64_t size) {
  std::vector<int64_t> lengths;
  int64_t left = size;
  if (run.has(1) && run.input(1).rank() == 1) {
    lengths = run.read<int64_t>(1);
    for (const int64_t length : lengths) {
      left = length >= 0 && length <= left ? left - length : -1;
    }
    require(left == 0, "the lengths do not divide an axis of size {}", size);
    return lengths;
  }
  const auto usual = run.scalar<int64_t>(1, 1);
  require(usual > 0, "the parts' length must be positive, not {}", usual);
  lengths.assign(size / usual, usual);
  if (size % usual != 0) {
    lengths.push_back(size % usual);
  }
  return lengths;
}

void evaluate(const op::SplitToSequence& split, Evaluation& run) {
  const Tensor& x = run.input(0);
  const size_t axis = normalize_axis(split.axis, x.rank());
  StridedPart source{.strides = strides_of(x.shape())};
  run.output_sequence().clear();
  for (const int64_t length : part_lengths(run, x.shape()[axis])) {
    Shape shape = x.shape();
    shape[axis] = length;
    Tensor part(x.dtype(), shape);
    copy_view(shape, x, source, part, {.strides = strides_of(shape)});
    source.first += length * source.strides[axis];
    if (!run.has(1) && !split.keep_axes) {
      shape.erase(shape.begin() + axis);
    }
    run.output_sequence().push_back(part.reshaped(shape));
  }
}

void describe(const op::SplitToSequence& split, AttributeText& text) {
  text.add("axis", split.axis);
  text.add("keep_axes", split.keep_axes);
}

void infer(const op::ConcatSequence& concat, Inference& in) {
  in.expect_operands(1);
  std::optional<Dims> shape = sequence_type(in).shape;
  if (shape && concat.new_axis) {
    shape->insert(shape->begin() + normalize_axis(concat.axis, shape->size() + 1), Dim::unknown());
  } else if (shape) {
    (*shape)[normalize_axis(concat.axis, shape->size())] = Dim::unknown();
  }
  in.output(sequence_type(in).dtype, std::move(shape));
}

void evaluate(const op::ConcatSequence& concat, Evaluation& run) {
  std::vector<Tensor> parts = run.sequence(0).to_vector();
  require(!parts.empty(), "the sequence is empty");
  std::vector<const Tensor*> inputs;
  for (Tensor& part : parts) {
    if (concat.new_axis) {
      Shape shape = part.shape();
      shape.insert(shape.begin() + normalize_axis(concat.axis, shape.size() + 1), 1);
      part = part.reshaped(shape);
    }
    inputs.push_back(&part);
  }
  run.output() = compute(op::Concat{.axis = concat.axis}, inputs).front();
}

void describe(const op::ConcatSequence& concat, AttributeText& text) {
  text.add("axis", concat.axis);
  text.add("new_axis", concat.new_axis);
}

constexpr OpTraits kDynamic = {.dynamic = true};

}  // namespace

const OpKind op::MakeSequence::kind =
    define<MakeSequence, infer, evaluate, describe>("MakeSequence", kDynamic);
const OpKind op::SequenceInsert::kind =
    define<SequenceInsert, infer, evaluate>("SequenceInsert", kDynamic);
const OpKind op::SequenceErase::kind =
    define<SequenceErase, infer, evaluate>("SequenceErase", kDynamic);
const OpKind op::SequenceAt::kind = define<SequenceAt, infer, evaluate>("SequenceAt", kDynamic);
const OpKind op::SequenceLength::kind =
    define<SequenceLength, infer, evaluate>("SequenceLength", kDynamic);
const OpKind op::SplitToSequence::kind =
    define<SplitToSequence, infer, evaluate, describe>("SplitToSequence", kDynamic);
const OpKind op::ConcatSequence::kind =
    define<ConcatSequence, infer, evaluate, describe>("ConcatSequence", kDynamic);

}  // namespace trivet
