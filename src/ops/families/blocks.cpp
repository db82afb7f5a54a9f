// BlockMatMul and BlockGather.
#include <numeric>

#include "kernels/blocks/block.h"
#include "ops/define.h"
#include "ops/scalar.h"
#include "trivet/operators/language.h"

namespace trivet {
namespace {

void expect_matrix(const op::BlockMatrix& matrix, const Inference& in, size_t operand) {
  constexpr int64_t kLongestSide = int64_t{1} << 40;
  const auto& [format, depth, columns] = matrix;
  require(format.is_valid(), "its format is not a valid one");
  require(depth > 0 && depth <= kLongestSide && columns > 0 && columns <= kLongestSide,
          "its matrix cannot be {} by {}", depth, columns);
  require(in.dtype(operand) == DataType::u8, "its matrix must be given as uint8");
  in.expect_shape(operand, {BlockFormat::strips(columns), format.strip_bytes(depth)});
}

void describe_matrix(const op::BlockMatrix& matrix, AttributeText& text) {
  const BlockFormat& format = matrix.format;
  text.add("", format.codes,
           {"bits2", "bits3", "bits4", "bits5", "bits6", "bits8", "levels4", "f16", "bf16", "f32"});
  text.add("block", int64_t{format.depth});
  text.add("offsets", format.offsets);
  text.add("float_scales", format.float_scales);
  text.add("multipliers", format.multipliers, {"none", "bytes", "nibbles"});
  text.add("depth", matrix.depth);
  text.add("columns", matrix.columns);
}

void widen(const op::BlockMatrix& matrix, const Tensor& bytes, int64_t column, float* weights) {
  kernels::widen_column(matrix.format, reinterpret_cast<const uint8_t*>(bytes.data()), matrix.depth,
                        column, weights);
}

void infer(const op::BlockMatMul& matmul, Inference& in) {
  using enum op::BlockMatMul::Operand;
  in.expect_operands(2, 2);
  require(in.shared_dtype({data, bias, residual}) == DataType::f32, "it takes float32");
  expect_matrix(matmul.matrix, in, weights);
  in.expect_shape(bias, {matmul.matrix.columns});
  std::optional<Dims> result = in.shape(data);
  if (result) {
    require(!result->empty(), "a scalar is no row");
    unify(result->back(), matmul.matrix.depth, "the inner sizes");
    result->back() = matmul.matrix.columns;
    in.expect_shape(residual, *result);
  }
  in.output(DataType::f32, std::move(result));
}

std::vector<double> rounded(const op::BlockMatrix& matrix, const std::vector<float>& x) {
  std::vector<double> result(x.size());
  for (int64_t first = 0; first < std::ssize(x);) {
    const auto count =
        static_cast<int>(std::min<int64_t>(kernels::kRun, matrix.depth - (first % matrix.depth)));
    const kernels::RoundedRun run = kernels::round_run(matrix.format, &x[first], count);
    for (int k = 0; k < count; ++k) {
      result[first++] = double{run.scale} * run.codes[k];
    }
  }
  return result;
}

void evaluate(const op::BlockMatMul& matmul, Evaluation& run) {
  using enum op::BlockMatMul::Operand;
  const auto& [format, depth, columns] = matmul.matrix;
  const std::vector<double> x =
      matmul.rounds() ? rounded(matmul.matrix, run.read<float>(data)) : run.read<double>(data);
  std::vector<double> sums(run.output().size());
  std::vector<float> column(depth);
  for (int64_t c = 0; c < columns; ++c) {
    widen(matmul.matrix, run.input(weights), c, column.data());
    for (int64_t row = 0; row < std::ssize(x) / depth; ++row) {
      sums[(row * columns) + c] =
          std::inner_product(column.begin(), column.end(), &x[row * depth], 0.0);
    }
  }
  finish_layer(sums, run.read<double>(bias), run.read<double>(residual), {});
  run.write(sums);
}

void describe(const op::BlockMatMul& matmul, AttributeText& text) {
  describe_matrix(matmul.matrix, text);
  text.add("exact", matmul.exact);
}

void infer(const op::BlockGather& gather, Inference& in) {
  in.expect_operands(2);
  expect_matrix(gather.matrix, in, 0);
  in.dtype(1, Types::indices);
  std::optional<Dims> result = in.shape(1);
  if (result) {
    result->emplace_back(gather.matrix.depth);
  }
  in.output(DataType::f32, std::move(result));
}

void evaluate(const op::BlockGather& gather, Evaluation& run) {
  float* result = run.output().values<float>().data();
  for (const int64_t index : run.read<int64_t>(1)) {
    require(index >= 0 && index < gather.matrix.columns,
            "the index {} is out of range: it must be from 0 to {}", index,
            gather.matrix.columns - 1);
    widen(gather.matrix, run.input(0), index, result);
    result += gather.matrix.depth;
  }
}

void describe(const op::BlockGather& gather, AttributeText& text) {
  describe_matrix(gather.matrix, text);
}

}  // namespace

const OpKind op::BlockMatMul::kind =
    define<BlockMatMul, infer, evaluate, describe>("BlockMatMul", {.heavy = true});
const OpKind op::BlockGather::kind =
    define<BlockGather, infer, evaluate, describe>("BlockGather", {.checks_elements = true});

}  // namespace trivet
