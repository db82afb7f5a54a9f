#include "ggml/storage.h"

#include <string_view>

#include "ggml-backend.h"
#include "ggml/view.h"

namespace trivet::ggml {
namespace {

std::atomic<uint64_t> changes = 0;

void retire(Weight& weight) {
  weight.is_stale = true;
  ++changes;
}

std::shared_ptr<Weight> make_weight(const ggml_tensor& tensor, const Buffer& bytes,
                                    bool as_matrix) {
  if (!as_matrix) {
    const Constant vector(Tensor::borrow(dtype_of(tensor.type), {tensor.ne[0]}, bytes.data()));
    return std::make_shared<Weight>(vector, std::nullopt, vector.detached());
  }
  const auto [type, blocks] = gguf_weights(tensor.type, {bytes.data(), bytes.size()}, tensor.ne[0]);
  return std::make_shared<Weight>(blocks, type, blocks.detached());
}

}  // namespace

bool is_marked_as_weight(const ggml_tensor& tensor) {
  const ggml_tensor& root = root_of(tensor);
  return root.buffer != nullptr && (root.flags & GGML_TENSOR_FLAG_PARAM) == 0 &&
         ggml_backend_buffer_get_usage(root.buffer) == GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
}

Storage::~Storage() {
  for (const auto& [key, weight] : weights_) {
    retire(*weight);
  }
  ++changes;
}

uint64_t Storage::epoch() {
  return changes;
}

Buffer Storage::memory_of(const ggml_tensor& tensor) const {
  return memory_.part(static_cast<const std::byte*>(tensor.data) - memory_.data(),
                      ggml_nbytes(&tensor));
}

std::shared_ptr<const Weight> Storage::weight(const ggml_tensor& tensor, bool as_matrix) {
  const Buffer bytes = memory_of(tensor);
  const size_t hash = is_marked_as_weight(tensor)
                          ? 0
                          : std::hash<std::string_view>()(
                                {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const Key key{bytes.data(), bytes.data() + bytes.size(), tensor.type,
                as_matrix ? tensor.ne[0] : 0};
  const std::scoped_lock lock(mutex_);
  if (const auto known = weights_.find(key); known != weights_.end()) {
    if (known->second->hash == hash) {
      return known->second;
    }
    retire(*known->second);
    weights_.erase(known);
  }
  const std::shared_ptr<Weight> made = make_weight(tensor, bytes, as_matrix);
  made->hash = hash;
  return weights_[key] = made;
}

void Storage::note_written(std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(weights_, [&](const auto& entry) {
    const auto& [key, weight] = entry;
    const bool is_written = key.start < bytes.data() + bytes.size() && bytes.data() < key.end;
    if (is_written) {
      retire(*weight);
    }
    return is_written;
  });
}

}  // namespace trivet::ggml
