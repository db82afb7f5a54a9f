#include "ggml/buffers.h"

#include <algorithm>
#include <cstring>

#include "ggml-backend-impl.h"
#include "ggml/guard.h"
#include "ggml/registry.h"
#include "ggml/setting.h"
#include "ggml/view.h"
#include "trivet/error.h"

namespace trivet::ggml {
namespace {

constexpr size_t kAlignment = 32;  // that of tensors in a GGUF file, which may be mapped

Storage& storage_in(ggml_backend_buffer_t buffer) {
  return *static_cast<Storage*>(buffer->context);
}

void* for_writing(ggml_backend_buffer_t buffer, void* data, size_t offset, size_t bytes) {
  std::byte* start = static_cast<std::byte*>(data) + offset;
  storage_in(buffer).note_written({start, bytes});
  return start;
}

void free_buffer(ggml_backend_buffer_t buffer) {
  delete &storage_in(buffer);
}

void* base_of(ggml_backend_buffer_t buffer) {
  return storage_in(buffer).memory().data();
}

void fill_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, uint8_t value, size_t offset,
                 size_t bytes) {
  std::memset(for_writing(buffer, tensor->data, offset, bytes), value, bytes);
}

void set_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, const void* data, size_t offset,
                size_t bytes) {
  std::memcpy(for_writing(buffer, tensor->data, offset, bytes), data, bytes);
}

void get_tensor(ggml_backend_buffer_t /*buffer*/, const ggml_tensor* tensor, void* data,
                size_t offset, size_t bytes) {
  std::memcpy(data, static_cast<const std::byte*>(tensor->data) + offset, bytes);
}

void clear(ggml_backend_buffer_t buffer, uint8_t value) {
  std::memset(for_writing(buffer, base_of(buffer), 0, buffer->size), value, buffer->size);
}

ggml_backend_buffer_t make_buffer(const Buffer& memory) {
  constexpr ggml_backend_buffer_i kInterface{.free_buffer = free_buffer,
                                             .get_base = base_of,
                                             .memset_tensor = fill_tensor,
                                             .set_tensor = set_tensor,
                                             .get_tensor = get_tensor,
                                             .clear = clear};
  return ggml_backend_buffer_init(buffer_type(), kInterface, new Storage(memory), memory.size());
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t /*type*/, size_t bytes) {
  return guarded([&] { return make_buffer(new_memory(bytes)); });
}

}  // namespace

Buffer new_memory(size_t bytes) {
  if (uses_device()) {
    return Buffer::shared(bytes);
  }
  const auto owner = std::make_shared<Tensor>(DataType::u8, Shape{static_cast<int64_t>(bytes)});
  return Buffer::writable({owner->data(), bytes}, owner);
}

ggml_backend_buffer_type_t buffer_type() {
  static ggml_backend_buffer_type type{
      .iface = {.get_name = [](ggml_backend_buffer_type_t) { return kName; },
                .alloc_buffer = allocate,
                .get_alignment = [](ggml_backend_buffer_type_t) { return kAlignment; },
                .is_host = [](ggml_backend_buffer_type_t) { return true; }},
      .device = device()};
  return &type;
}

ggml_backend_buffer_t wrap_memory(void* data, size_t bytes) {
  return guarded(
      [&] { return make_buffer(Buffer::writable({static_cast<std::byte*>(data), bytes})); });
}

Storage* storage_of(const ggml_tensor& tensor) {
  ggml_backend_buffer_t buffer = root_of(tensor).buffer;
  return buffer != nullptr && buffer->iface.free_buffer == free_buffer ? &storage_in(buffer)
                                                                       : nullptr;
}

Buffer memory_of(const ggml_tensor& tensor) {
  if (const Storage* storage = storage_of(tensor)) {
    return storage->memory_of(tensor);
  }
  ggml_backend_buffer_t buffer = root_of(tensor).buffer;
  if (buffer == nullptr || !ggml_backend_buffer_is_host(buffer)) {
    throw Error(ErrorCode::bad_argument,
                std::string("tensor '") + tensor.name + "' is not in a buffer of host memory");
  }
  return Buffer::writable({static_cast<std::byte*>(tensor.data), ggml_nbytes(&tensor)});
}

bool belongs_elsewhere(const ggml_tensor& node) {
  const auto is_foreign = [](const ggml_tensor& tensor) {
    ggml_backend_buffer_t buffer = root_of(tensor).buffer;
    return buffer != nullptr && buffer->buft != buffer_type() &&
           buffer->usage != GGML_BACKEND_BUFFER_USAGE_COMPUTE;
  };
  return is_foreign(node) || std::ranges::any_of(node.src, [&](const ggml_tensor* source) {
           return source != nullptr && is_foreign(*source) &&
                  (is_marked_as_weight(*source) || ggml_is_quantized(source->type));
         });
}

}  // namespace trivet::ggml
