// Copies, and the operators that read or write rows at indices.
#include <algorithm>

#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

bool always(const ggml_tensor& /*node*/) {
  return true;
}

void translate_copy(Translator& translator, const Step& step) {
  translator.write(step.result, translator.read(step.sources[0]));
}

// Halves would go through float32.
bool has_words(const ggml_tensor& node) {
  return ggml_type_size(node.type) >= sizeof(float);
}

void translate_concat(Translator& translator, const Step& step) {
  const auto read = [&](const View& part) {
    return translator.read(part, {part.sizes.begin(), part.sizes.end()});
  };
  translator.write(step.result,
                   concat({read(step.sources[0]), read(step.sources[1])}, 3 - step.parameters[0]));
}

// Each list of indices picks rows of its own matrix.
void translate_get_rows(Translator& translator, const Step& step) {
  const View& table = step.sources[0];
  const int64_t matrices = table.sizes[0] * table.sizes[1];
  const int64_t count = step.sources[1].size();
  Value indices = translator.read(step.sources[1], {count});
  if (const op::BlockMatrix* type = translator.matrix_type(table)) {
    return translator.write(step.result,
                            apply(op::BlockGather{*type}, {translator.matrix(table), indices}));
  }
  if (matrices > 1) {
    Shape starts(count);
    for (int64_t i = 0; i < count; ++i) {
      starts[i] = i / (count / matrices) * table.sizes[2];
    }
    indices = cast(indices, DataType::i64) + integers(translator.graph(), starts);
  }
  const Value rows = translator.read(table, {matrices * table.sizes[2], table.sizes[3]});
  translator.write(step.result, gather(rows, indices));
}

void translate_set_rows(Translator& translator, const Step& step) {
  const View& rows = step.sources[0];
  View indices = step.sources[1];
  // From [1, a, b, rows] to [a, b, rows, 1].
  for (Axes* axes : {&indices.sizes, &indices.strides}) {
    std::ranges::rotate(*axes, axes->begin() + 1);
  }
  const Value repeated = translator.repeated(indices, rows.sizes);
  translator.write_rows(step.result, translator.read(rows), cast(repeated, DataType::i64));
}

constexpr std::array kRules = {
    Rule{GGML_OP_CPY, 1, always, translate_copy},
    Rule{GGML_OP_DUP, 1, always, translate_copy},
    Rule{GGML_OP_CONT, 1, always, translate_copy},
    Rule{GGML_OP_CONCAT, 2, has_words, translate_concat},
    Rule{GGML_OP_GET_ROWS, 2, always, translate_get_rows, true},
    Rule{GGML_OP_SET_ROWS, 2, always, translate_set_rows},
};

}  // namespace

std::span<const Rule> movement_rules() {
  return kRules;
}

}  // namespace trivet::ggml
