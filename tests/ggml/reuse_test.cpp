// What is compiled and packed once, and what has it done again.
#include <cstring>

#include "ggml/application.h"

namespace trivet::test {
namespace {

constexpr float kRounding = 0.02F;  // both round the rows of a product with blocks

void multiply(Application& application, ggml_tensor* weights, ggml_tensor* x) {
  application.start_graph();
  application.output(ggml_mul_mat(application.context(), weights, x));
  application.run();
}

TEST(Reuse, AGraphIsCompiledOnceForEachShapeWhereverItsInputsLie) {
  const auto script = [](Application& application) {
    ggml_tensor* weights = application.weights(GGML_TYPE_Q8_0, 64, 20);
    for (const int64_t rows : {1, 5, 1, 5, 1}) {
      ggml_tensor* x = application.tensor(GGML_TYPE_F32, 64, rows);
      multiply(application, weights, x);
      application.randomize(x);
      application.run();
      application.free_buffer_of(x);
    }
  };
  EXPECT_TRUE(agrees_with_cpu(script, kRounding));
  EXPECT_EQ(compilations(), 2);
}

TEST(Reuse, AWriteThatMovesAlongACacheIsNotCompiledAgain) {
  const auto script = [](Application& application) {
    ggml_tensor* cache = application.tensor(GGML_TYPE_F16, 16, 50);
    ggml_tensor* x = application.tensor(GGML_TYPE_F32, 16, 1);
    for (size_t row = 1; row < 50; ++row) {
      application.start_graph();
      application.randomize(x);
      ggml_context* context = application.context();
      application.add(ggml_cpy(context, x, ggml_view_1d(context, cache, 16, row * cache->nb[1])));
      application.output(ggml_cast(context, cache, GGML_TYPE_F32));
      application.run();
    }
  };
  EXPECT_TRUE(agrees_with_cpu(script, 0));
  EXPECT_EQ(compilations(), 1);
}

TEST(Reuse, WeightsArePackedAgainOnceTheyAreSetClearedOrReplaced) {
  const auto script = [](Application& application) {
    ggml_tensor* x = application.tensor(GGML_TYPE_F32, 64, 3);
    for (int round = 0; round < 3; ++round) {
      ggml_tensor* weights = application.weights(GGML_TYPE_Q4_0, 64, 20);
      multiply(application, weights, x);
      application.randomize(weights);
      application.run();
      ggml_backend_tensor_memset(weights, 0, weights->nb[1], weights->nb[1]);
      application.run();
      ggml_backend_buffer_clear(weights->buffer, 0);
      application.run();
      application.free_buffer_of(weights);
    }
  };
  EXPECT_TRUE(agrees_with_cpu(script, kRounding));
}

TEST(Reuse, WeightsMayBeCopiedOver) {
  const auto script = [](Application& application) {
    ggml_tensor* weights = application.weights(GGML_TYPE_F32, 64, 20);
    ggml_tensor* x = application.tensor(GGML_TYPE_F32, 64, 3);
    multiply(application, weights, x);
    ggml_backend_tensor_copy(application.tensor(GGML_TYPE_F32, 64, 20), weights);
    application.run();
  };
  EXPECT_TRUE(agrees_with_cpu(script));
}

TEST(Reuse, AGraphMayWriteWeights) {
  const auto script = [](Application& application) {
    ggml_tensor* weights = application.weights(GGML_TYPE_F32, 8, 8);
    ggml_context* context = application.context();
    application.output(ggml_mul_mat(context, weights, application.tensor(GGML_TYPE_F32, 8, 2)));
    application.add(ggml_scale_inplace(context, weights, -2));
    application.run();
    application.run({weights});
  };
  EXPECT_TRUE(agrees_with_cpu(script));
}

TEST(Reuse, WhatIsNotMarkedAsWeightsMayBeWrittenDirectly) {
  const auto script = [](Application& application) {
    ggml_tensor* matrix = application.tensor(GGML_TYPE_F32, 8, 8);
    multiply(application, matrix, application.tensor(GGML_TYPE_F32, 8, 2));
    std::memset(matrix->data, 0, matrix->nb[1]);
    application.run();
  };
  EXPECT_TRUE(agrees_with_cpu(script));
}

}  // namespace
}  // namespace trivet::test
