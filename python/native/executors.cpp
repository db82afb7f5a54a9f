#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/error.h"
#include "module.h"
#include "objects.h"
#include "trivet/bindings.h"
#include "trivet/floats.h"
#include "trivet/stream.h"

namespace trivet::python {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// The options of one run, whose clock starts as they are made.
struct Request {
  Request(nb::handle entry_point, nb::handle outputs, std::optional<double> timeout, bool stoppable)
      : stop(stoppable ? std::stop_source() : std::stop_source(std::nostopstate)) {
    options.stop = stop.get_token();
    if (!entry_point.is_none()) {
      options.entry_point = from_text(entry_point, "entry points");
    }
    if (nb::isinstance<nb::str>(outputs)) {
      options.outputs.push_back(from_text(outputs, "outputs"));
    } else if (!outputs.is_none()) {
      for (const nb::handle name : outputs) {
        options.outputs.push_back(from_text(name, "outputs"));
      }
    }
    if (timeout) {
      options.deadline = deadline_after(*timeout);
    }
  }

  std::stop_source stop;
  RunOptions options;
};

void make_executor(Executor* executor, const Program& program, const Threads& threads,
                   const std::optional<Arena>& arena, int64_t cached_plans, int64_t memory_budget,
                   const std::string& on_device_loss) {
  if (on_device_loss != "restart" && on_device_loss != "cpu") {
    fail(ErrorCode::bad_argument, "on_device_loss is 'restart' or 'cpu', not '{}'", on_device_loss);
  }
  const nb::gil_scoped_release released;  // a device may take long to start
  new (executor) Executor(
      program,
      {.cached_plans = to_count(cached_plans, "cached_plans"),
       .memory_budget = to_count(memory_budget, "memory_budget"),
       .shared_threads = threads,
       .shared_arena = arena,
       .on_device_loss = on_device_loss == "cpu" ? OnDeviceLoss::cpu : OnDeviceLoss::restart});
}

nb::dict run(Executor& executor, nb::handle mapping, const Request& request, bool floats) {
  std::vector<nb::object> arrays;
  const NamedTensors inputs = borrow_inputs(mapping, arrays);
  return to_arrays(until_ctrl_c([&] {
    if (!floats) {
      return executor.run(inputs, request.options);
    }
    const EntryPoint& entry_point = executor.program().entry_point(request.options.entry_point);
    return dequantize_outputs(executor.run(quantize_inputs(inputs, entry_point), request.options),
                              entry_point);
  }));
}

nb::dict run_bound(Executor& executor, Bindings& bindings, const Request& request) {
  until_ctrl_c([&] { executor.run(bindings, request.options); });
  return to_arrays(bindings.outputs());
}

// The arrays are copied, since a camera's library may fill them again for the next frame.
bool fetch(nb::handle frames, NamedTensors& inputs) {
  const nb::gil_scoped_acquire acquired;
  const nb::object frame = nb::steal(PyIter_Next(frames.ptr()));
  if (!frame.is_valid()) {
    if (PyErr_Occurred() != nullptr) {
      throw nb::python_error();
    }
    return false;
  }
  std::vector<nb::object> arrays;
  inputs = borrow_inputs(frame, arrays);
  for (NamedTensor& input : inputs) {
    input.tensor = input.tensor.clone();
  }
  return true;
}

nb::tuple run_stream(Executor& executor, nb::handle frames, nb::handle sink, bool latest_only,
                     const Request& request) {
  const auto deliver = [&](uint64_t frame, const NamedTensors& outputs) {
    const nb::gil_scoped_acquire acquired;
    return nb::cast<bool>(sink(frame, to_arrays(outputs)));
  };
  const StreamStatistics found = without_gil([&] {
    return stream(executor, std::bind_front(fetch, frames), deliver,
                  {latest_only, request.options});
  });
  return nb::make_tuple(found.delivered, found.dropped);
}

nb::object state(const Executor& executor, nb::handle name) {
  const std::string text = from_text(name, "states");
  return to_array(without_gil([&] { return executor.state(text); }));
}

void set_state(Executor& executor, nb::handle name, nb::handle value) {
  const std::string text = from_text(name, "states");
  const BorrowedArray borrowed = borrow_array(value);
  without_gil([&] { executor.set_state(text, borrowed.tensor); });
}

void resize_state(Executor& executor, nb::handle name, const Shape& shape) {
  const std::string text = from_text(name, "states");
  without_gil([&] { executor.resize_state(text, shape); });
}

void reset_state(Executor& executor, nb::handle name) {
  const std::string text = from_text(name, "states");
  without_gil([&] { executor.reset(text); });
}

nb::tuple statistics(const Executor& executor) {
  const ExecutorStatistics found = without_gil([&] { return executor.statistics(); });
  const auto [starts, losses, requests, weight_bytes, bytes_in, bytes_out, builds] = found.devices;
  return nb::make_tuple(
      found.arena_bytes, found.peak_live_bytes, found.binds, found.bind_seconds, found.cached_plans,
      found.moved_to_cpu,
      nb::make_tuple(starts, losses, requests, weight_bytes, bytes_in, bytes_out, builds));
}

}  // namespace

void define_executors(nb::module_& module) {
  nb::class_<Threads>(module, "Threads").def(nb::init<int>()).def("count", &Threads::count);
  nb::class_<Arena>(module, "Arena")
      .def(nb::init())
      .def("bytes", &Arena::bytes, WithoutGil())
      .def("release", &Arena::release, WithoutGil());
  nb::class_<Request>(module, "Request")
      .def(nb::init<nb::handle, nb::handle, std::optional<double>, bool>(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), nb::arg())
      .def("stop", [](Request& self) { self.stop.request_stop(); });
  nb::class_<Executor>(module, "Executor")
      .def("__init__", make_executor, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg())
      .def("run", run, nb::arg().none(), nb::arg(), nb::arg())
      .def("run_bound", run_bound)
      .def("stream", run_stream)
      .def("state", state)
      .def("set_state", set_state)
      .def("reset", nb::overload_cast<>(&Executor::reset), WithoutGil())
      .def("resize_state", resize_state)
      .def("reset_state", reset_state)
      .def("release_memory", &Executor::release_memory, WithoutGil())
      .def("statistics", statistics);
}

}  // namespace trivet::python
