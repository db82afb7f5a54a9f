// A program written for ggml, which tests run both with Trivet and with ggml's CPU backend alone.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "ggml-cpp.h"

namespace trivet::test {

// Tensors as floats, one after another.
using Results = std::vector<float>;

// ggml's log, since the last Application was made.
const std::string& log();
int compilations();

ggml_backend_ptr make_trivet();
ggml_backend_ptr make_cpu();

class Application {
 public:
  // ggml's scheduler gives the backend what it claims, and the rest to the CPU.
  explicit Application(ggml_backend_ptr backend);

  ggml_backend_t backend() const { return backend_.get(); }
  ggml_context* context() const { return context_.get(); }

  // Random, and each in a buffer of its own.
  ggml_tensor* tensor(ggml_type type, int64_t columns, int64_t rows);
  ggml_tensor* weights(ggml_type type, int64_t columns, int64_t rows);
  void randomize(ggml_tensor* tensor);
  void free_buffer_of(const ggml_tensor* tensor);

  // Starts on a new graph, whose nodes run in the order in which they are added.
  void start_graph();
  ggml_tensor* add(ggml_tensor* node);
  ggml_tensor* output(ggml_tensor* node);
  ggml_cgraph* graph() const { return graph_; }

  // As llama-imatrix does, it stops after each product, and keeps the rows that went into it.
  void watch_products();

  ggml_status compute();
  // Computes, and then keeps the graph's outputs and these tensors.
  void run(const std::vector<const ggml_tensor*>& also = {});
  const Results& results() const { return results_; }

 private:
  void keep(const ggml_tensor* tensor);

  ggml_backend_ptr backend_;
  ggml_backend_ptr cpu_ = make_cpu();
  ggml_context_ptr lasting_;
  ggml_context_ptr context_;
  std::vector<ggml_backend_buffer_ptr> buffers_;
  ggml_backend_sched_ptr scheduler_;
  ggml_cgraph* graph_ = nullptr;
  std::vector<const ggml_tensor*> outputs_;
  Results results_;
  std::mt19937 engine_;
};

// Whether the script has the same results on both, within this share of the largest. The log is
// then that of its run with Trivet.
testing::AssertionResult agrees_with_cpu(const std::function<void(Application&)>& script,
                                         float tolerance = 1e-4F);

}  // namespace trivet::test
