// Verifying, quantising and reporting.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/error.h"
#include "compiler/measure/samples.h"
#include "compiler/passes/rewriter.h"
#include "module.h"
#include "objects.h"
#include "operators.h"
#include "program/file/image.h"
#include "program/find_name.h"
#include "trivet/import.h"
#include "trivet/load.h"
#include "trivet/quantize.h"
#include "trivet/report.h"

namespace trivet::python {
namespace {

bool is_compiled_model(nb::handle model) {
  if (nb::isinstance<SharedGraph>(model)) {
    return false;
  }
  if (std::filesystem::path path; nb::try_cast(model, path)) {
    return is_compiled(path);
  }
  const BorrowedArray bytes = borrow_array(model);
  return file::is_program({bytes.tensor.data(), bytes.tensor.byte_size()});
}

// A model's graphs, from a Graph, a path or bytes. There are none for None, or for a .trivet file.
struct Source {
  explicit Source(nb::handle model) {
    if (nb::isinstance<SharedGraph>(model)) {
      // A copy, since another thread may add to the graph meanwhile.
      graphs.push_back({kMainEntryPoint, passes::copy_of(*nb::cast<SharedGraph&>(model).graph)});
    } else if (model.is_none() || is_compiled_model(model)) {
      return;
    } else if (std::filesystem::path path; nb::try_cast(model, path)) {
      graphs = without_gil([&] { return import_entry_points(path); });
    } else {
      borrowed = borrow_array(model);
      const std::span bytes(borrowed.tensor.data(), borrowed.tensor.byte_size());
      graphs = without_gil([&] { return import_entry_points(bytes); });
    }
  }

  BorrowedArray borrowed;  // which the graphs refer to
  NamedGraphs graphs;
};

std::string to_entry_point(nb::handle name) {
  return name.is_none() ? "" : from_text(name, "entry points");
}

Verification verify_program(const Program& program, nb::handle model, nb::handle inputs,
                            nb::handle entry_point, int threads, nb::handle expected,
                            std::optional<double> tolerance, nb::handle progress) {
  const Source source(model);
  VerifyOptions options{.entry_point = to_entry_point(entry_point),
                        .threads = threads,
                        .expected = copy_inputs(expected),
                        .tolerance = tolerance,
                        .progress = to_progress(progress)};
  if (!source.graphs.empty()) {
    options.source = &source.graphs.at(find_entry_point(source.graphs, options.entry_point)).graph;
  }
  const NamedTensors given = copy_inputs(inputs);
  return until_ctrl_c([&] { return verify(program, given, options); });
}

nb::tuple describe_verification(const Verification& found) {
  const auto command = [](const CheckedCommand& each) {
    return nb::make_tuple(to_text(each.node), each.op, to_tuple(each.sources, to_text),
                          each.backend, each.own_error, each.accumulated_error, each.tolerance,
                          to_text(each.failure));
  };
  const auto output = [](const CheckedOutput& each) {
    return nb::make_tuple(to_text(each.name), each.error, each.error_from_expected,
                          each.reference_from_expected);
  };
  const auto first = [](const std::optional<NonFinite>& each) -> nb::object {
    return each ? nb::object(nb::make_tuple(each->command, each->in_reference_too)) : nb::none();
  };
  const std::optional<Reproducer>& piece = found.reproducer;
  return nb::make_tuple(to_tuple(found.commands, command), to_tuple(found.outputs, output),
                        to_text(found.fault), found.first_faulty, first(found.first_nan),
                        first(found.first_infinity),
                        piece ? nb::object(nb::make_tuple(piece->program, to_arrays(piece->inputs),
                                                          to_arrays(piece->expected)))
                              : nb::none());
}

RangeMethod to_range_method(const std::string& name) {
  constexpr std::array kNames = {"minmax", "percentile", "mse"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    fail(ErrorCode::bad_argument, "the ranges are 'minmax', 'percentile' or 'mse', not '{}'", name);
  }
  return static_cast<RangeMethod>(found - kNames.begin());
}

nb::tuple quantize_source(nb::handle model, nb::handle samples, const std::string& ranges,
                          double percentile, bool correct_bias, const nb::list& keep_float,
                          int64_t keep_worst, std::optional<double> least_snr,
                          nb::handle entry_point, int threads, const CompileOptions& compile,
                          nb::handle progress) {
  Source source(model);
  if (source.graphs.empty()) {
    fail(ErrorCode::bad_argument, "the model is compiled already; quantise what it was made from");
  }
  const QuantizeOptions options{.ranges = to_range_method(ranges),
                                .percentile = percentile,
                                .correct_bias = correct_bias,
                                .keep_float = from_texts(keep_float, "nodes"),
                                .keep_worst = to_count(keep_worst, "keep_worst"),
                                .least_snr = least_snr,
                                .entry_point = to_entry_point(entry_point),
                                .threads = threads,
                                .compile = compile,
                                .progress = to_progress(progress)};
  const Calibration calibration{nb::len(samples), [samples](size_t index) {
                                  const nb::gil_scoped_acquire acquired;
                                  return copy_inputs(nb::object(samples[index]));
                                }};
  const QuantizedModel made =
      until_ctrl_c([&] { return quantize(std::move(source.graphs), calibration, options); });
  const auto layer = [](const QuantizedLayer& each) {
    return nb::make_tuple(to_text(each.node), each.op, to_tuple(each.sources, to_text), each.snr,
                          each.quantized);
  };
  const auto output = [](const QuantizedOutput& each) {
    return nb::make_tuple(to_text(each.name), each.snr);
  };
  return nb::make_tuple(made.program, to_tuple(made.layers, layer), to_tuple(made.outputs, output),
                        to_tuple(made.notices, to_text));
}

std::string report_on(const Program& program, nb::handle inputs, nb::handle title,
                      nb::handle entry_point, int threads, int64_t runs,
                      const Verification* verification, nb::handle progress) {
  const ReportOptions options{from_text(title, "titles"), to_entry_point(entry_point),
                              verification};
  const ProfileOptions timing{options.entry_point, threads, to_count(runs, "runs"),
                              to_progress(progress)};
  const NamedTensors given = complete_inputs(
      program, find_entry_point(program.entry_points(), options.entry_point), copy_inputs(inputs));
  return until_ctrl_c([&] {
    const Profile found = profile(program, given, timing);
    return html_report(program, found, measure_peaks(program, found.threads), options);
  });
}

}  // namespace

void define_tools(nb::module_& module) {
  const auto any = [] { return nb::arg().none(); };
  nb::class_<Verification>(module, "Verification").def("describe", describe_verification);
  module.def("is_compiled", is_compiled_model);
  module.def("verify", verify_program, nb::arg(), any(), nb::arg(), any(), nb::arg(), nb::arg(),
             any(), any());
  module.def("quantize", quantize_source, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), any(), any(), nb::arg(), nb::arg(), any());
  module.def("report", report_on, nb::arg(), nb::arg(), nb::arg(), any(), nb::arg(), nb::arg(),
             any(), any());
}

}  // namespace trivet::python
