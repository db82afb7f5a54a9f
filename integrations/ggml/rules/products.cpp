// Matrix products.
#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

bool takes_product(const ggml_tensor& node) {
  return (holds_floats(*node.src[0]) || can_pack(*node.src[0])) && holds_floats(*node.src[1]);
}

bool forbids_rounding(const Step& step) {
  const int32_t least = step.parameters[3];  // the precision that the rows may be rounded to
  return least != GGML_PREC_UNDEFINED && least < GGML_PREC_Q8;
}

// Each row of the first source gives a column of the result. Neighbouring matrices of the second
// share one of the first, so they are taken as more rows.
void translate_product(Translator& translator, const Step& step) {
  const View& weights = step.sources[0];
  const View& rows = step.sources[1];
  if (const op::BlockMatrix* type = translator.matrix_type(weights)) {
    const op::BlockMatMul product{*type, forbids_rounding(step)};
    return translator.write(step.result,
                            apply(product, {translator.floats(rows), translator.matrix(weights)}));
  }
  const auto [outer, inner, columns, depth] = weights.sizes;
  const Value left = translator.floats(
      rows, {outer, rows.sizes[0] / outer, inner, rows.sizes[1] / inner * rows.sizes[2], depth});
  const Value right = translator.floats(weights, {outer, 1, inner, columns, depth});
  translator.write(step.result, matmul(left, right, {}, {.transpose_b = true}));
}

constexpr std::array kRules = {Rule{GGML_OP_MUL_MAT, 2, takes_product, translate_product, true}};

}  // namespace

std::span<const Rule> product_rules() {
  return kRules;
}

}  // namespace trivet::ggml
