#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/error.h"
#include "import/onnx/proto.h"
#include "module.h"
#include "objects.h"
#include "operators.h"
#include "program/formula.h"
#include "trivet/compile.h"
#include "trivet/devices.h"
#include "trivet/load.h"

namespace trivet::python {
namespace {

nb::tuple describe_tensor(const TensorInfo& info) {
  nb::object quantization = nb::none();
  if (const auto& scheme = info.quantization) {
    quantization =
        nb::make_tuple(to_tuple(scheme->scales), to_tuple(scheme->zero_points), scheme->axis);
  }
  return nb::make_tuple(to_text(info.name), to_dtype(info.dtype), to_sizes(info.shape),
                        quantization, info.optional);
}

nb::tuple describe_entry_point(const EntryPoint& entry_point) {
  return nb::make_tuple(to_text(entry_point.name), to_tuple(entry_point.inputs, describe_tensor),
                        to_tuple(entry_point.outputs, describe_tensor));
}

// Unlike a shape's size, it says something even where its symbols have no names.
nb::object to_formula(const Dim& bytes) {
  return bytes.is_known() || bytes.is_unknown() ? to_size(bytes) : to_text(readable_formula(bytes));
}

nb::tuple describe_node(const NodePlacement& node) {
  return nb::make_tuple(to_text(node.node), node.op, to_tuple(node.sources, to_text), node.backend,
                        to_text(node.reason), node.partition, to_formula(node.bytes_in),
                        to_formula(node.bytes_out), node.heavy, node.pinned, node.measured);
}

std::vector<std::string> from_arguments(const nb::list& command) {
  return from_texts(command, "a command's arguments");
}

nb::tuple list_devices(const nb::list& device_command) {
  const std::vector<std::string> command = from_arguments(device_command);
  return to_tuple(without_gil([&] { return devices(command); }), [](const BackendStatus& status) {
    return nb::make_tuple(to_text(status.name), status.usable, to_text(status.detail));
  });
}

nb::dict metadata(const Program& program) {
  nb::dict entries;
  for (const auto& [key, value] : program.metadata()) {
    entries[to_text(key)] = to_text(value);
  }
  return entries;
}

void make_options(CompileOptions* options, std::vector<std::string> backends, bool strict,
                  const std::string& precision, bool optimize, std::string target,
                  const nb::dict& pins, const nb::list& device_command, std::string opencl_device,
                  bool tune, nb::handle samples, int threads, const nb::list& full_precision) {
  if (precision != "full" && precision != "relaxed") {
    fail(ErrorCode::bad_argument, "the precision is 'full' or 'relaxed', not '{}'", precision);
  }
  std::vector<Pin> pinned;
  for (const auto [nodes, backend] : pins) {
    pinned.push_back({from_text(nodes, "pinned nodes"), from_text(backend, "backends")});
  }
  new (options) CompileOptions{
      .backends = std::move(backends),
      .strict = strict,
      .precision = precision == "full" ? Precision::full : Precision::relaxed,
      .optimize = optimize,
      .target = std::move(target),
      .pins = std::move(pinned),
      .device_command = from_arguments(device_command),
      .opencl_device = std::move(opencl_device),
      .tune = tune,
      .measuring = {.sample_inputs = copy_inputs(samples),
                    .sample_threads = threads,
                    .progress = to_progress(Py_None)},
      .full_precision = from_texts(full_precision, "nodes"),
  };
}

Program compile_file(const std::filesystem::path& path, const CompileOptions& options) {
  return until_ctrl_c([&] { return compile(path, options); });
}

Program compile_bytes(nb::handle model, const CompileOptions& options) {
  const BorrowedArray borrowed = borrow_array(model);
  const std::span bytes(borrowed.tensor.data(), borrowed.tensor.byte_size());
  return until_ctrl_c([&] { return compile(bytes, options); });
}

Program load_file(const std::filesystem::path& path, bool copy, bool check_weights,
                  const nb::list& device_command, std::string opencl_device) {
  const LoadOptions options{copy, check_weights, from_arguments(device_command),
                            std::move(opencl_device)};
  return without_gil([&] { return load(path, options); });
}

Program load_bytes(nb::handle file, bool check_weights, const nb::list& device_command,
                   std::string opencl_device) {
  const LoadOptions options{.check_weights = check_weights,
                            .device_command = from_arguments(device_command),
                            .opencl_device = std::move(opencl_device)};
  const BorrowedArray borrowed = borrow_array(file);
  const std::span bytes(borrowed.tensor.data(), borrowed.tensor.byte_size());
  return without_gil([&] { return load(bytes, options); });
}

nb::bytes to_bytes(const Program& program) {
  const std::vector<std::byte> bytes = without_gil([&] { return program.to_bytes(); });
  return nb::bytes(bytes.data(), bytes.size());
}

nb::tuple onnx_header(nb::handle model) {
  const BorrowedArray borrowed = borrow_array(model);
  const onnx::Header header =
      onnx::parse_header({borrowed.tensor.data(), borrowed.tensor.byte_size()});
  return nb::make_tuple(to_text(header.producer), to_text(header.graph_name),
                        to_text(header.domain), to_text(header.description),
                        to_text(header.graph_description), header.version);
}

}  // namespace

void define_programs(nb::module_& module) {
  nb::class_<CompileOptions>(module, "CompileOptions").def("__init__", make_options);
  nb::class_<Program>(module, "Program")
      .def("entry_points",
           [](const Program& self) { return to_tuple(self.entry_points(), describe_entry_point); })
      .def("states", [](const Program& self) { return to_tuple(self.states(), describe_tensor); })
      .def("placement",
           [](const Program& self) { return to_tuple(self.placement(), describe_node); })
      .def("metadata", metadata)
      .def("notices", [](const Program& self) { return to_tuple(self.notices(), to_text); })
      .def("device_command",
           [](const Program& self) { return to_tuple(self.device_command(), to_text); })
      .def("opencl_device", [](const Program& self) { return to_text(self.opencl_device()); })
      .def("tuned_devices",
           [](const Program& self) { return to_tuple(self.tuned_devices(), to_text); })
      .def("measurement", [](const Program& self) { return to_text(self.measurement()); })
      .def("save", &Program::save, nb::call_guard<nb::gil_scoped_release>())
      .def("to_bytes", to_bytes)
      .def("weight_bytes", &Program::weight_bytes)
      .def("instruction_set", &Program::instruction_set);
  module.def("compile_file", compile_file);
  module.def("compile_bytes", compile_bytes);
  // With the GIL, so that no other thread adds to the graph meanwhile.
  module.def("compile_graph", [](const SharedGraph& shared, const CompileOptions& options) {
    return compile(*shared.graph, options);
  });
  module.def("load_file", load_file);
  module.def("load_bytes", load_bytes);
  module.def("devices", list_devices);
  module.def("onnx_header", onnx_header);
}

}  // namespace trivet::python
