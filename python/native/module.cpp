// The module trivet._native: the library's calls, which the classes in python/trivet wrap.
// Its interface is in python/trivet/_native.pyi.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include "arrays.h"
#include "base/error.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/floats.h"
#include "trivet/import.h"
#include "trivet/load.h"
#include "trivet/version.h"

namespace trivet::python {
namespace {

// Names in a model need not be UTF-8. Like file names in Python, they keep their stray bytes as
// surrogates, so that a name which was read from a program can be handed back to it.
constexpr const char* kKeepStrayBytes = "surrogateescape";

nb::object decode(std::string_view text, const char* errors) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

nb::object to_text(std::string_view text) {
  return decode(text, kKeepStrayBytes);
}

std::string from_text(nb::handle key, const char* what) {
  const nb::object bytes =
      nb::steal(PyUnicode_AsEncodedString(key.ptr(), "utf-8", kKeepStrayBytes));
  if (!bytes.is_valid()) {
    PyErr_Clear();
    fail(ErrorCode::bad_argument, "{} are named by text, not by {}", what, nb::repr(key).c_str());
  }
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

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

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::module_ errors = nb::module_::import_("trivet._errors");
    const nb::object message = decode(error.what(), "backslashreplace");
    const auto to_blocker = [&](const Blocker& blocker) {
      return errors.attr("Blocker")(to_text(blocker.what), blocker.count,
                                    to_text(blocker.first_node));
    };
    const auto* model = dynamic_cast<const UnsupportedModel*>(&error);
    const nb::object exception =
        model ? errors.attr("UnsupportedModel")(message, to_tuple(model->blockers(), to_blocker))
              : errors.attr("Error")(message, name_of(error.code()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

nb::object to_size(const Dim& dim) {
  if (dim.is_known()) {
    return nb::int_(dim.value());
  }
  return dim.is_anonymous() ? nb::none() : to_text(to_string(dim));
}

nb::tuple describe_tensor(const TensorInfo& info) {
  nb::object shape = nb::none();
  if (info.shape) {
    shape = to_tuple(*info.shape, to_size);
  }
  nb::object quantization = nb::none();
  if (const auto& scheme = info.quantization) {
    quantization =
        nb::make_tuple(to_tuple(scheme->scales), to_tuple(scheme->zero_points), scheme->axis);
  }
  return nb::make_tuple(to_text(info.name), to_dtype(info.dtype), shape, quantization,
                        info.optional);
}

nb::tuple describe_entry_point(const EntryPoint& entry_point) {
  return nb::make_tuple(to_text(entry_point.name), to_tuple(entry_point.inputs, describe_tensor),
                        to_tuple(entry_point.outputs, describe_tensor));
}

nb::tuple describe_node(const NodePlacement& node) {
  return nb::make_tuple(to_text(node.node), node.op, to_tuple(node.sources, to_text), node.backend,
                        to_text(node.reason));
}

nb::dict metadata(const Program& program) {
  nb::dict entries;
  for (const auto& [key, value] : program.metadata()) {
    entries[to_text(key)] = to_text(value);
  }
  return entries;
}

void make_options(CompileOptions* options, std::vector<std::string> backends, bool strict,
                  const std::string& precision, bool optimize, std::string target) {
  if (precision != "full" && precision != "relaxed") {
    fail(ErrorCode::bad_argument, "the precision is 'full' or 'relaxed', not '{}'", precision);
  }
  new (options) CompileOptions{
      .backends = std::move(backends),
      .strict = strict,
      .precision = precision == "full" ? Precision::full : Precision::relaxed,
      .optimize = optimize,
      .target = std::move(target),
  };
}

Program compile_file(const std::filesystem::path& path, const CompileOptions& options) {
  return without_gil([&] { return compile(path, options); });
}

Program compile_bytes(nb::handle model, const CompileOptions& options) {
  const BorrowedArray borrowed = borrow_array(model);
  const std::span bytes(borrowed.tensor.data(), borrowed.tensor.byte_size());
  return without_gil([&] { return compile(bytes, options); });
}

Program load_file(const std::filesystem::path& path, bool copy, bool check_weights) {
  return without_gil([&] { return load(path, {.copy = copy, .check_weights = check_weights}); });
}

Program load_bytes(nb::handle file, bool check_weights) {
  const BorrowedArray borrowed = borrow_array(file);
  const std::span bytes(borrowed.tensor.data(), borrowed.tensor.byte_size());
  return without_gil([&] { return load(bytes, {.check_weights = check_weights}); });
}

nb::bytes to_bytes(const Program& program) {
  const std::vector<std::byte> bytes = without_gil([&] { return program.to_bytes(); });
  return nb::bytes(bytes.data(), bytes.size());
}

void make_executor(Executor* executor, const Program& program, int threads, int64_t cached_plans) {
  if (cached_plans < 0) {
    fail(ErrorCode::bad_argument, "cached_plans cannot be {}", cached_plans);
  }
  new (executor)
      Executor(program, {.threads = threads, .cached_plans = static_cast<size_t>(cached_plans)});
}

NamedTensors run_on_floats(Executor& executor, const EntryPoint& entry_point,
                           const NamedTensors& inputs) {
  return dequantize_outputs(executor.run(entry_point.name, quantize_inputs(inputs, entry_point)),
                            entry_point);
}

nb::dict run(Executor& executor, nb::handle mapping, nb::handle entry_point_name, bool floats) {
  const Program& program = executor.program();
  const EntryPoint& entry_point =
      entry_point_name.is_none() ? program.entry_points().front()
                                 : program.entry_point(from_text(entry_point_name, "entry points"));
  if (!PyDict_Check(mapping.ptr()) && !nb::hasattr(mapping, "keys")) {
    fail(ErrorCode::bad_argument, "expected a dict from the inputs' names to arrays, not {}",
         Py_TYPE(mapping.ptr())->tp_name);
  }
  // A copy, since making an array may run Python code that changes the caller's dict.
  nb::dict given;
  given.update(mapping);
  NamedTensors inputs;
  std::vector<nb::object> arrays;
  for (const auto entry : given) {
    std::string name = from_text(entry.first, "inputs");
    BorrowedArray borrowed = with_context([&] { return fmt::format("input '{}'", name); },
                                          [&] { return borrow_array(entry.second); });
    inputs.push_back({.name = std::move(name), .tensor = std::move(borrowed.tensor)});
    arrays.push_back(std::move(borrowed.array));
  }
  nb::dict outputs;
  const auto work = [&] {
    return floats ? run_on_floats(executor, entry_point, inputs)
                  : executor.run(entry_point.name, inputs);
  };
  for (NamedTensor& output : without_gil(work)) {
    outputs[to_text(output.name)] = to_array(std::move(output.tensor));
  }
  return outputs;
}

nb::object state(const Executor& executor, nb::handle name) {
  const std::string text = from_text(name, "states");
  return to_array(without_gil([&] { return executor.state(text); }));
}

nb::tuple statistics(const Executor& executor) {
  const ExecutorStatistics found = without_gil([&] { return executor.statistics(); });
  return nb::make_tuple(found.arena_bytes, found.peak_live_bytes, found.binds, found.bind_seconds,
                        found.cached_plans);
}

void define(nb::module_& module) {
  import_numpy();
  nb::register_exception_translator(raise_in_python);
  module.attr("__version__") = version();

  nb::class_<CompileOptions>(module, "CompileOptions").def("__init__", make_options);
  nb::class_<Program>(module, "Program")
      .def("entry_points",
           [](const Program& self) { return to_tuple(self.entry_points(), describe_entry_point); })
      .def("states", [](const Program& self) { return to_tuple(self.states(), describe_tensor); })
      .def("placement",
           [](const Program& self) { return to_tuple(self.placement(), describe_node); })
      .def("metadata", metadata)
      .def("notices", [](const Program& self) { return to_tuple(self.notices(), to_text); })
      .def("save", &Program::save, nb::call_guard<nb::gil_scoped_release>())
      .def("to_bytes", to_bytes)
      .def("weight_bytes", &Program::weight_bytes)
      .def("instruction_set", &Program::instruction_set);
  nb::class_<Executor>(module, "Executor")
      .def("__init__", make_executor)
      .def("run", run, nb::arg().none(), nb::arg().none(), nb::arg())
      .def("state", state)
      .def("reset", &Executor::reset, nb::call_guard<nb::gil_scoped_release>())
      .def("threads", &Executor::threads)
      .def("statistics", statistics);
  module.def("compile_file", compile_file);
  module.def("compile_bytes", compile_bytes);
  module.def("load_file", load_file);
  module.def("load_bytes", load_bytes);
}

}  // namespace
}  // namespace trivet::python

NB_MODULE(_native, module) {
  trivet::python::define(module);
}
