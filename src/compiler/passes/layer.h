// A node seen as activation(f(x, weights) + bias + residual), which grows by absorbing the nodes
// around it.
#pragma once

#include <optional>

#include "compiler/passes/affine.h"
#include "compiler/passes/fusion.h"
#include "trivet/graph.h"

namespace trivet::passes {

class Layer {
 public:
  // Absent unless the node is an f32 Conv, ConvTranspose, MatMul, BlockMatMul, LayerNorm,
  // GroupNorm or Binary, or an IntegerConv or IntegerMatMul.
  static std::optional<Layer> of(Node node);

  // The value that the layer computes so far.
  Value result() const { return result_; }

  // Takes in zero padding before a convolution, and swaps of the last two axes before a product.
  bool absorb_operands();

  // Takes in `next`, the only reader of the result, or fails and changes nothing.
  bool absorb(Node next);

  Fusion fusion() const;

 private:
  explicit Layer(Node node);

  template <class Convolution>
  bool absorb_padding(Convolution conv, std::optional<double> zero);
  bool absorb_transposes();
  bool absorb_cast(Node next);
  bool absorb_row_scale(BinaryFunction function, Value other);
  bool absorb_affine(BinaryFunction function, Value other, bool other_first);
  bool absorb_residual(BinaryFunction function, Value other);
  bool absorb_activation(const Activation& activation);

  bool is_integer() const;
  bool has_scales() const;
  size_t scaled_operand() const;
  size_t bias_operand() const;
  std::optional<size_t> foldable_channels() const;
  Affine::Channels weight_channels() const;

  Op op_;
  Values operands_;  // x, weights, bias and residual, or those of op::IntegerLayer
  Value result_;
  std::optional<Affine> affine_;
};

}  // namespace trivet::passes
