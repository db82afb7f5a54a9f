// The C API's executors, and the outputs that they fill.
#include "trivet/executor.h"

#include "c_api/boundary.h"
#include "c_api/program.h"

// NOLINTBEGIN(readability-identifier-naming)
struct trivet_executor {
  trivet::Executor executor;
};

struct trivet_outputs {
  trivet::NamedTensors tensors;
  std::vector<trivet_tensor> views;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using trivet::ErrorCode;
using trivet::fail;
using trivet::c_api::array;
using trivet::c_api::create;
using trivet::c_api::guarded;
using trivet::c_api::present;

// An input that lies within an earlier output shares it, so that the run does not reuse its memory.
std::shared_ptr<const void> owner_among(const trivet::NamedTensors& outputs, const void* data) {
  for (const trivet::NamedTensor& output : outputs) {
    const auto offset =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(output.tensor.data());
    if (offset < output.tensor.byte_size()) {
      return std::make_shared<const trivet::Tensor>(output.tensor);
    }
  }
  return nullptr;
}

trivet::Tensor borrow(const trivet_tensor& input, const trivet::NamedTensors& outputs) {
  uint32_t dtype = 0;  // C may have put any number there
  std::memcpy(&dtype, &input.dtype, sizeof(dtype));
  if (dtype > TRIVET_BOOL) {
    fail(ErrorCode::bad_argument, "{} is not a trivet_dtype", dtype);
  }
  const std::span shape = array(input.shape, input.rank, "shape");
  trivet::Tensor tensor =
      trivet::Tensor::borrow(static_cast<trivet::DataType>(dtype), {shape.begin(), shape.end()},
                             input.data, owner_among(outputs, input.data));
  if (tensor.byte_size() != input.bytes) {
    fail(ErrorCode::bad_argument, "{}{} takes {} bytes, but {} were given", name_of(tensor.dtype()),
         trivet::to_string(tensor.shape()), tensor.byte_size(), input.bytes);
  }
  return tensor;
}

trivet::NamedTensors borrow_all(std::span<const trivet_tensor> inputs,
                                const trivet::EntryPoint& entry_point,
                                const trivet::NamedTensors& outputs) {
  if (inputs.size() > entry_point.inputs.size()) {
    fail(ErrorCode::bad_argument, "the model takes {} inputs, but {} were given",
         entry_point.inputs.size(), inputs.size());
  }
  trivet::NamedTensors tensors;
  for (const trivet_tensor& input : inputs) {
    const std::string name =
        input.name != nullptr ? input.name : entry_point.inputs[tensors.size()].name;
    tensors.push_back({name, trivet::with_context([&] { return fmt::format("input '{}'", name); },
                                                  [&] { return borrow(input, outputs); })});
  }
  return tensors;
}

void run(trivet::Executor& executor, const char* name, std::span<const trivet_tensor> inputs,
         trivet_outputs& outputs) {
  const trivet::Program& program = executor.program();
  const trivet::EntryPoint& entry_point =
      name != nullptr ? program.entry_point(name) : program.entry_points().front();
  executor.run(entry_point.name, borrow_all(inputs, entry_point, outputs.tensors), outputs.tensors);
  outputs.views.clear();
  for (const auto& [output, tensor] : outputs.tensors) {
    outputs.views.push_back({output.c_str(), static_cast<trivet_dtype>(tensor.dtype()),
                             tensor.rank(), tensor.shape().data(), tensor.data(),
                             tensor.byte_size()});
  }
}

}  // namespace

trivet_status trivet_outputs_create(trivet_outputs** outputs) {
  return create(outputs, "outputs", [] { return trivet_outputs{}; });
}

void trivet_outputs_free(trivet_outputs* outputs) {
  delete outputs;
}

const trivet_tensor* trivet_outputs_at(const trivet_outputs* outputs, size_t index) {
  return outputs != nullptr && index < outputs->views.size() ? &outputs->views[index] : nullptr;
}

const trivet_tensor* trivet_outputs_find(const trivet_outputs* outputs, const char* name) {
  if (outputs == nullptr || name == nullptr) {
    return nullptr;
  }
  const auto found =
      std::ranges::find(outputs->views, std::string_view(name), &trivet_tensor::name);
  return found != outputs->views.end() ? &*found : nullptr;
}

trivet_status trivet_executor_create(const trivet_program* program,
                                     const trivet_executor_options* options,
                                     trivet_executor** executor) {
  return create(executor, "executor", [&] {
    const trivet_executor_options given = trivet::c_api::read_options(options);
    trivet::ExecutorOptions wanted{.threads = given.threads};
    wanted.cached_plans = given.cached_plans > 0 ? given.cached_plans : wanted.cached_plans;
    return trivet_executor{trivet::Executor(present(program, "program")->program, wanted)};
  });
}

void trivet_executor_free(trivet_executor* executor) {
  delete executor;
}

trivet_status trivet_executor_run(trivet_executor* executor, const char* entry_point,
                                  const trivet_tensor* inputs, size_t input_count,
                                  trivet_outputs* outputs) {
  const trivet_status status = guarded([&] {
    run(present(executor, "executor")->executor, entry_point, array(inputs, input_count, "inputs"),
        *present(outputs, "outputs"));
  });
  if (status != TRIVET_OK && outputs != nullptr) {
    outputs->views.clear();
  }
  return status;
}

trivet_status trivet_executor_reset(trivet_executor* executor) {
  return guarded([&] { present(executor, "executor")->executor.reset(); });
}
