#include "ggml/registry.h"

#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "ggml-backend-impl.h"
#include "ggml/buffers.h"
#include "ggml/guard.h"
#include "ggml/rules.h"
#include "ggml/runner.h"
#include "ggml/setting.h"
#include "trivet/version.h"

namespace trivet::ggml {
namespace {

// A processor beside ggml's own, in the same memory. Applications give such a one whole layers.
constexpr auto kDeviceType = GGML_BACKEND_DEVICE_TYPE_IGPU;

Runner& runner_of(ggml_backend_t backend) {
  return *static_cast<Runner*>(backend->context);
}

void free_backend(ggml_backend_t backend) {
  delete &runner_of(backend);
  delete backend;
}

ggml_status compute(ggml_backend_t backend, ggml_cgraph* graph) {
  const auto work = [&] {
    runner_of(backend).compute(*graph);
    return GGML_STATUS_SUCCESS;
  };
  return guarded(work, GGML_STATUS_FAILED);
}

void set_threads(ggml_backend_t backend, int count) {
  runner_of(backend).set_threads(std::clamp(count, 0, kMaxThreads));
}

ggml_backend_t make_backend(ggml_backend_dev_t device, const char* /*parameters*/) {
  static ggml_guid guid = {0x7e, 0x1d, 0x52, 0xc9, 0x3b, 0x84, 0x4f, 0x06,
                           0xa1, 0x6c, 0xe8, 0x27, 0x95, 0x40, 0xd3, 0xbb};
  return guarded([&] {
    compile_options();  // which refuses a wrong setting
    return new ggml_backend{.guid = &guid,
                            .iface = {.get_name = [](ggml_backend_t) { return kName; },
                                      .free = free_backend,
                                      .graph_compute = compute},
                            .device = device,
                            .context = new Runner};
  });
}

const char* describe(ggml_backend_dev_t /*device*/) {
  static const std::string text = std::string(kName) + ' ' + version() + " on " + chosen_backend();
  return text.c_str();
}

// As ggml's CPU backend does, it counts all of the machine's memory as free.
void measure_memory(ggml_backend_dev_t /*device*/, size_t* free, size_t* total) {
  *free = *total = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

void list_properties(ggml_backend_dev_t device, ggml_backend_dev_props* properties) {
  *properties = {.name = kName,
                 .description = describe(device),
                 .type = kDeviceType,
                 .caps = {.buffer_from_host_ptr = true, .mmap_support = true}};
  measure_memory(device, &properties->memory_free, &properties->memory_total);
}

ggml_backend_buffer_t wrap(ggml_backend_dev_t /*device*/, void* data, size_t bytes,
                           size_t /*largest_tensor*/) {
  return wrap_memory(data, bytes);
}

bool claims(ggml_backend_dev_t /*device*/, const ggml_tensor* node) {
  return supports(*node) && !would_be_slow(*node) && !belongs_elsewhere(*node);
}

bool reads(ggml_backend_dev_t /*device*/, ggml_backend_buffer_type_t type) {
  return ggml_backend_buft_is_host(type);
}

void* find_function(ggml_backend_reg_t /*registry*/, const char* name) {
  return std::string_view(name) == "ggml_backend_set_n_threads"
             ? reinterpret_cast<void*>(set_threads)
             : nullptr;
}

ggml_backend_reg_t registry() {
  static ggml_backend_reg entry{
      .api_version = GGML_BACKEND_API_VERSION,
      .iface = {.get_name = [](ggml_backend_reg_t) { return kName; },
                .get_device_count = [](ggml_backend_reg_t) { return size_t{1}; },
                .get_device = [](ggml_backend_reg_t, size_t) { return device(); },
                .get_proc_address = find_function}};
  return &entry;
}

}  // namespace

ggml_backend_dev_t device() {
  static ggml_backend_device only{
      .iface = {.get_name = [](ggml_backend_dev_t) { return kName; },
                .get_description = describe,
                .get_memory = measure_memory,
                .get_type = [](ggml_backend_dev_t) { return kDeviceType; },
                .get_props = list_properties,
                .init_backend = make_backend,
                .get_buffer_type = [](ggml_backend_dev_t) { return buffer_type(); },
                .buffer_from_host_ptr = wrap,
                .supports_op = claims,
                .supports_buft = reads},
      .reg = registry()};
  return &only;
}

}  // namespace trivet::ggml

GGML_BACKEND_DL_IMPL(trivet::ggml::registry)
