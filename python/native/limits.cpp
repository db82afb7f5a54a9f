// The process's limits, by their names.
#include "trivet/limits.h"

#include <nanobind/stl/string.h>

#include "base/error.h"
#include "module.h"
#include "objects.h"

namespace trivet::python {
namespace {

Limit to_limit(const std::string& name) {
  std::string names;
  for (uint8_t number = 0; Limit{number} <= Limit::memory; ++number) {
    if (name == name_of(Limit{number})) {
      return Limit{number};
    }
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", name_of(Limit{number}));
  }
  fail(ErrorCode::bad_argument, "there is no limit called '{}'; there are {}", name, names);
}

}  // namespace

void define_limits(nb::module_& module) {
  module.def("get_limit", [](const std::string& name) { return get_limit(to_limit(name)); });
  module.def("set_limit", [](const std::string& name, int64_t value) {
    set_limit(to_limit(name), to_count(value, "a limit"));
  });
}

}  // namespace trivet::python
