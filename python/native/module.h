// The parts of the module, each in a file of its name.
#pragma once

#include <nanobind/nanobind.h>

namespace trivet::python {

void define_graphs(nanobind::module_& module);
void define_programs(nanobind::module_& module);
void define_bindings(nanobind::module_& module);
void define_executors(nanobind::module_& module);
void define_language_models(nanobind::module_& module);
void define_images(nanobind::module_& module);
void define_custom_operators(nanobind::module_& module);
void define_limits(nanobind::module_& module);
void define_tools(nanobind::module_& module);

}  // namespace trivet::python
