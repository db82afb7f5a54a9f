// ggml's nodes write memory in order, and its allocator reuses that. test-backend-ops sees neither,
// since it runs one node at a time. These graphs are dense with such hazards.
#include "ggml/application.h"

namespace trivet::test {
namespace {

constexpr int64_t kSide = 8;

// Every value is a square matrix.
class RandomGraph {
 public:
  RandomGraph(Application& application, uint32_t seed)
      : application_(application), context_(application.context()), engine_(seed) {
    cache_ = application.tensor(GGML_TYPE_F32, 2 * kSide, 3 * kSide);
    values_ = {application.tensor(GGML_TYPE_F32, kSide, kSide)};
    for (int i = 0; i < 24; ++i) {
      ggml_tensor* node = application.add(next());
      values_.push_back(node);
      if (node->view_src == nullptr && pick(6) == 0) {
        application.output(node);
      }
    }
    application.output(ggml_add(context_, dense(), values_.back()));
  }

  void run() { application_.run({cache_, values_[0]}); }

 private:
  int64_t pick(int64_t count) { return static_cast<int64_t>(engine_() % count); }

  // Most often a recent one.
  ggml_tensor* any() { return values_[std::max(pick(values_.size()), pick(values_.size()))]; }
  ggml_tensor* copy() { return application_.add(ggml_cont(context_, any())); }
  ggml_tensor* dense() {
    ggml_tensor* x = any();
    return ggml_is_contiguous(x) ? x : application_.add(ggml_cont(context_, x));
  }

  ggml_tensor* part_of(ggml_tensor* x, int64_t columns, int64_t rows) {
    const size_t row = pick(x->ne[1] - rows + 1);
    const size_t column = pick(x->ne[0] - columns + 1);
    return ggml_view_2d(context_, x, columns, rows, x->nb[1],
                        (row * x->nb[1]) + (column * x->nb[0]));
  }

  ggml_tensor* set_rows() {
    const int64_t first = pick(kSide);
    const std::array<int64_t, 4> rows = {first + 9, first, first + 16, first + 2};
    ggml_tensor* indices = application_.tensor(GGML_TYPE_I64, rows.size(), 1);
    ggml_backend_tensor_set(indices, rows.data(), 0, sizeof(rows));
    ggml_tensor* source = ggml_reshape_2d(context_, copy(), 2 * kSide, rows.size());
    return part_of(ggml_set_rows(context_, cache_, source, indices), kSide, kSide);
  }

  // A node that writes memory reads a copy, since ggml leaves an overlap undefined.
  ggml_tensor* next() {
    ggml_tensor* x = dense();
    switch (pick(14)) {
      case 0:
        return ggml_add(context_, x, any());
      case 1:
        return ggml_mul(context_, x, part_of(any(), kSide, 2));
      case 2:
        return ggml_sub_inplace(context_, any(), copy());
      case 3:
        return ggml_tanh_inplace(context_, x);
      case 4:
        return ggml_cont(context_, ggml_transpose(context_, any()));
      case 5:
        return ggml_mul_mat(context_, application_.weights(GGML_TYPE_F32, kSide, kSide), x);
      case 6:
        return ggml_tanh(context_, ggml_mul_mat(context_, any(), x));
      case 7:
        return part_of(cache_, kSide, kSide);
      case 8:
        return ggml_cpy(context_, copy(), part_of(cache_, kSide, kSide));
      case 9:
        return set_rows();
      case 10:
        application_.add(ggml_cpy(context_, part_of(copy(), 3, 5), part_of(x, 3, 5)));
        return ggml_scale(context_, x, 0.5F);
      case 11:
        return ggml_soft_max(context_, x);
      case 12:
        return ggml_rms_norm(context_, any(), 0.1F);
      default:
        return ggml_sin(context_, x);  // which is ggml's to run
    }
  }

  Application& application_;
  ggml_context* context_;
  std::mt19937 engine_;
  ggml_tensor* cache_;
  std::vector<ggml_tensor*> values_;
};

TEST(RandomGraphs, LeaveWhatTheCpuLeavesRunAfterRun) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    const auto script = [&](Application& application) {
      RandomGraph graph(application, seed);
      graph.run();
      graph.run();
      application.watch_products();
      graph.run();
    };
    EXPECT_TRUE(agrees_with_cpu(script, 1e-3F)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace trivet::test
