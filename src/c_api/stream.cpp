#include "trivet/stream.h"

#include "c_api/boundary.h"
#include "c_api/executor.h"
#include "c_api/tensors.h"
#include "program/find_name.h"

struct trivet_frame {  // NOLINT(readability-identifier-naming)
  const trivet::EntryPoint& entry_point;
  trivet::NamedTensors& inputs;
  trivet::Shape& shape;  // kept between frames, so that none allocates
};

namespace {

using trivet::c_api::guarded;
using trivet::c_api::present;

void read_fixed_shape(const trivet::TensorInfo& info, trivet::Shape& shape) {
  if (!info.shape || !std::ranges::all_of(*info.shape, &trivet::Dim::is_known)) {
    trivet::fail(trivet::ErrorCode::bad_argument, "input '{}' is {}, so each frame needs a shape",
                 info.name, to_string(trivet::ValueType{info.dtype, info.shape}));
  }
  shape.resize(info.shape->size());
  std::ranges::transform(*info.shape, shape.begin(), &trivet::Dim::value);
}

trivet::Tensor& tensor_called(const std::string& name, trivet::NamedTensors& tensors) {
  const auto found = std::ranges::find(tensors, name, &trivet::NamedTensor::name);
  return (found != tensors.end() ? *found : tensors.emplace_back(trivet::NamedTensor{name})).tensor;
}

}  // namespace

trivet_status trivet_frame_input(trivet_frame* frame, const char* name, const int64_t* shape,
                                 size_t rank, void** data, size_t* bytes) {
  return guarded([&] {
    const std::vector<trivet::TensorInfo>& infos = present(frame, "frame")->entry_point.inputs;
    const trivet::TensorInfo& info = infos[find_name(infos, present(name, "name"), "input")];
    if (shape != nullptr) {
      frame->shape.assign(shape, shape + rank);
    } else {
      read_fixed_shape(info, frame->shape);
    }
    trivet::Tensor& tensor = tensor_called(info.name, frame->inputs);
    tensor.resize(info.dtype, frame->shape);
    *present(data, "data") = tensor.data();
    *present(bytes, "bytes") = tensor.byte_size();
  });
}

trivet_status trivet_executor_stream(trivet_executor* executor, const trivet_run_options* options,
                                     const trivet_stream* stream) {
  return guarded([&] {
    trivet::Executor& own = present(executor, "executor")->executor;
    const trivet_stream given = trivet::c_api::read_options(present(stream, "stream"));
    present(given.source, "source");
    present(given.sink, "sink");
    const trivet::StreamOptions wanted{given.latest_only, trivet::c_api::read_run_options(options)};
    const trivet::EntryPoint& entry_point = own.program().entry_point(wanted.run.entry_point);
    trivet::Shape shape;
    trivet_outputs outputs;
    const auto source = [&](trivet::NamedTensors& inputs) {
      trivet_frame frame{entry_point, inputs, shape};
      return given.source(given.user, &frame);
    };
    const auto sink = [&](uint64_t frame, const trivet::NamedTensors& tensors) {
      outputs.view(tensors);
      return given.sink(given.user, frame, &outputs);
    };
    trivet::stream(own, source, sink, wanted);
  });
}
