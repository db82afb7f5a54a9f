#include "backend/backend.h"

#include <fmt/format.h>

#include "backend/custom/custom_backend.h"
#include "base/registry.h"

namespace trivet {
namespace {

constinit Registry<std::unique_ptr<Backend>> registered;

std::array<const Backend*, 2> built_in() {
  return {&cpu_backend(), &reference_backend()};
}

}  // namespace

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
  std::vector<std::string_view> names = registered.names();
  for (auto next = names.begin(); const Backend* backend : built_in()) {
    next = names.emplace(next, backend->name()) + 1;
  }
  fail(ErrorCode::bad_argument, "there is no backend called '{}'; there are: {}", name,
       fmt::join(names, ", "));
}

void register_backend(CustomBackend custom) {
  std::string name = custom.name;
  if (!custom.decline || !custom.compile) {
    fail(ErrorCode::bad_argument, "backend '{}' needs both of its functions", name);
  }
  if (backend_called(name) != nullptr) {
    fail(ErrorCode::bad_argument, "a backend called '{}' exists already", name);
  }
  registered.add(std::move(name), adapt(std::move(custom)), "a backend");
}

}  // namespace trivet
