#include "backend/backend.h"

#include <fmt/format.h>

#include "backend/custom/custom_backend.h"
#include "base/registry.h"

namespace trivet {
namespace {

constinit Registry<std::unique_ptr<Backend>> registered;

std::array<const Backend*, 5> built_in() {
  return {&cpu_backend(), &device_backend(), &hexagon_backend(), &opencl_backend(),
          &reference_backend()};
}

}  // namespace

std::vector<std::string_view> backend_names() {
  std::vector<std::string_view> names = registered.names();
  for (auto next = names.begin(); const Backend* backend : built_in()) {
    next = names.emplace(next, backend->name()) + 1;
  }
  return names;
}

Error index_error(const Instruction& source, int64_t index, int64_t low, int64_t high) {
  return {ErrorCode::bad_argument,
          printable(fmt::format("{}: {}: the index {} is out of range: it must be from {} to {}",
                                source.describe(), source.op.name(), index, low, high))};
}

const Backend* backend_called(std::string_view name) {
  for (const Backend* backend : built_in()) {
    if (backend->name() == name) {
      return backend;
    }
  }
  const std::unique_ptr<Backend>* found = registered.find(name);
  return found != nullptr ? found->get() : nullptr;
}

const Backend& find_backend(std::string_view name) {
  if (const Backend* backend = backend_called(name)) {
    return *backend;
  }
  fail(ErrorCode::bad_argument, "there is no backend called '{}'; there are: {}", name,
       fmt::join(backend_names(), ", "));
}

std::vector<BackendStatus> devices(const std::vector<std::string>& device_command) {
  std::vector<BackendStatus> list;
  for (const std::string_view name : backend_names()) {
    const Backend& backend = find_backend(name);
    BackendStatus& status = list.emplace_back(BackendStatus{backend.name()});
    try {
      status.detail = backend.describe(&backend == &device_backend() ? device_command
                                                                     : std::vector<std::string>{});
      status.usable = true;
    } catch (const Error& error) {
      status.detail = error.what();
    }
  }
  return list;
}

void register_backend(CustomBackend custom) {
  std::string name = custom.name;
  if (!custom.decline || !custom.compile) {
    fail(ErrorCode::bad_argument, "backend '{}' needs both of its functions", name);
  }
  if (backend_called(name) != nullptr || name == kAutoPlacement) {
    fail(ErrorCode::bad_argument, "a backend called '{}' exists already", name);
  }
  registered.add(std::move(name), adapt(std::move(custom)), "a backend");
}

}  // namespace trivet
