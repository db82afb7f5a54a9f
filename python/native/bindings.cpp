#include "trivet/bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/error.h"
#include "module.h"
#include "objects.h"

namespace trivet::python {
namespace {

Tensor share(nb::handle array, Access access, const char* role, const std::string& name) {
  return with_context([&] { return fmt::format("{} '{}'", role, name); },
                      [&] { return share_array(array, access); });
}

void bind_input(Bindings& bindings, nb::handle key, nb::handle memory, std::optional<Shape> shape) {
  const std::string name = from_text(key, "inputs");
  if (nb::isinstance<Buffer>(memory)) {
    bindings.bind_input(name, nb::cast<Buffer>(memory), std::move(shape));
  } else {
    const Tensor tensor = share(memory, Access::read, "input", name);
    bindings.bind_input(name, shape ? tensor.reshaped(*shape) : tensor);
  }
}

void bind_output(Bindings& bindings, nb::handle key, nb::handle memory) {
  const std::string name = from_text(key, "outputs");
  if (nb::isinstance<Buffer>(memory)) {
    bindings.bind_output(name, nb::cast<Buffer>(memory));
  } else {
    bindings.bind_output(name, share(memory, Access::read_write, "output", name));
  }
}

}  // namespace

void define_bindings(nb::module_& module) {
  nb::class_<Buffer>(module, "Buffer")
      .def("__init__",
           [](Buffer* self, int descriptor, bool writable, size_t offset, size_t bytes) {
             const Access access = writable ? Access::read_write : Access::read;
             new (self) Buffer(Buffer::map(descriptor, access, offset, bytes));
           })
      .def("size", &Buffer::size);
  nb::class_<Bindings>(module, "Bindings")
      .def("__init__",
           [](Bindings* self, const Program& program, nb::handle entry_point) {
             new (self) Bindings(program, from_text(entry_point, "entry points"));
           })
      .def("bind_input", bind_input, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("bind_output", bind_output, nb::arg(), nb::arg().none())
      .def("feed_back", [](Bindings& self, nb::handle output, nb::handle input) {
        self.feed_back(from_text(output, "outputs"), from_text(input, "inputs"));
      });
}

}  // namespace trivet::python
