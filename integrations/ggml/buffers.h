// ggml's buffers over a Storage. They are host memory, so ggml's CPU backend runs the operators
// that this one declines on the same bytes, and nothing is copied between the two.
#pragma once

#include "ggml-backend.h"
#include "ggml/storage.h"

namespace trivet::ggml {

// Which the chosen backend can use where it lies.
Buffer new_memory(size_t bytes);

ggml_backend_buffer_type_t buffer_type();

// Over the application's memory, such as a model's mapped file. Null on failure.
ggml_backend_buffer_t wrap_memory(void* data, size_t bytes);

// Null unless the tensor is in a buffer of this backend's.
Storage* storage_of(const ggml_tensor& tensor);

// Throws unless it is in host memory, which may be another backend's.
Buffer memory_of(const ggml_tensor& tensor);

// Whether the application has put its result or its weights in another backend's buffer.
bool belongs_elsewhere(const ggml_tensor& node);

}  // namespace trivet::ggml
