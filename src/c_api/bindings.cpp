// The C API's buffers, bindings, and the runs on them.
#include "trivet/bindings.h"

#include <dlpack/dlpack.h>

#include "c_api/boundary.h"
#include "c_api/executor.h"
#include "c_api/program.h"
#include "c_api/tensors.h"
#include "trivet/dlpack.h"

// NOLINTBEGIN(readability-identifier-naming)
struct trivet_buffer {
  trivet::Buffer buffer;
};

struct trivet_bindings {
  trivet::Bindings bindings;
  trivet_outputs outputs = {};
};

struct trivet_future {
  std::stop_source stop;
  std::shared_future<void> run;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using trivet::c_api::create;
using trivet::c_api::guarded;
using trivet::c_api::present;
using trivet::c_api::read_run_options;

trivet::Bindings& own(trivet_bindings* bindings) {
  return present(bindings, "bindings")->bindings;
}

trivet::Tensor take_over(DLManagedTensor* tensor) {
  try {
    return trivet::from_dlpack(present(tensor, "tensor"));
  } catch (...) {
    if (tensor != nullptr && tensor->deleter != nullptr) {
      tensor->deleter(tensor);
    }
    throw;
  }
}

}  // namespace

trivet_status trivet_buffer_wrap(void* data, size_t bytes, trivet_buffer** buffer) {
  return create(buffer, "buffer", [&] {
    auto* start = static_cast<std::byte*>(bytes > 0 ? present(data, "data") : data);
    return trivet_buffer{trivet::Buffer::writable({start, bytes})};
  });
}

trivet_status trivet_buffer_map(int descriptor, bool writable, size_t offset, size_t bytes,
                                trivet_buffer** buffer) {
  const trivet::Access access = writable ? trivet::Access::read_write : trivet::Access::read;
  return create(buffer, "buffer", [&] {
    return trivet_buffer{trivet::Buffer::map(descriptor, access, offset, bytes)};
  });
}

void trivet_buffer_free(trivet_buffer* buffer) {
  delete buffer;
}

trivet_status trivet_bindings_create(const trivet_program* program, const char* entry_point,
                                     trivet_bindings** bindings) {
  return create(bindings, "bindings", [&] {
    return trivet_bindings{trivet::Bindings(present(program, "program")->program,
                                            entry_point != nullptr ? entry_point : "")};
  });
}

void trivet_bindings_free(trivet_bindings* bindings) {
  delete bindings;
}

trivet_status trivet_bind_input(trivet_bindings* bindings, const trivet_tensor* input) {
  return guarded([&] {
    trivet::Tensor tensor = trivet::c_api::borrow(*present(input, "input"));
    own(bindings).bind_input(present(input->name, "name"), std::move(tensor));
  });
}

trivet_status trivet_bind_input_buffer(trivet_bindings* bindings, const char* name,
                                       const trivet_buffer* buffer, const int64_t* shape,
                                       size_t rank) {
  return guarded([&] {
    own(bindings).bind_input(present(name, "name"), present(buffer, "buffer")->buffer,
                             trivet::c_api::read_shape(shape, rank));
  });
}

trivet_status trivet_bind_output_buffer(trivet_bindings* bindings, const char* name,
                                        const trivet_buffer* buffer) {
  return guarded(
      [&] { own(bindings).bind_output(present(name, "name"), present(buffer, "buffer")->buffer); });
}

trivet_status trivet_bind_input_dlpack(trivet_bindings* bindings, const char* name,
                                       DLManagedTensor* tensor) {
  return guarded([&] {
    trivet::Tensor taken = take_over(tensor);
    own(bindings).bind_input(present(name, "name"), std::move(taken));
  });
}

trivet_status trivet_bind_output_dlpack(trivet_bindings* bindings, const char* name,
                                        DLManagedTensor* tensor) {
  return guarded([&] {
    trivet::Tensor taken = take_over(tensor);
    own(bindings).bind_output(present(name, "name"), std::move(taken));
  });
}

trivet_status trivet_bindings_feed_back(trivet_bindings* bindings, const char* output,
                                        const char* input) {
  return guarded(
      [&] { own(bindings).feed_back(present(output, "output"), present(input, "input")); });
}

trivet_status trivet_executor_run_bound(trivet_executor* executor,
                                        const trivet_run_options* options,
                                        trivet_bindings* bindings) {
  return guarded([&] {
    present(executor, "executor")->executor.run(own(bindings), read_run_options(options));
  });
}

const trivet_outputs* trivet_bindings_outputs(trivet_bindings* bindings) {
  const trivet_status status = guarded([&] {
    const trivet::NamedTensors& outputs = own(bindings).outputs();
    bindings->outputs.view(outputs);
  });
  return status == TRIVET_OK ? &bindings->outputs : nullptr;
}

trivet_status trivet_executor_run_async(trivet_executor* executor,
                                        const trivet_run_options* options,
                                        trivet_bindings* bindings, trivet_future** future) {
  return create(future, "future", [&] {
    trivet_future started;
    trivet::RunOptions wanted = read_run_options(options);
    wanted.stop = started.stop.get_token();
    started.run =
        present(executor, "executor")->executor.run_async(own(bindings), std::move(wanted));
    return started;
  });
}

bool trivet_future_ready(const trivet_future* future, double seconds) {
  return future == nullptr ||
         future->run.wait_until(trivet::deadline_after(seconds > 0 ? seconds : 0)) ==
             std::future_status::ready;
}

trivet_status trivet_future_wait(const trivet_future* future) {
  return guarded([&] { present(future, "future")->run.get(); });
}

void trivet_future_cancel(trivet_future* future) {
  if (future != nullptr) {
    future->stop.request_stop();
  }
}

void trivet_future_free(trivet_future* future) {
  if (future != nullptr) {
    future->run.wait();
  }
  delete future;
}
