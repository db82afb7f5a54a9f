// Makes a Trivet graph of an Outline. ggml's nodes write memory, and Trivet's make values, so each
// slot has a latest value, which a write replaces.
#pragma once

#include <string>

#include "ggml/outline.h"
#include "trivet/builder.h"

namespace trivet::ggml {

// In the graph: that of a slot's input, output or state, and of the input that shifts a state.
std::string slot_name(size_t slot);
std::string shift_name(size_t slot);

Graph translate(const Outline& outline);

// The same elements under another shape, which takes no work.
Value reshaped(Value x, const Shape& shape);

// What a rule works with.
class Translator {
 public:
  Translator(const Outline& outline, Graph& graph);

  Graph& graph() const { return graph_; }
  const Slot& slot_of(const View& view) const { return outline_.slots[view.slot]; }

  // Null unless the view is of a packed matrix, whose bytes `matrix` then gives.
  const op::BlockMatrix* matrix_type(const View& view) const;
  Value matrix(const View& view) const { return values_[view.slot]; }

  // The view's elements in order, by default under its own shape.
  Value read(const View& view, const Shape& shape) const;
  Value read(const View& view) const { return read(view, view.shape()); }
  Value floats(const View& view, const Shape& shape) const;
  Value floats(const View& view) const { return floats(view, view.shape()); }

  // A value that broadcasts to those sizes, where ggml would repeat the view to fill them.
  Value repeated(const View& view, const Axes& sizes) const;

  // These convert the elements to the slot's type, and take any shape of the right size.
  void write(const View& view, Value elements);
  // Row i goes to row `indices[..., i]` of its matrix. The indices are int64 [a, b, rows, 1], and
  // broadcast over the view's first two axes.
  void write_rows(const View& view, Value rows, Value indices);

  void add_outputs() const;

 private:
  // `chunks` says where in the view's slot each chunk of the elements goes.
  void scatter(const View& view, int64_t chunk, Value elements, Value chunks);
  int64_t chunk_for(const View& view) const;

  const Outline& outline_;
  Graph& graph_;
  Values values_;  // for each slot; absent until it is written
};

}  // namespace trivet::ggml
