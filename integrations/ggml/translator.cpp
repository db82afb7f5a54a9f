#include "ggml/translator.h"

#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

op::Strided dense_view(const Shape& shape, int64_t offset) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return {shape, strides, offset};
}

// The number of each chunk that the view covers: [a, b, rows, the chunks of a row].
Tensor chunks_of(const View& view, int64_t chunk) {
  const Axes& sizes = view.sizes;
  Tensor table(DataType::i64, {sizes[0], sizes[1], sizes[2], sizes[3] / chunk});
  auto next = table.values<int64_t>().begin();
  for (int64_t row = 0; row < sizes[0] * sizes[1] * sizes[2]; ++row) {
    const int64_t start = view.offset + (row / sizes[2] / sizes[1] * view.strides[0]) +
                          (row / sizes[2] % sizes[1] * view.strides[1]) +
                          (row % sizes[2] * view.strides[2]);
    for (int64_t column = 0; column < sizes[3]; column += chunk) {
      *next++ = (start + (column * view.strides[3])) / chunk;
    }
  }
  return table;
}

int64_t size_of(Value x) {
  return element_count(to_shape(x.shape()).value());
}

}  // namespace

std::string slot_name(size_t slot) {
  return "slot " + std::to_string(slot);
}

std::string shift_name(size_t slot) {
  return "shift " + std::to_string(slot);
}

Graph translate(const Outline& outline) {
  Graph graph;
  Translator translator(outline, graph);
  for (size_t i = 0; i < outline.steps.size(); ++i) {
    const Step& step = outline.steps[i];
    graph.set_source(ggml_op_name(step.op) + (' ' + std::to_string(i)));
    find_rule(step.op)->translate(translator, step);
  }
  translator.add_outputs();
  return graph;
}

Value reshaped(Value x, const Shape& shape) {
  return x.shape() == to_dims(shape) ? x : apply(dense_view(shape, 0), {x});
}

Translator::Translator(const Outline& outline, Graph& graph)
    : outline_(outline), graph_(graph), values_(outline.slots.size()) {
  for (size_t i = 0; i < values_.size(); ++i) {
    const Slot& slot = outline.slots[i];
    if (slot.kind == Slot::constant) {
      values_[i] = graph.constant(slot.weight->constant);
    } else if (slot.kind == Slot::input) {
      values_[i] = graph.input(slot_name(i), dtype_of(slot.type), {slot.size});
    } else if (slot.kind == Slot::state) {
      // With a free size, the executor's own copy stays empty.
      values_[i] = graph.state(slot_name(i), Constant(Tensor(dtype_of(slot.type), {0, slot.chunk})),
                               {Dim::symbol("chunks " + std::to_string(i)), slot.chunk});
    }
  }
}

const op::BlockMatrix* Translator::matrix_type(const View& view) const {
  const Weight* weight = slot_of(view).weight.get();
  return weight != nullptr && weight->matrix ? &*weight->matrix : nullptr;
}

Value Translator::read(const View& view, const Shape& shape) const {
  const Value whole = values_[view.slot];
  if (!view.is_dense()) {
    const op::Strided strided{{view.sizes.begin(), view.sizes.end()},
                              {view.strides.begin(), view.strides.end()},
                              view.offset};
    return reshaped(apply(strided, {whole}), shape);
  }
  return view.offset == 0 ? reshaped(whole, shape) : apply(dense_view(shape, view.offset), {whole});
}

Value Translator::floats(const View& view, const Shape& shape) const {
  return cast(read(view, shape), DataType::f32);
}

Value Translator::repeated(const View& view, const Axes& sizes) const {
  op::Strided strided{.offset = view.offset};
  View result{.sizes = view.sizes};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    result.sizes[axis] = view.sizes[axis] == 1 ? 1 : sizes[axis];
    strided.shape.insert(strided.shape.end(),
                         {result.sizes[axis] / view.sizes[axis], view.sizes[axis]});
    strided.strides.insert(strided.strides.end(), {0, view.strides[axis]});
  }
  return result.sizes == view.sizes
             ? read(view)
             : reshaped(apply(strided, {values_[view.slot]}), result.shape());
}

int64_t Translator::chunk_for(const View& view) const {
  const Slot& slot = slot_of(view);
  return slot.kind == Slot::state ? slot.chunk : view.chunk_within(slot.size);
}

void Translator::write(const View& view, Value elements) {
  const Slot& slot = slot_of(view);
  if (view.is_dense() && view.size() == slot.size) {
    values_[view.slot] = cast(elements, dtype_of(slot.type));
  } else {
    const int64_t chunk = chunk_for(view);
    scatter(view, chunk, elements, graph_.constant(chunks_of(view, chunk)));
  }
}

void Translator::write_rows(const View& view, Value rows, Value indices) {
  const int64_t chunk = chunk_for(view);
  const int64_t stride = view.sizes[2] > 1 ? view.strides[2] / chunk : slot_of(view).size / chunk;
  const Tensor first_rows = chunks_of(view.narrowed(2, 0, 1), chunk);
  Value chunks = stride == 1 ? indices : indices * integer(graph_, stride);
  if (first_rows.size() > 1 || view.offset != 0) {
    chunks = chunks + graph_.constant(first_rows);
  }
  scatter(view, chunk, rows, chunks);
}

void Translator::scatter(const View& view, int64_t chunk, Value elements, Value chunks) {
  const Slot& slot = slot_of(view);
  const int64_t count = size_of(chunks);
  Value& whole = values_[view.slot];
  if (slot.shifted) {
    chunks = chunks + graph_.input(shift_name(view.slot), DataType::i64, {});
  }
  const Value before =
      slot.kind == Slot::state ? whole : reshaped(whole, {slot.size / chunk, chunk});
  whole = apply(op::ScatterNd{}, {before, reshaped(chunks, {count, 1}),
                                  cast(reshaped(elements, {count, chunk}), before.dtype())});
  if (slot.kind == Slot::state) {
    graph_.assign(before, whole);
  }
}

void Translator::add_outputs() const {
  for (size_t i = 0; i < values_.size(); ++i) {
    if (outline_.slots[i].kind == Slot::output) {
      graph_.output(slot_name(i), values_[i]);
    }
  }
}

}  // namespace trivet::ggml
