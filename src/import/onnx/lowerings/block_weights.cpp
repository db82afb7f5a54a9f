// ONNX Runtime's weights of 2, 4 or 8 bits, with a scale for each block. Codes fill a byte from its
// low bits, and each row starts a new one.
#include <algorithm>
#include <numeric>
#include <optional>

#include "base/checked.h"
#include "base/elements.h"
#include "base/integer.h"
#include "import/block_writer.h"
#include "import/onnx/lowerings/quantized.h"
#include "import/onnx/table.h"
#include "ops/geometry.h"
#include "trivet/builder.h"

namespace trivet::onnx {
namespace {

struct Codes {
  int64_t bits;

  static Codes of(const Call& call) {
    const int64_t bits = call.integer("bits", 4);
    if (bits != 2 && bits != 4 && bits != 8) {
      call.refuse("bits");
    }
    return {bits};
  }

  int64_t per_byte() const { return 8 / bits; }
  int64_t bytes_for(int64_t count) const { return ceil_divide(count, per_byte()); }
  // The zero point, where none is given.
  int middle() const { return 1 << (bits - 1); }

  int at(const std::byte* row, int64_t i) const {
    return (std::to_integer<int>(row[i * bits / 8]) >> (i * bits % 8)) & ((1 << bits) - 1);
  }

  // Along the last axis, as float32.
  Term unpacked(Term bytes) const {
    Tensor table(DataType::f32, {256, per_byte()});
    for (int64_t i = 0; float& code : table.values<float>()) {
      const auto byte = static_cast<std::byte>(i / per_byte());
      code = static_cast<float>(at(&byte, i++ % per_byte()));
    }
    return constant(bytes.graph(), table)
        .gather(bytes.cast(DataType::i32))
        .reshape({bytes.sizes(0, -1), bytes.size(-1) * per_byte()});
  }
};

// The operands of MatMulNBits, with their sizes checked.
class CodedWeights {
 public:
  explicit CodedWeights(Call& call)
      : codes_(Codes::of(call)),
        rows_(call.positive("N")),
        depth_(call.positive("K")),
        block_size_(call.positive("block_size")),
        blocks_(ceil_divide(depth_, block_size_)),
        row_bytes_(codes_.bytes_for(blocks_ * block_size_)),
        bytes_(constant_at(call, 1, "weights", checked_multiply(rows_, row_bytes_))),
        scales_(constant_at(call, 2, "scales", rows_ * blocks_)) {
    expect(bytes_.dtype() == DataType::u8, "the weights must be uint8, not {}",
           name_of(bytes_.dtype()));
    if (call.has_input(3)) {
      const bool is_packed = call.input(3).dtype() == DataType::u8;
      const int64_t each_row = is_packed ? codes_.bytes_for(blocks_) : blocks_;
      zero_points_ = constant_at(call, 3, "zero points", rows_ * each_row);
    }
    if (call.has_input(4)) {
      const int64_t given = constant_at(call, 4).size();
      expect(given >= depth_, "g_idx must have {} elements, not {}", depth_, given);
      groups_ = read_elements<int64_t>(constant_at(call, 4).read());
      expect(std::ranges::all_of(groups_, [&](int64_t i) { return i >= 0 && i < blocks_; }),
             "g_idx must name one of the {} blocks", blocks_);
    }
  }

  // Absent if its blocks are shorter than a run, or not in order.
  std::optional<op::BlockMatrix> block_matrix() const {
    if (block_size_ % BlockFormat::kRun != 0 || !groups_.empty()) {
      return std::nullopt;
    }
    using enum trivet::Codes;
    const BlockFormat format{
        .codes = codes_.bits == 2 ? bits2 : (codes_.bits == 4 ? bits4 : bits8),
        .depth = static_cast<int32_t>(std::gcd<int64_t>(block_size_, BlockFormat::kMostDepth)),
        .offsets = zero_points_.has_value(),
        .float_scales = zero_points_ || scales_.dtype() != DataType::f16};
    return op::BlockMatrix{format, depth_, rows_};
  }

  // As that matrix.
  Constant in_blocks(const op::BlockMatrix& matrix) const {
    return block_constant(matrix, [*this, format = matrix.format] {
      return [*this, format, bytes = bytes_.read(), scales = read_elements<float>(scales_.read()),
              zero_points = read_zero_points()](int64_t first, int count, uint8_t* strip) {
        for (int64_t k = 0; k < depth_; k += format.depth, strip += format.block_bytes()) {
          for (int column = 0; column < count; ++column) {
            const int64_t block = ((first + column) * blocks_) + (k / block_size_);
            const std::byte* codes =
                bytes.data() + ((first + column) * row_bytes_) + codes_.bytes_for(k);
            write_column(format, read_block(format, codes, scales[block], zero_points[block]),
                         column, strip);
          }
        }
      };
    });
  }

  // float32 [N, K], made only when it is packed.
  Constant dequantized() const {
    return {DataType::f32, {rows_, depth_}, [*this](Tensor& real) { fill(real.values<float>()); }};
  }

 private:
  static Constant constant_at(Call& call, size_t i) {
    const Constant* constant = call.input(i).value().constant();
    if (constant == nullptr) {
      fail(ErrorCode::unsupported, "input {} that is not a constant", i);
    }
    return *constant;
  }

  static Constant constant_at(Call& call, size_t i, const char* role, int64_t size) {
    Constant constant = constant_at(call, i);
    expect(constant.size() == size, "the {} must have {} elements, but are {}", role, size,
           to_string(constant.shape()));
    return constant;
  }

