#include "ggml/application.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ggml-cpu.h"

namespace trivet::test {
namespace {

std::string logged;

ggml_context_ptr make_context() {
  const size_t bytes = (GGML_DEFAULT_GRAPH_SIZE * ggml_tensor_overhead()) + ggml_graph_overhead();
  return ggml_context_ptr(ggml_init({.mem_size = bytes, .no_alloc = true}));
}

}  // namespace

const std::string& log() {
  return logged;
}

int compilations() {
  int count = 0;
  for (size_t at = 0; (at = logged.find("trivet: compiled", at)) != std::string::npos; ++at) {
    ++count;
  }
  return count;
}

ggml_backend_ptr make_trivet() {
  static ggml_backend_reg* const registry = ggml_backend_load(TRIVET_GGML_LIBRARY);
  return ggml_backend_ptr(ggml_backend_dev_init(ggml_backend_reg_dev_get(registry, 0), nullptr));
}

ggml_backend_ptr make_cpu() {
  ggml_backend_ptr cpu(ggml_backend_cpu_init());
  ggml_backend_cpu_set_n_threads(cpu.get(), 1);
  return cpu;
}

Application::Application(ggml_backend_ptr backend)
    : backend_(std::move(backend)), lasting_(make_context()) {
  logged.clear();
  ggml_log_set([](ggml_log_level, const char* text, void*) { logged += text; }, nullptr);
  std::array backends = {backend_.get(), cpu_.get()};
  scheduler_.reset(ggml_backend_sched_new(backends.data(), nullptr, backends.size(),
                                          GGML_DEFAULT_GRAPH_SIZE, false, true));
  start_graph();
}

ggml_tensor* Application::tensor(ggml_type type, int64_t columns, int64_t rows) {
  ggml_tensor* made = ggml_new_tensor_2d(lasting_.get(), type, columns, rows);
  buffers_.emplace_back(ggml_backend_alloc_ctx_tensors(lasting_.get(), backend()));
  if (type != GGML_TYPE_I32 && type != GGML_TYPE_I64) {
    randomize(made);
  }
  return made;
}

ggml_tensor* Application::weights(ggml_type type, int64_t columns, int64_t rows) {
  ggml_tensor* made = tensor(type, columns, rows);
  ggml_backend_buffer_set_usage(made->buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  return made;
}

void Application::randomize(ggml_tensor* tensor) {
  std::vector<float> values(ggml_nelements(tensor));
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(-1.F, 1.F)(engine_); });
  std::vector<std::byte> bytes(ggml_nbytes(tensor));
  ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, ggml_nrows(tensor),
                      tensor->ne[0], nullptr);
  ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

void Application::free_buffer_of(const ggml_tensor* tensor) {
  std::erase_if(buffers_, [&](const auto& buffer) { return buffer.get() == tensor->buffer; });
}

void Application::start_graph() {
  ggml_backend_sched_reset(scheduler_.get());
  context_ = make_context();
  graph_ = ggml_new_graph(context());
  outputs_.clear();
}

ggml_tensor* Application::add(ggml_tensor* node) {
  ggml_build_forward_expand(graph_, node);
  return node;
}

ggml_tensor* Application::output(ggml_tensor* node) {
  ggml_set_output(node);
  outputs_.push_back(node);
  return add(node);
}

void Application::keep(const ggml_tensor* tensor) {
  for (int i = 0; i < ggml_nelements(tensor); ++i) {
    results_.push_back(ggml_get_f32_1d(tensor, i));
  }
}

void Application::watch_products() {
  const auto watch = [](ggml_tensor* node, bool only_asks, void* self) {
    if (!only_asks) {
      static_cast<Application*>(self)->keep(node->src[1]);
    }
    return node->op == GGML_OP_MUL_MAT;
  };
  ggml_backend_sched_set_eval_callback(scheduler_.get(), watch, this);
}

ggml_status Application::compute() {
  return ggml_backend_sched_graph_compute(scheduler_.get(), graph_);
}

void Application::run(const std::vector<const ggml_tensor*>& also) {
  ASSERT_EQ(compute(), GGML_STATUS_SUCCESS) << logged;
  for (const auto& tensors : {outputs_, also}) {
    for (const ggml_tensor* tensor : tensors) {
      keep(tensor);
    }
  }
}

testing::AssertionResult agrees_with_cpu(const std::function<void(Application&)>& script,
                                         float tolerance) {
  const auto results_on = [&](ggml_backend_ptr backend) {
    Application application(std::move(backend));
    script(application);
    return application.results();
  };
  const Results expected = results_on(make_cpu());
  const Results found = results_on(make_trivet());
  if (expected.empty() || found.size() != expected.size() || compilations() == 0) {
    return testing::AssertionFailure() << "there is nothing to compare: " << logged;
  }
  const auto [least, greatest] = std::ranges::minmax(expected);
  for (size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= tolerance * std::max(-least, greatest))) {
      return testing::AssertionFailure()
             << "result " << i << " is " << found[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace trivet::test
