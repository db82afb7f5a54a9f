// The `cpu` backend's rules for matrices in a BlockFormat.
#include <algorithm>

#include "backend/cpu/rule.h"
#include "ops/geometry.h"
#include "trivet/operators/elementwise.h"
#include "trivet/operators/language.h"
#include "trivet/operators/reduction.h"

namespace trivet::cpu {
namespace {

using enum op::BlockMatMul::Operand;
using kernels::kStrip;
using kernels::Split;

const op::BlockMatMul* product_at(std::span<Emitter> nodes, size_t i) {
  return i < nodes.size() ? nodes[i].op().as<op::BlockMatMul>() : nullptr;
}

ValueId operand_id(const Emitter& node, size_t i) {
  return node.instruction().inputs[i];
}

ValueId result_id(const Emitter& node) {
  return node.instruction().outputs[0];
}

// Even pieces of `most` at most, unless one multiple is more.
Split up_to(int64_t total, int64_t most, int64_t multiple) {
  const int64_t pieces = ceil_divide(total, std::max(most - (most % multiple), multiple));
  return {total, round_up(ceil_divide(total, pieces), multiple)};
}

// Widened weights are summed pass by pass, so their passes must not depend on the rows.
kernels::BlockRows rows_of(const Emitter& product) {
  const op::BlockMatMul& matmul = *product.op().as<op::BlockMatMul>();
  const auto& [format, depth, columns] = matmul.matrix;
  const int64_t rows = product.operand(data).size / depth;
  constexpr int64_t kWidenedDepth = 128;
  constexpr int64_t kRoundedDepth = 18 * kernels::kRun;
  const int64_t pass = !matmul.rounds() ? kWidenedDepth
                       : rows > 1       ? kRoundedDepth
                                        : depth + format.depth;
  // Enough rows to outweigh unpacking each panel, and to hide its trip from memory.
  const int64_t most_rows = product.target().has_float_vectors() ? 44 * kernels::kTileRows : 12;
  return {format, rows == 1 ? Split{1, 1} : up_to(rows, most_rows, kernels::kTileRows),
          up_to(depth, pass, format.depth)};
}

kernels::BlockMatMul kernel_for(const Emitter& product, int64_t matrices) {
  const op::BlockMatMul& matmul = *product.op().as<op::BlockMatMul>();
  const auto& [format, depth, columns] = matmul.matrix;
  const kernels::BlockRows shape = rows_of(product);
  const kernels::PanelLayout layout = product.target().panels();
  const bool streams = shape.rows.total == 1 && (matmul.rounds() || format.holds_floats());

  // Reading the weights costs about as much as multiplying a tile's rows by them. A long product is
  // cut finer than most, since nothing else can run while its last task ends.
  const double work =
      kernels::times(shape.rows.total + kernels::kTileRows, depth, columns, matrices) / 16;
  constexpr double kLongTask = 1 << 17;
  const int64_t usual = product.tasks_for(work);
  const int64_t tasks =
      usual > 1 && work > kLongTask * 3 * static_cast<double>(usual) ? 3 * usual : usual;
  const int64_t pieces = ceil_divide(tasks, shape.rows.pieces());
  const int64_t multiple = streams           ? kStrip
                           : matmul.rounds() ? kernels::BlockProduct::kMostStrips * kStrip
                                             : layout.width;
  return {.shape = shape,
          .columns = {columns, round_up(ceil_divide(columns, pieces), multiple)},
          .width = streams                ? 64 * kStrip
                   : shape.rows.total > 1 ? 8 * kStrip
                                          : layout.width,
          .layout = layout,
          .rounded = matmul.rounds()};
}

// Whether the nodes start with activation(first product) * second product, and nothing else reads
// what lies between.
bool is_gated(std::span<Emitter> nodes) {
  const op::BlockMatMul* gate = product_at(nodes, 0);
  const op::BlockMatMul* up = product_at(nodes, 1);
  if (nodes.size() < 4 || gate == nullptr || up == nullptr || !nodes[2].op().is<op::Unary>()) {
    return false;
  }
  const auto* binary = nodes[3].op().as<op::Binary>();
  const std::array factors = {result_id(nodes[1]), result_id(nodes[2])};
  const auto ends_there = [&](size_t i) {
    return nodes[i].result().last_read == nodes[3].instruction().step;
  };
  return binary != nullptr && binary->function == BinaryFunction::multiply &&
         binary->activation == Activation{} &&
         std::ranges::is_permutation(nodes[3].instruction().inputs, factors) &&
         nodes[0].feeds_only(nodes[2]) && ends_there(1) && ends_there(2) &&
         operand_id(nodes[0], data) == operand_id(nodes[1], data) && gate->exact == up->exact &&
         gate->matrix.format == up->matrix.format && gate->matrix.columns == up->matrix.columns &&
         !nodes[0].has(residual) && !nodes[1].has(residual) &&
         (!nodes[1].has(bias) || operand_id(nodes[1], bias) != result_id(nodes[0]));
}

// How many of the first nodes are products of the same rows.
size_t count_siblings(std::span<Emitter> nodes) {
  size_t count = 0;
  while (product_at(nodes, count) != nullptr &&
         operand_id(nodes[count], data) == operand_id(nodes[0], data)) {
    ++count;
  }
  return count;
}

// Whether the first node normalises rows that only the products after it read, rounded.
bool is_joinable_norm(std::span<Emitter> nodes) {
  const Emitter& first = nodes[0];
  const auto* norm = first.op().as<op::LayerNorm>();
  const std::span products = nodes.subspan(1, count_siblings(nodes.subspan(1)));
  if (norm == nullptr || products.empty() || operand_id(products[0], data) != result_id(first)) {
    return false;
  }
  const Shape& shape = first.result().shape;
  const auto is_one_row = [&](size_t i) {
    return !first.has(i) || first.operand(i).shape == Shape{shape.back()};
  };
  const auto only_rounds = [&](const Emitter& product) {
    return product.op().as<op::BlockMatMul>()->rounds() &&
           std::ranges::count(product.instruction().inputs, result_id(first)) == 1;
  };
  return normalize_axis(norm->axis, shape.size()) == shape.size() - 1 && is_one_row(1) &&
         is_one_row(2) && first.result().last_read == products.back().instruction().step &&
         std::ranges::all_of(products, only_rounds);
}

// The rows that some neighbouring products share, rounded once for each way that they need.
class SharedRows {
 public:
  // `norm` is empty, or the node that gives the rows.
  SharedRows(std::span<Emitter> norm, std::span<Emitter> nodes)
      : norm_(norm), first_(nodes.front()), last_(nodes.back()) {}

