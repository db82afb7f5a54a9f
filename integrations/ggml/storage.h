// The memory of one ggml buffer, in ggml's own layout, and the constants made of its weights.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "ggml.h"
#include "trivet/buffer.h"
#include "trivet/gguf.h"

namespace trivet::ggml {

// A tensor as a constant, which every program shares.
struct Weight {
  Constant constant;
  std::optional<op::BlockMatrix> matrix;  // absent for a vector
  std::shared_ptr<const Tensor> held;     // so that it outlives the programs, and is packed once
  size_t hash = 0;                        // of its bytes, unless it is marked
  std::atomic<bool> is_stale = false;     // its bytes have been written, or freed
};

// Whether the application says that the tensor is a weight, and so changes only through ggml's
// calls or this backend's graphs.
bool is_marked_as_weight(const ggml_tensor& tensor);

// Several threads may use one.
class Storage {
 public:
  explicit Storage(Buffer memory) : memory_(std::move(memory)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // It changes whenever any storage ends, or any weight goes stale.
  static uint64_t epoch();

  const Buffer& memory() const { return memory_; }
  // Throws unless the tensor lies within it.
  Buffer memory_of(const ggml_tensor& tensor) const;

  // Of a contiguous tensor. One that is not marked is read each time, to see if it has changed.
  std::shared_ptr<const Weight> weight(const ggml_tensor& tensor, bool as_matrix);

  void note_written(std::span<const std::byte> bytes);

 private:
  struct Key {
    const std::byte* start;
    const std::byte* end;
    ggml_type type;
    int64_t depth;  // 0 for a vector

    auto operator<=>(const Key&) const = default;
  };

  Buffer memory_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Weight>> weights_;
};

}  // namespace trivet::ggml
