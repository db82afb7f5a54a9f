#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "module.h"
#include "objects.h"
#include "operators.h"

namespace trivet::python {
namespace {

Constant copy_of(nb::handle array) {
  return Constant(borrow_array(array).tensor.clone());
}

Value input(SharedGraph& self, nb::handle name, nb::handle dtype, nb::handle shape,
            nb::handle fallback) {
  return self.graph->input(from_text(name, "inputs"), {from_dtype(dtype), from_sizes(shape)},
                           fallback.is_none() ? std::nullopt : std::optional(copy_of(fallback)));
}

Values add(SharedGraph& self, nb::handle name, nb::handle attributes,
           const std::vector<std::optional<Value>>& operands) {
  Values inputs;
  for (const std::optional<Value>& operand : operands) {
    inputs.push_back(operand.value_or(Value()));
  }
  return self.graph->add(make_operator(from_text(name, "operators"), attributes), inputs).outputs();
}

}  // namespace

void define_graphs(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def("dtype", [](Value self) { return to_dtype(self.dtype()); })
      .def("shape", [](Value self) { return to_sizes(self.type().shape); });
  nb::class_<SharedGraph>(module, "Graph")
      .def(nb::init())
      .def("input", input, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("constant",
           [](SharedGraph& self, nb::handle array) { return self.graph->constant(copy_of(array)); })
      .def("state",
           [](SharedGraph& self, nb::handle name, nb::handle initial) {
             return self.graph->state(from_text(name, "states"), copy_of(initial));
           })
      .def("assign",
           [](SharedGraph& self, Value state, Value next) { self.graph->assign(state, next); })
      .def("add", add)
      .def("output", [](SharedGraph& self, nb::handle name,
                        Value value) { self.graph->output(from_text(name, "outputs"), value); })
      .def("text", [](const SharedGraph& self) { return to_text(to_string(*self.graph)); });
}

}  // namespace trivet::python
