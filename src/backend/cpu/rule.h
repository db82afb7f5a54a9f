// How the `cpu` backend runs one operator, and the tables of those rules, one for each family.
#pragma once

#include <span>
#include <string>

#include "backend/cpu/emitter.h"
#include "backend/movement.h"
#include "backend/packer.h"

namespace trivet::cpu {

struct Rule {
  const OpKind* kind;
  // At bind, for a node with at least one element to write: gives each result its memory, and
  // emits the commands.
  void (*lower)(Emitter& emitter);
  // At compile: why the node is declined, or nothing. Null takes every node.
  std::string (*decline)(Node node) = nullptr;
  // At compile: the operand that it keeps packed, if any.
  PackedOperand (*pack)(Node node, const Packer& packer) = nullptr;
};

std::span<const Rule> elementwise_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> linear_rules();
std::span<const Rule> spatial_rules();
std::span<const Rule> pool_rules();
std::span<const Rule> recurrent_rules();
std::span<const Rule> detection_rules();
std::span<const Rule> integer_layer_rules();
std::span<const Rule> integer_elementwise_rules();
std::span<const Rule> block_rules();
std::span<const Rule> cached_attention_rules();

// Lowers the first few nodes as one, if they are a depthwise convolution with pointwise neighbours
// and that pays. Returns how many it took.
size_t lower_separable(std::span<Emitter> nodes);

// The same for elementwise operators of one shape, whose results only the later ones read.
size_t lower_chain(std::span<Emitter> nodes);

// The same for products of one set of rows with matrices in a BlockFormat, with the normalisation
// before them, and the gating of one by another.
size_t lower_block_products(std::span<Emitter> nodes);

// Whether this is a maximum or a minimum of 8 or 16 bits, which kernels::IntegerPool takes.
constexpr bool picks_among_integers(Reduction reduction, DataType dtype) {
  return (reduction == Reduction::maximum || reduction == Reduction::minimum) &&
         is_integer(dtype) && size_of(dtype) <= 2;
}

// Declines a node whose first operand is not float32, or whose activation has no micro-kernel.
std::string decline_unless_float32(Node node, const Activation& activation);

inline std::string float32_only(Node node) {
  return decline_unless_float32(node, {});
}

template <Operator T>
std::string float32_with_activation(Node node) {
  return decline_unless_float32(node, node.op().as<T>()->activation);
}

}  // namespace trivet::cpu
