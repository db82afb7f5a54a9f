#include "c_api/executor.h"

#include "c_api/boundary.h"
#include "c_api/program.h"
#include "c_api/tensors.h"

// NOLINTBEGIN(readability-identifier-naming)
struct trivet_threads {
  trivet::Threads threads;
};

struct trivet_arena {
  trivet::Arena arena;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using trivet::ErrorCode;
using trivet::fail;
using trivet::c_api::array;
using trivet::c_api::borrow;
using trivet::c_api::create;
using trivet::c_api::guarded;
using trivet::c_api::present;
using trivet::c_api::read_executor_options;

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
    tensors.push_back({name, trivet::with_context(
                                 [&] { return fmt::format("input '{}'", name); },
                                 [&] { return borrow(input, owner_among(outputs, input.data)); })});
  }
  return tensors;
}

void run(trivet::Executor& executor, const trivet::RunOptions& options,
         std::span<const trivet_tensor> inputs, trivet_outputs& outputs) {
  const trivet::EntryPoint& entry_point = executor.program().entry_point(options.entry_point);
  executor.run(borrow_all(inputs, entry_point, outputs.tensors), outputs.tensors, options);
  outputs.view(outputs.tensors);
}

}  // namespace

trivet::ExecutorOptions trivet::c_api::read_executor_options(
    const trivet_executor_options* options) {
  const trivet_executor_options given = read_options(options);
  ExecutorOptions wanted{.threads = given.threads, .memory_budget = given.memory_budget};
  if (given.cached_plans > 0) {
    wanted.cached_plans = given.cached_plans;
  }
  if (given.shared_threads != nullptr) {
    wanted.shared_threads = given.shared_threads->threads;
  }
  if (given.shared_arena != nullptr) {
    wanted.shared_arena = given.shared_arena->arena;
  }
  wanted.on_device_loss =
      read_enum(given.on_device_loss, OnDeviceLoss::cpu, "trivet_on_device_loss");
  return wanted;
}

trivet::RunOptions trivet::c_api::read_run_options(const trivet_run_options* options) {
  const trivet_run_options given = read_options(options);
  RunOptions wanted{.entry_point = given.entry_point != nullptr ? given.entry_point : ""};
  wanted.outputs = texts(given.outputs, given.output_count, "outputs");
  if (given.timeout != 0) {
    wanted.deadline = deadline_after(given.timeout);
  }
  return wanted;
}

trivet_status trivet_threads_create(int count, trivet_threads** threads) {
  return create(threads, "threads", [&] { return trivet_threads{trivet::Threads(count)}; });
}

void trivet_threads_free(trivet_threads* threads) {
  delete threads;
}

trivet_status trivet_arena_create(trivet_arena** arena) {
  return create(arena, "arena", [] { return trivet_arena{}; });
}

size_t trivet_arena_bytes(const trivet_arena* arena) {
  return arena != nullptr ? arena->arena.bytes() : 0;
}

void trivet_arena_free(trivet_arena* arena) {
  delete arena;
}

trivet_status trivet_executor_create(const trivet_program* program,
                                     const trivet_executor_options* options,
                                     trivet_executor** executor) {
  return create(executor, "executor", [&] {
    return trivet_executor{
        trivet::Executor(present(program, "program")->program, read_executor_options(options))};
  });
}

void trivet_executor_free(trivet_executor* executor) {
  delete executor;
}

trivet_status trivet_executor_run(trivet_executor* executor, const trivet_run_options* options,
                                  const trivet_tensor* inputs, size_t input_count,
                                  trivet_outputs* outputs) {
  const trivet_status status = guarded([&] {
    run(present(executor, "executor")->executor, trivet::c_api::read_run_options(options),
        array(inputs, input_count, "inputs"), *present(outputs, "outputs"));
  });
  if (status != TRIVET_OK && outputs != nullptr) {
    outputs->views.clear();
  }
  return status;
}

trivet_status trivet_executor_get_state(const trivet_executor* executor, const char* name,
                                        void* data, size_t bytes) {
  return guarded([&] {
    const trivet::Tensor state =
        present(executor, "executor")->executor.state(present(name, "name"));
    if (state.byte_size() != bytes) {
      fail(ErrorCode::bad_argument, "state '{}' takes {} bytes, but {} were given", name,
           state.byte_size(), bytes);
    }
    std::copy_n(state.data(), bytes, static_cast<std::byte*>(present(data, "data")));
  });
}

trivet_status trivet_executor_set_state(trivet_executor* executor, const trivet_tensor* state) {
  return guarded([&] {
    const trivet::Tensor value = borrow(*present(state, "state"));
    present(executor, "executor")->executor.set_state(present(state->name, "name"), value);
  });
}

trivet_status trivet_executor_resize_state(trivet_executor* executor, const char* name,
                                           const int64_t* shape, size_t rank) {
  return guarded([&] {
    const std::span sizes = array(shape, rank, "shape");
    present(executor, "executor")
        ->executor.resize_state(present(name, "name"), {sizes.begin(), sizes.end()});
  });
}

trivet_status trivet_executor_reset(trivet_executor* executor, const char* name) {
  return guarded([&] {
    trivet::Executor& own = present(executor, "executor")->executor;
    name != nullptr ? own.reset(name) : own.reset();
  });
}

trivet_status trivet_executor_release_memory(trivet_executor* executor) {
  return guarded([&] { present(executor, "executor")->executor.release_memory(); });
}
