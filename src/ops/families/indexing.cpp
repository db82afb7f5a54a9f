// The operators of trivet/operators/indexing.h.
#include "trivet/operators/indexing.h"

#include <algorithm>
#include <utility>

#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "ops/scalar.h"

namespace trivet {
namespace {

int64_t checked_index(int64_t index, int64_t size) {
  require(index >= -size && index < size, "index {} is out of range for an axis of size {}", index,
          size);
  return index < 0 ? index + size : index;
}

// Which blocks of x the indices pick, when x is cut into blocks of `length` elements.
struct Blocks {
  std::vector<int64_t> picked;
  int64_t length = 1;
};

Blocks pick_elements(const Shape& x, const Tensor& indices, int64_t given_axis) {
  const size_t axis = normalize_axis(given_axis, x.size());
  Shape strides = strides_of(x);
  const int64_t stride = std::exchange(strides[axis], 0);
  Blocks blocks{.picked = read_elements<int64_t>(indices)};
  auto index = blocks.picked.begin();
  for_each_run(indices.shape(), {strides}, [&](std::span<const Run> runs, int64_t count) {
    for (int64_t i = 0; i < count; ++i, ++index) {
      *index = runs[0][i] + (checked_index(*index, x[axis]) * stride);
    }
  });
  return blocks;
}

Blocks pick_slices(const Shape& x, const Tensor& indices, size_t batch_axes) {
  const std::span<const int64_t> shape = indices.shape();
  const std::span<const int64_t> sizes = std::span(x).subspan(batch_axes, shape.back());
  const int64_t batches = element_count(shape.first(batch_axes));
  const int64_t picks = element_count(shape.first(shape.size() - 1).subspan(batch_axes));
  const std::vector<int64_t> coordinates = read_elements<int64_t>(indices);
  auto coordinate = coordinates.begin();
  Blocks blocks{.length = element_count(std::span(x).subspan(batch_axes + sizes.size()))};
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t pick = 0; pick < picks; ++pick) {
      int64_t block = batch;
      for (const int64_t size : sizes) {
        block = (block * size) + checked_index(*coordinate++, size);
      }
      blocks.picked.push_back(block);
    }
  }
  return blocks;
}

void gather_blocks(const Blocks& blocks, Evaluation& run) {
  const Tensor& x = run.input(0);
  take(x.reshaped({x.size() / blocks.length, blocks.length}), 0, blocks.picked, run.output());
}

void scatter_blocks(const Blocks& blocks, std::optional<BinaryFunction> function, Evaluation& run) {
  Tensor& result = run.output();
  if (run.input(0).data() != result.data()) {
    std::copy_n(run.input(0).data(), result.byte_size(), result.data());
  }
  with_wide_type(result.dtype(), [&]<class T>(T) {
    std::vector<T> updates;
    std::vector<T> present;
    for (Run source; const int64_t block : blocks.picked) {
      const Run destination{.first = block * blocks.length};
      read_run(run.input(2), source, blocks.length, updates);
      if (function) {
        read_run(result, destination, blocks.length, present);
        std::ranges::transform(present, updates, updates.begin(),
                               [&](T a, T b) { return combine(*function, a, b); });
      }
      write_run(updates, result, destination);
      source.first += blocks.length;
    }
  });
}

void infer(const op::Gather& gather, Inference& in) {
  in.expect_operands(2);
  in.dtype(1, Types::indices);
  std::optional<Dims> result = in.shape(0);
  if (result) {
    const auto place = result->erase(result->begin() + normalize_axis(gather.axis, result->size()));
    if (const std::optional<Dims>& indices = in.shape(1)) {
      result->insert(place, indices->begin(), indices->end());
    } else {
      result.reset();
    }
  }
  in.output(in.dtype(0), std::move(result));
}

void evaluate(const op::Gather& gather, Evaluation& run) {
  const size_t axis = normalize_axis(gather.axis, run.input(0).rank());
  std::vector<int64_t> indices = run.read<int64_t>(1);
  for (int64_t& index : indices) {
    index = checked_index(index, run.shape(0)[axis]);
  }
  take(run.input(0), axis, indices, run.output());
}

template <class T>
void describe_axis(const T& gather, AttributeText& text) {
  text.add("axis", gather.axis);
}

