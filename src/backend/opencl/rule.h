// How the `opencl` backend runs one operator, and the tables of those rules, one for each family.
#pragma once

#include <span>
#include <string>

#include "backend/opencl/emitter.h"
#include "trivet/graph.h"

namespace trivet::opencl {

struct Rule {
  const OpKind* kind;
  // At bind, for a node with at least one element to write: gives each result its memory, and
  // emits the commands.
  void (*lower)(Emitter& emitter);
  // At compile: why the node is declined, or nothing. Null takes every node.
  std::string (*decline)(Node node) = nullptr;
  // For a node whose second operand is weights of that shape.
  Arrangement (*arrange)(const Op& op, const Shape& weights) = nullptr;
};

std::span<const Rule> elementwise_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> linear_rules();
std::span<const Rule> spatial_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> quantized_rules();

// Declines a node whose first operand is not float32.
std::string float32_only(Node node);

// The same, but it also takes the minimum or the maximum of integers of 8 or 16 bits.
std::string decline_folding(Node node, Reduction reduction);

// How a pool or a reduction folds the first operand.
Folding folding_of(const Site& site, Reduction reduction, const op::Rescaling& rescaling);

// Folds the middle axis of [outer, count, inner] into the result.
void emit_reduction(Emitter& emitter, const Array& x, const Folding& folding);

}  // namespace trivet::opencl
