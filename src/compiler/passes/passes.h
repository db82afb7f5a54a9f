// The passes, in the order in which `optimize` first runs them. Each keeps a graph's inputs,
// outputs, states and metadata, and its results for every size of the symbolic dimensions. One
// that takes its graph by value hands it back where it finds nothing to do. Each expects a
// simplified graph and leaves one. None enters subgraphs, and any may leave dead nodes behind.
#pragma once

#include <optional>

#include "trivet/graph.h"

namespace trivet::passes {

// Joins Dequantize, float operators and Quantize into integer operators. It decides the bytes of a
// quantised model, so it runs even where the others do not. Unlike them, it takes any graph, enters
// subgraphs, and leaves no dead nodes. Absent where nothing is dequantised.
std::optional<Graph> make_integer(const Graph& graph);

// Folds constants, merges equal constants and nodes, drops nodes that do nothing, inlines each If
// whose condition is known, and shrinks shape arithmetic.
Graph simplify(const Graph& graph);

// Computes f16 and bf16 values in f32.
Graph widen(Graph graph);

// Replaces activations, normalisations and attention that are spelled out with their operators.
Graph recognize(Graph graph);

// Cancels transposes, by running the nodes between them on transposed data.
Graph choose_layouts(Graph graph);

// Folds a clamp of integers into the operator before it, and makes one Lookup of several
// elementwise operators on one value.
Graph fuse_integers(Graph graph);

// Folds into convolutions, products and normalisations what comes just before and after them.
Graph fuse_layers(Graph graph);

// Puts each grouped convolution right beside those that only feed it, or that it alone feeds.
Graph gather_layers(Graph graph);

// Puts side by side the products of one set of rows with matrices in a BlockFormat.
Graph gather_products(Graph graph);

}  // namespace trivet::passes