// The shape of indices that name one coordinate of an element each.
std::optional<Dims> picked_elements(const Inference& in, int64_t given_axis) {
  in.dtype(1, Types::indices);
  const std::optional<Dims>& x = in.shape(0);
  if (!x) {
    return in.shape(1);
  }
  const size_t indexed = normalize_axis(given_axis, x->size());
  Dims indices = in.shape(1, x->size());
  for (size_t axis = 0; axis < x->size(); ++axis) {
    require(axis == indexed || !is_below((*x)[axis], indices[axis]),
            "the indices are longer than the data on axis {}", axis);
  }
  return indices;
}

void infer(const op::GatherElements& gather, Inference& in) {
  in.expect_operands(2);
  in.output(in.dtype(0), picked_elements(in, gather.axis));
}

void evaluate(const op::GatherElements& gather, Evaluation& run) {
  gather_blocks(pick_elements(run.shape(0), run.input(1), gather.axis), run);
}

// The shape of the slices that indices name by their leading coordinates.
std::optional<Dims> picked_slices(const Inference& in, int64_t batch_axes) {
  in.dtype(1, Types::indices);
  const std::optional<Dims>& x = in.shape(0);
  std::optional<Dims> result = in.shape(1);
  require(batch_axes >= 0 && (!result || batch_axes < std::ssize(*result)),
          "the indices need {} batch axes and one for coordinates", batch_axes);
  if (!x || !result || !result->back().is_known()) {
    return std::nullopt;
  }
  const int64_t depth = result->back().value();
  require(depth <= std::ssize(*x) - batch_axes, "the data has too few axes for {} coordinates",
          depth);
  result->pop_back();
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    (*result)[axis] = unify((*x)[axis], (*result)[axis], "the batch sizes");
  }
  result->insert(result->end(), x->begin() + batch_axes + depth, x->end());
  return result;
}

void infer(const op::GatherNd& gather, Inference& in) {
  in.expect_operands(2);
  in.output(in.dtype(0), picked_slices(in, gather.batch_axes));
}

void evaluate(const op::GatherNd& gather, Evaluation& run) {
  gather_blocks(pick_slices(run.shape(0), run.input(1), gather.batch_axes), run);
}

void describe(const op::GatherNd& gather, AttributeText& text) {
  text.add("batch_axes", gather.batch_axes);
}

void infer_scatter(std::optional<BinaryFunction> function, const std::optional<Dims>& updates,
                   Inference& in) {
  require(!function || *function <= BinaryFunction::maximum,
          "updates combine by arithmetic, minimum or maximum");
  if (updates) {
    in.expect_shape(2, *updates);
  }
  in.output(in.shared_dtype({0, 2}), in.shape(0));
}

void describe_combination(std::optional<BinaryFunction> function, AttributeText& text) {
  if (function) {
    text.lead(name_of(*function));
  }
}

void infer(const op::ScatterElements& scatter, Inference& in) {
  in.expect_operands(3);
  infer_scatter(scatter.combine, picked_elements(in, scatter.axis), in);
}

void evaluate(const op::ScatterElements& scatter, Evaluation& run) {
  scatter_blocks(pick_elements(run.shape(0), run.input(1), scatter.axis), scatter.combine, run);
}

void describe(const op::ScatterElements& scatter, AttributeText& text) {
  describe_combination(scatter.combine, text);
  text.add("axis", scatter.axis);
}

void infer(const op::ScatterNd& scatter, Inference& in) {
  in.expect_operands(3);
  infer_scatter(scatter.combine, picked_slices(in, 0), in);
}

void evaluate(const op::ScatterNd& scatter, Evaluation& run) {
  scatter_blocks(pick_slices(run.shape(0), run.input(1), 0), scatter.combine, run);
}

void describe(const op::ScatterNd& scatter, AttributeText& text) {
  describe_combination(scatter.combine, text);
}

constexpr OpTraits kIndexed = {.checks_elements = true};

}  // namespace

const OpKind op::Gather::kind = define<Gather, infer, evaluate, describe_axis>("Gather", kIndexed);
const OpKind op::GatherElements::kind =
    define<GatherElements, infer, evaluate, describe_axis>("GatherElements", kIndexed);
const OpKind op::GatherNd::kind = define<GatherNd, infer, evaluate, describe>("GatherNd", kIndexed);
const OpKind op::ScatterElements::kind =
    define<ScatterElements, infer, evaluate, describe>("ScatterElements", kIndexed);
const OpKind op::ScatterNd::kind = define<ScatterNd, infer, evaluate, describe>(
    "ScatterNd", {.checks_elements = true, .updated_operand = 0});

}  // namespace trivet
