// What the backend leaves to ggml, and how it fails.
#include <span>

#include "ggml/application.h"

namespace trivet::test {
namespace {

using testing::HasSubstr;

// Without asking whether the backend claims its nodes.
ggml_status force(Application& application) {
  const ggml_backend_buffer_ptr results(
      ggml_backend_alloc_ctx_tensors(application.context(), application.backend()));
  return ggml_backend_graph_compute(application.backend(), application.graph());
}

TEST(Refusal, WeightsThatItCannotPackAreLeftToTheCpu) {
  const auto script = [](Application& application) {
    ggml_context* context = application.context();
    ggml_tensor* x = ggml_tanh(context, application.tensor(GGML_TYPE_F32, 256, 2));
    ggml_tensor* y = ggml_mul_mat(context, application.weights(GGML_TYPE_TQ2_0, 256, 4), x);
    EXPECT_FALSE(ggml_backend_supports_op(make_trivet().get(), y));
    application.output(ggml_mul(context, y, application.weights(GGML_TYPE_F32, 4, 1)));
    application.run();
  };
  EXPECT_TRUE(agrees_with_cpu(script, 0.02F));
}

TEST(Refusal, AClampMustHaveItsBoundsInOrder) {
  Application application(make_trivet());
  ggml_tensor* x = application.tensor(GGML_TYPE_F32, 4, 4);
  ggml_context* context = application.context();
  EXPECT_TRUE(ggml_backend_supports_op(application.backend(), ggml_clamp(context, x, 1, 1)));
  EXPECT_FALSE(ggml_backend_supports_op(application.backend(), ggml_clamp(context, x, 1, 0)));
}

// ggml's CPU backend never returns from such a node, so it cannot be the peer.
TEST(Refusal, ARotationOfNothingIsClaimedAndCopies) {
  Application application(make_trivet());
  ggml_tensor* x = application.tensor(GGML_TYPE_F32, 8, 3);
  ggml_tensor* position = ggml_set_zero(application.tensor(GGML_TYPE_I32, 1, 1));
  ggml_tensor* y = ggml_rope(application.context(), x, position, 0, GGML_ROPE_TYPE_NORMAL);
  ASSERT_TRUE(ggml_backend_supports_op(application.backend(), y));
  application.output(y);
  application.run({x});
  const std::span both(application.results());
  EXPECT_THAT(both.first(24), testing::ElementsAreArray(both.subspan(24)));
}

TEST(Refusal, ANodeThatItDeclinedFailsAndSoDoesEveryLaterGraph) {
  Application application(make_trivet());
  ggml_tensor* x = application.tensor(GGML_TYPE_F32, 4, 4);
  application.add(ggml_set_name(ggml_sin(application.context(), x), "wave"));
  EXPECT_EQ(force(application), GGML_STATUS_FAILED);
  EXPECT_THAT(log(), HasSubstr("node 'wave' is a SIN that supports_op declines"));

  application.start_graph();
  application.add(ggml_tanh(application.context(), x));
  EXPECT_EQ(application.compute(), GGML_STATUS_FAILED);
  EXPECT_THAT(log(), HasSubstr("a new one must be made"));
}

TEST(Refusal, WeightsInAnotherBackendsBufferAreThatOnes) {
  Application other(make_cpu());
  Application application(make_trivet());
  ggml_tensor* weights = ggml_set_name(other.weights(GGML_TYPE_Q8_0, 32, 4), "strangers");
  ggml_tensor* x = application.tensor(GGML_TYPE_F32, 32, 1);
  ggml_tensor* y = application.add(ggml_mul_mat(application.context(), weights, x));
  EXPECT_FALSE(ggml_backend_supports_op(application.backend(), y));
  EXPECT_EQ(force(application), GGML_STATUS_FAILED);
  EXPECT_THAT(log(), HasSubstr("weights 'strangers' are in another backend's buffer"));
}

TEST(Refusal, ARowBeyondItsTableFails) {
  for (const ggml_type type : {GGML_TYPE_F32, GGML_TYPE_Q8_0}) {
    Application application(make_trivet());
    ggml_tensor* row = application.tensor(GGML_TYPE_I32, 1, 1);
    const int32_t beyond = 4;
    ggml_backend_tensor_set(row, &beyond, 0, sizeof(beyond));
    application.output(ggml_get_rows(application.context(), application.weights(type, 32, 4), row));
    EXPECT_EQ(application.compute(), GGML_STATUS_FAILED);
    EXPECT_THAT(log(), HasSubstr("out of range"));
  }
}

TEST(Refusal, ABufferBeyondTheMachineIsNull) {
  Application application(make_trivet());
  EXPECT_EQ(ggml_backend_alloc_buffer(application.backend(), size_t{1} << 60), nullptr);
  EXPECT_THAT(log(), HasSubstr("trivet: "));
}

}  // namespace
}  // namespace trivet::test
