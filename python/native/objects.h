// Text, sizes and errors as Python objects, and back. Every function needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <functional>
#include <memory>

#include "base/ctrl_c.h"
#include "trivet/dim.h"
#include "trivet/error.h"

namespace trivet::python {

namespace nb = nanobind;

nb::object to_text(std::string_view text);
// `what` is, in the plural, what it names.
std::string from_text(nb::handle key, const char* what);
std::vector<std::string> from_texts(const nb::list& keys, const char* what);

// Throws, with its name, if it is negative.
size_t to_count(int64_t number, const char* name);

// A number, a name, or None for a size that has neither.
nb::object to_size(const Dim& dim);
// None, or a tuple of those.
nb::object to_sizes(const std::optional<Dims>& shape);
// A text stands for the one among `known` that reads so, or else for a symbol.
std::optional<Dims> from_sizes(nb::handle shape, const Dims& known = {});

// For a progress handler, without the GIL: calls `handler`, unless that is None, and raises what
// a signal such as Ctrl-C has for Python. The handler must outlive the result.
std::function<void(size_t, size_t)> to_progress(nb::handle handler);

// Keeps the object alive. The result may be dropped without the GIL.
std::shared_ptr<const void> hold(nb::handle object);

void raise_in_python(const std::exception_ptr& thrown, void* payload);

template <class Items, class Convert = std::identity>
nb::tuple to_tuple(const Items& items, const Convert& convert = {}) {
  nb::list list;
  for (const auto& item : items) {
    list.append(convert(item));
  }
  return nb::tuple(list);
}

template <class Work>
decltype(auto) without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

// Whether this thread is the one that Python gives Ctrl-C to, and that raises KeyboardInterrupt.
bool ctrl_c_would_raise();

// For work that runs models: Ctrl-C then cancels the run in hand, and is raised.
template <class Work>
decltype(auto) until_ctrl_c(const Work& work) {
  std::optional<CtrlC> ctrl_c;
  if (ctrl_c_would_raise()) {
    ctrl_c.emplace();
  }
  try {
    return without_gil(work);
  } catch (const Error&) {
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    throw;
  }
}

}  // namespace trivet::python
