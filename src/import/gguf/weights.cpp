#include "import/gguf/weights.h"

#include "base/checked.h"
#include "import/block_writer.h"
#include "import/blockers.h"

namespace trivet::gguf {
namespace {

// "blk.3.attn_q.weight" is an "attn_q.weight".
std::string kind_of(const std::string& name) {
  const size_t dot = name.starts_with("blk.") ? name.find('.', 4) : std::string::npos;
  return dot == std::string::npos ? name : name.substr(dot + 1);
}

int64_t checked_row_bytes(const TensorEntry& tensor, const WeightType& type) {
  const int64_t depth = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (depth % type.format.depth != 0) {
    fail(ErrorCode::malformed, "tensor '{}' has rows of {}, which are not whole blocks of {}",
         tensor.name, depth, weight_type_name(type.number));
  }
  const int64_t bytes =
      checked_multiply(element_count(tensor.shape) / type.format.depth, type.block_bytes);
  if (std::cmp_greater(bytes, tensor.data.bytes.size())) {
    fail(ErrorCode::malformed, "the file is cut short: tensor '{}' has {} of its {} bytes",
         tensor.name, tensor.data.bytes.size(), bytes);
  }
  return checked_multiply(depth / type.format.depth, type.block_bytes);
}

BlockWeights convert(const WeightType& type, const SharedBytes& data, int64_t row_bytes,
                     const RowChoice& choice, bool mapped) {
  const int64_t blocks = row_bytes / type.block_bytes;
  const op::BlockMatrix matrix{type.format, blocks * type.format.depth, choice.count};
  auto write = [&type, row_bytes, blocks, choice, data, mapped](int64_t first, int count,
                                                                uint8_t* strip) {
    std::array<const uint8_t*, BlockFormat::kStrip> rows = {};
    for (int i = 0; i < count; ++i) {
      rows[i] =
          reinterpret_cast<const uint8_t*>(data.bytes.data()) + (choice[first + i] * row_bytes);
    }
    type.write_strip(std::span(rows).first(count), blocks, strip);
    constexpr int64_t kRowsAtOnce = 4096;
    if (const int64_t end = first + count;
        mapped && (end == choice.count || end % kRowsAtOnce == 0)) {
      const int64_t start = first - (first % kRowsAtOnce);
      release_pages(
          data.bytes.subspan((choice.first + start) * row_bytes, (end - start) * row_bytes));
    }
  };
  return {matrix, block_constant(matrix, [write] { return write; })};
}

}  // namespace

int64_t RowChoice::operator[](int64_t column) const {
  const int64_t within = column % head;
  const int64_t pairs = rotated / 2;
  return first +
         (within < rotated ? column - within + (2 * (within % pairs)) + (within / pairs) : column);
}

Weights::Weights(const File& file, bool mapped) : mapped_(mapped) {
  BlockerList blockers;
  for (const TensorEntry& tensor : file.tensors()) {
    if (const WeightType* type = find_weight_type(tensor.type)) {
      tensors_.emplace(tensor.name, Entry{&tensor, type, checked_row_bytes(tensor, *type)});
    } else {
      blockers.add("weights of type " + weight_type_name(tensor.type), tensor.name);
    }
  }
  if (blockers.total() > 0) {
    throw UnsupportedModel(blockers.all());
  }
}

const Weights::Entry& Weights::find(const std::string& name) const {
  if (!has(name)) {
    fail(ErrorCode::malformed, "tensor '{}' is missing", name);
  }
  return tensors_.at(name);
}

int64_t Weights::rows_of(const std::string& name) const {
  const Shape& shape = find(name).tensor->shape;
  if (shape.size() != 2 || shape[0] == 0) {
    fail(ErrorCode::malformed, "tensor '{}' must be a matrix, but is {}", name, to_string(shape));
  }
  return shape[0];
}

const Weights::Entry& Weights::take(const std::string& name, const Shape& shape) {
  const auto without_ones = [](const Shape& sizes) {
    return Shape(std::ranges::find_if(sizes, [](int64_t size) { return size != 1; }), sizes.end());
  };
  const Entry& entry = find(name);
  if (without_ones(entry.tensor->shape) != without_ones(shape)) {
    fail(ErrorCode::malformed, "tensor '{}' must have the shape {}, but has {}", name,
         to_string(shape), to_string(entry.tensor->shape));
  }
  tensors_.at(name).used = true;
  return entry;
}

BlockWeights Weights::matrix(const std::string& name, int64_t rows, int64_t depth,
                             const RowChoice& choice) {
  const Entry& entry = take(name, {rows, depth});
  return convert(*entry.type, entry.tensor->data, entry.row_bytes, choice, mapped_);
}

std::vector<float> Weights::floats(const std::string& name, int64_t size) {
  const BlockWeights row = matrix(name, 1, size, {.count = 1});
  std::vector<float> values(size);
  kernels::widen_column(row.type.format, row.bytes.read().values<uint8_t>().data(), size, 0,
                        values.data());
  return values;
}

void Weights::expect_all_used() const {
  BlockerList blockers;
  for (const auto& [name, entry] : tensors_) {
    if (!entry.used) {
      blockers.add(fmt::format("tensor '{}', which the architecture does not use", kind_of(name)),
                   name);
    }
  }
  if (blockers.total() > 0) {
    throw UnsupportedModel(blockers.all());
  }
}

}  // namespace trivet::gguf

namespace trivet {

bool reads_gguf_type(uint32_t type) {
  return gguf::find_weight_type(type) != nullptr;
}

BlockWeights gguf_weights(uint32_t type, std::span<const std::byte> bytes, int64_t depth) {
  const gguf::WeightType* found = gguf::find_weight_type(type);
  const std::string name = gguf::weight_type_name(type);
  if (found == nullptr) {
    fail(ErrorCode::unsupported, "Trivet does not read weights of type {}", name);
  }
  if (depth <= 0 || depth % found->format.depth != 0) {
    fail(ErrorCode::bad_argument, "rows of {} are not whole blocks of {}", depth, name);
  }
  const int64_t row_bytes = checked_multiply(depth / found->format.depth, found->block_bytes);
  if (bytes.empty() || std::ssize(bytes) % row_bytes != 0) {
    fail(ErrorCode::bad_argument, "{} bytes are not whole rows of {} weights of {}", bytes.size(),
         depth, name);
  }
  return gguf::convert(*found, {bytes}, row_bytes, {.count = std::ssize(bytes) / row_bytes}, false);
}

}  // namespace trivet
