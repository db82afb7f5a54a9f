// What is compiled and packed once, and what has it done again.
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "ggml/application.h"

namespace trivet::test {
namespace {

constexpr float kRounding = 0.02F;  // both round the rows of a product with blocks

void multiply(Application& application, ggml_tensor* weights, ggml_tensor* x) {
  application.start_graph();
  application.output(ggml_mul_mat(application.context(), weights, x));
  application.run();
}

size_t resident_pages() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident;
}

TEST(Reuse, TheGraphsThatAreKeptHoldNoTensorsOfTheirOwn) {
  constexpr int64_t kRows = 1024;  // of one page each
  Application application(make_trivet());
  ggml_tensor* table = application.tensor(GGML_TYPE_F32, sysconf(_SC_PAGESIZE) / 4, kRows);
  const auto scale_in_place = [&](int64_t rows) {
    application.start_graph();
    ggml_context* context = application.context();
    ggml_tensor* x = ggml_sin(context, ggml_view_1d(context, table, rows * table->ne[0], 0));
    application.add(ggml_mul(context, x, application.weights(GGML_TYPE_F32, 1, 1)));
    application.run();
  };
  scale_in_place(kRows);
  const size_t before = resident_pages();
  for (int64_t rows = kRows - 20; rows < kRows; ++rows) {
    scale_in_place(rows);
  }
  EXPECT_EQ(compilations(), 21);
  EXPECT_LT(resident_pages(), before + (2 * kRows));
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