  Location for_product(Emitter& product) {
    const op::BlockMatMul& matmul = *product.op().as<op::BlockMatMul>();
    if (!matmul.rounds()) {
      return product.input_until(data, last_);
    }
    for (const auto& [format, location] : rounded_) {
      if (kernels::rounds_alike(format, matmul.matrix.format)) {
        return location;
      }
    }
    return rounded_.emplace_back(matmul.matrix.format, round(product)).second;
  }

 private:
  Location round(const Emitter& product) const {
    kernels::RoundRows kernel{rows_of(product)};
    kernel.shape.rows = product.split(kernel.shape.rows.total, 2 * kernel.shape.depths.total);
    const Location rounded = first_.temporary_until(kernel.shape.rounded_bytes(), last_);
    if (norm_.empty()) {
      first_.emit(kernel, {first_.input(data), rounded});
      return rounded;
    }
    Emitter& norm = norm_.front();
    kernel.normalizes = true;
    kernel.epsilon = norm.op().as<op::LayerNorm>()->epsilon;
    kernel.centred = norm.op().as<op::LayerNorm>()->centred;
    first_.emit(kernel,
                {norm.input_until(0, first_), rounded, norm.input_until(1, first_),
                 norm.input_until(2, first_)},
                norm_);
    return rounded;
  }

  std::span<Emitter> norm_;
  Emitter& first_;
  const Emitter& last_;
  std::vector<std::pair<BlockFormat, Location>> rounded_;
};

void lower_gated(std::span<Emitter, 4> nodes, Location rows) {
  Emitter& gate = nodes[0];
  Emitter& up = nodes[1];
  Emitter& last = nodes[3];
  kernels::BlockMatMul kernel = kernel_for(up, 2);
  kernel.gated = true;
  kernel.activation = nodes[2].op().as<op::Unary>()->activation;
  last.emit(kernel,
            {rows, up.input(weights), last.output(), up.input_until(bias, last), Location{},
             gate.input(weights), gate.input_until(bias, last)},
            nodes.first(3));
}

void lower_product(Emitter& product, Location rows) {
  product.emit(kernel_for(product, 1),
               {rows, product.input(weights), product.output_over({residual}), product.input(bias),
                product.input(residual)});
}

void lower_block_matmul(Emitter& product) {
  lower_product(product, SharedRows({}, {&product, 1}).for_product(product));
}

void lower_block_gather(Emitter& emitter) {
  const auto& [format, depth, columns] = emitter.op().as<op::BlockGather>()->matrix;
  emitter.emit(kernels::BlockGather{format, emitter.split(emitter.operand(1).size, 8 * depth),
                                    depth, columns},
               {emitter.input(0), emitter.input_as_int64(1), emitter.output()});
}

// Other bytes may lie anywhere, but the kernels read scales and floats from them.
template <size_t kMatrix>
std::string constant_only(Node node) {
  return node.input(kMatrix).constant() != nullptr ? "" : "its matrix is not a constant";
}

constexpr std::array kRules = {
    Rule{&op::BlockMatMul::kind, lower_block_matmul, constant_only<weights>},
    Rule{&op::BlockGather::kind, lower_block_gather, constant_only<0>},
};

}  // namespace

std::span<const Rule> block_rules() {
  return kRules;
}

size_t lower_block_products(std::span<Emitter> nodes) {
  const std::span norm = nodes.first(is_joinable_norm(nodes) ? 1 : 0);
  nodes = nodes.subspan(norm.size());
  const size_t count = count_siblings(nodes);
  if (count == 0 || nodes[0].result().size == 0) {
    return 0;
  }
  const bool gated = is_gated(nodes);
  nodes = nodes.first(gated ? 4 : count);
  SharedRows shared(norm, nodes);
  // With all the rounding first, the products need no barrier between them.
  std::vector<Location> rows;
  for (Emitter& product : nodes.first(count)) {
    rows.push_back(shared.for_product(product));
  }
  if (gated) {
    lower_gated(nodes.first<4>(), rows.front());
  }
  for (size_t i = 0; i < count && !gated; ++i) {
    lower_product(nodes[i], rows[i]);
  }
  return norm.size() + nodes.size();
}

}  // namespace trivet::cpu