  ColumnBlock read_block(const BlockFormat& format, const std::byte* codes, float scale,
                         float zero_point) const {
    ColumnBlock block;
    block.scale = format.float_scales ? std::bit_cast<uint32_t>(scale) : float_to_f16(scale);
    block.offset = std::bit_cast<uint32_t>(-zero_point * scale);
    for (int k = 0; k < format.depth; ++k) {
      block.codes[k] = static_cast<uint8_t>(codes_.at(codes, k));
    }
    return block;
  }

  // One for each block of each row.
  std::vector<float> read_zero_points() const {
    if (zero_points_ && zero_points_->dtype() != DataType::u8) {
      return read_elements<float>(zero_points_->read());
    }
    std::vector<float> all(rows_ * blocks_, static_cast<float>(codes_.middle()));
    if (zero_points_) {
      const Tensor packed = zero_points_->read();
      for (int64_t i = 0; i < std::ssize(all); ++i) {
        const std::byte* row = packed.data() + (i / blocks_ * codes_.bytes_for(blocks_));
        all[i] = static_cast<float>(codes_.at(row, i % blocks_));
      }
    }
    return all;
  }

  void fill(std::span<float> real) const {
    const Tensor bytes = bytes_.read();
    const std::vector<float> scales = read_elements<float>(scales_.read());
    const std::vector<float> zero_points = read_zero_points();
    std::vector<int64_t> groups = groups_;
    for (int64_t k = std::ssize(groups); k < depth_; ++k) {
      groups.push_back(k / block_size_);
    }
    for (int64_t row = 0; row < rows_; ++row) {
      const std::byte* codes = bytes.data() + (row * row_bytes_);
      for (int64_t k = 0; k < depth_; ++k) {
        const int64_t block = (row * blocks_) + groups[k];
        const auto code = static_cast<float>(codes_.at(codes, k));
        real[(row * depth_) + k] = (code - zero_points[block]) * scales[block];
      }
    }
  }

  Codes codes_;
  int64_t rows_;
  int64_t depth_;
  int64_t block_size_;
  int64_t blocks_;
  int64_t row_bytes_;
  Constant bytes_;
  Constant scales_;
  std::optional<Constant> zero_points_;
  std::vector<int64_t> groups_;  // the block whose parameters serve each column; empty if in order
};

Items matmul_n_bits(Call& call) {
  if (call.flag("weight_prepacked")) {
    call.refuse("weight_prepacked");
  }
  const CodedWeights coded(call);
  const Term x = call.input(0);
  const Term bias = call.has_input(5) ? call.input(5).widened() : Term();
  const std::optional<op::BlockMatrix> matrix = coded.block_matrix();
  if (!matrix) {
    const Term weights(call.graph().constant(coded.dequantized()));
    return matmul(x.widened(), weights, {.transpose_b = true}, bias).cast(x.dtype());
  }
  constexpr int64_t kInt8Level = 4;
  const op::BlockMatMul product{*matrix, call.integer("accuracy_level", 0) != kInt8Level};
  const Value weights = call.graph().constant(coded.in_blocks(*matrix));
  return Term(trivet::apply(product, {x.widened().value(), weights, bias.value()})).cast(x.dtype());
}

// Only the rows that are chosen become floats.
Items gather_block_quantized(Call& call) {
  const Codes codes = Codes::of(call);
  const int64_t block_size = call.positive("block_size", 128);
  const bool is_packed = call.item(0).narrow_bits == 0;
  expect(call.has_input(0), "input 0 is missing");
  const Term table = integers_at(call, 0);
  const Term indices = call.input(1);
  const auto axis_of = [&](std::string_view name, int64_t usual) {
    return static_cast<int64_t>(normalize_axis(call.integer(name, usual), table.rank()));
  };
  const int64_t gathered = axis_of("gather_axis", 0);
  const int64_t blocked = axis_of("quantize_axis", 1);
  expect(!is_packed || (table.dtype() == DataType::u8 && blocked == std::ssize(table.shape()) - 1 &&
                        gathered != blocked),
         "packed weights must be uint8, with blocks along a last axis that is not gathered");

  Term rows = indices;
  Scaling scaling{.scale = {}, .axis = blocked, .block_size = block_size};
  if (blocked == gathered) {  // each index picks its own block, so the shapes agree
    const Term signed_rows = indices.cast(DataType::i64);
    rows = where(signed_rows < 0, signed_rows + table.size(gathered).as_scalar(), signed_rows) /
           block_size;
    scaling.block_size = 0;
  } else if (blocked > gathered) {
    scaling.axis = blocked - std::ssize(table.shape());
  }
  const auto chosen = [&](Term codes_or_bytes, Term positions) {
    const Term part = codes_or_bytes.gather(positions, gathered);
    return is_packed ? codes.unpacked(part) : part;
  };
  scaling.scale = call.input(2).gather(rows, gathered).widened();
  Term integers = chosen(table, indices);
  if (const Term zero_points = integers_at(call, 3)) {
    const Term all = chosen(zero_points, rows);
    scaling.zero_point = is_packed ? all.slice(-1, 0, scaling.scale.size(-1)) : all;
  } else if (is_packed) {
    integers = integers - codes.middle();
  }
  return dequantized({integers, scaling}).cast(call.input(2).dtype());
}

constexpr Lowering kLowerings[] = {
    {"com.microsoft.GatherBlockQuantized", 1, gather_block_quantized,
     "bits block_size gather_axis quantize_axis", "integer types"},
    {"com.microsoft.MatMulNBits", 1, matmul_n_bits,
     "K N accuracy_level bits block_size weight_prepacked", "constant weights of 2, 4 or 8 bits"},
};

}  // namespace

Lowerings block_weights_lowerings() {
  return kLowerings;
}

}  // namespace trivet::onnx
