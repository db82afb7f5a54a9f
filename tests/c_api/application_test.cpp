// The C API's bindings, futures, streams, images, operators and backends.
#include <dlpack/dlpack.h>

#include <array>

#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/dlpack.h"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

#define EXPECT_OK(call) EXPECT_EQ(call, TRIVET_OK) << trivet_last_error()

// On "x" [2, 2]: y = x + total, where the total grows by x; and z = relu(x).
Graph accumulating() {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {2, 2});
  const Value total = graph.state("total", Constant(Tensor::zeros(DataType::f32, {2, 2})));
  graph.assign(total, total + x);
  graph.output("y", x + total);
  graph.output("z", relu(x));
  return graph;
}

class CApplication : public testing::Test {
 public:
  void TearDown() override {
    trivet_bindings_free(bindings);
    trivet_executor_free(executor);
    trivet_program_free(program);
  }

  void open(const Graph& graph = accumulating(), const trivet_executor_options* options = nullptr,
            const char* backend = "cpu") {
    const std::vector<std::byte> file = compile(graph, {.backends = {backend, "cpu"}}).to_bytes();
    EXPECT_OK(trivet_load_memory(file.data(), file.size(), nullptr, &program));
    EXPECT_OK(trivet_executor_create(program, options, &executor));
    EXPECT_OK(trivet_bindings_create(program, nullptr, &bindings));
    EXPECT_OK(trivet_bind_input(bindings, &input));
    trivet_buffer* buffer = nullptr;
    EXPECT_OK(trivet_buffer_wrap(y.data(), sizeof(y), &buffer));
    EXPECT_OK(trivet_bind_output_buffer(bindings, "y", buffer));
    trivet_buffer_free(buffer);
  }

  trivet_status run(const trivet_run_options* options = nullptr) const {
    return trivet_executor_run_bound(executor, options, bindings);
  }

  const std::array<int64_t, 2> shape = {2, 2};
  std::array<float, 4> x = {1, 2, 3, -4};
  std::array<float, 4> y = {};
  const trivet_tensor input = {"x", TRIVET_FLOAT32, 2, shape.data(), x.data(), sizeof(x)};
  trivet_program* program = nullptr;
  trivet_executor* executor = nullptr;
  trivet_bindings* bindings = nullptr;
};

TEST_F(CApplication, RunsInPlaceAndLeavesOutputsOut) {
  open();
  const char* wanted = "y";
  const trivet_run_options options = {
      .size = sizeof(options), .outputs = &wanted, .output_count = 1};
  EXPECT_OK(run(&options));
  EXPECT_THAT(y, ElementsAre(1, 2, 3, -4));
  EXPECT_EQ(trivet_outputs_at(trivet_bindings_outputs(bindings), 0)->data, y.data());
  EXPECT_EQ(trivet_outputs_find(trivet_bindings_outputs(bindings), "z"), nullptr);
}

TEST_F(CApplication, ReadsWritesAndResetsState) {
  open();
  trivet_tensor state = input;
  state.name = "total";
  EXPECT_OK(trivet_executor_set_state(executor, &state));
  EXPECT_OK(run());
  EXPECT_OK(trivet_executor_get_state(executor, "total", y.data(), sizeof(y)));
  EXPECT_THAT(y, ElementsAre(2, 4, 6, -8));
  EXPECT_EQ(trivet_executor_get_state(executor, "total", y.data(), 3), TRIVET_BAD_ARGUMENT);
  EXPECT_OK(trivet_executor_reset(executor, "total"));
  EXPECT_OK(run());
  EXPECT_EQ(y, x);
}

TEST_F(CApplication, TakesOverDlPackTensorsEvenToRefuseThem) {
  open();
  const auto z = std::make_shared<std::array<float, 4>>();
  const auto lend = [&] { return to_dlpack(Tensor::borrow(DataType::f32, {2, 2}, z->data(), z)); };
  EXPECT_EQ(trivet_bind_input_dlpack(bindings, "none", lend()), TRIVET_BAD_ARGUMENT);
  DLManagedTensor* elsewhere = lend();
  elsewhere->dl_tensor.device.device_type = kDLOpenCL;
  EXPECT_EQ(trivet_bind_input_dlpack(bindings, "x", elsewhere), TRIVET_UNSUPPORTED);
  EXPECT_EQ(z.use_count(), 1);
  EXPECT_OK(trivet_bind_output_dlpack(bindings, "z", lend()));
  EXPECT_OK(run());
  EXPECT_THAT(*z, ElementsAre(1, 2, 3, 0));
}

TEST_F(CApplication, SharesResourcesWithinABudget) {
  trivet_threads* threads = nullptr;
  trivet_arena* arena = nullptr;
  EXPECT_OK(trivet_threads_create(2, &threads));
  EXPECT_OK(trivet_arena_create(&arena));
  const trivet_executor_options options = {.size = sizeof(options),
                                           .memory_budget = 33,
                                           .shared_threads = threads,
                                           .shared_arena = arena};
  open(accumulating(), &options);
  trivet_threads_free(threads);
  EXPECT_EQ(run(), TRIVET_LIMIT);
  EXPECT_THAT(trivet_last_error(), HasSubstr("budget is 33 bytes"));
  EXPECT_EQ(trivet_arena_bytes(arena), 0);
  trivet_arena_free(arena);
  EXPECT_OK(trivet_executor_release_memory(executor));
}

// y = x, after as many turns as x[0] says.
Graph slow() {
  auto body = std::make_shared<Graph>();
  body->input("step", DataType::i64, {});
  body->output("more", body->input("more", DataType::boolean, {}));
  body->output("x", body->input("x", DataType::f32, {2, 2}));
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {2, 2});
  const Value turns = cast(gather(reshape(x, {4}), integer(graph, 0)), DataType::i64);
  graph.output("y", apply(op::Loop{body, 1}, {turns, {}, x}));
  return graph;
}

TEST_F(CApplication, WaitsForCancelsAndTimesOutRuns) {
  open(slow());
  x[0] = 1e18;
  trivet_future* future = nullptr;
  EXPECT_OK(trivet_executor_run_async(executor, nullptr, bindings, &future));
  EXPECT_FALSE(trivet_future_ready(future, 0.01));
  trivet_future_cancel(future);
  EXPECT_EQ(trivet_future_wait(future), TRIVET_CANCELLED);
  EXPECT_TRUE(trivet_future_ready(future, 0));
  trivet_future_free(future);

  const trivet_run_options hurried = {.size = sizeof(hurried), .timeout = 0.01};
  EXPECT_EQ(run(&hurried), TRIVET_TIMEOUT);

  x[0] = 3;
  EXPECT_OK(trivet_executor_run_async(executor, nullptr, bindings, &future));
  EXPECT_OK(trivet_future_wait(future));
  EXPECT_EQ(y, x);
  trivet_future_free(future);
}

TEST_F(CApplication, StreamsImages) {
  open();
  struct Camera {
    trivet_image_converter* converter = nullptr;
    uint8_t frames = 0;
    std::vector<float> corners;
  } camera;
  const trivet_image_options options = {.size = sizeof(options), .scale = 2};
  EXPECT_OK(trivet_image_converter_create(program, nullptr, nullptr, &options, &camera.converter));
  const auto source = [](void* user, trivet_frame* frame) {
    auto& own = *static_cast<Camera*>(user);
    const std::vector<uint8_t> pixels(16, ++own.frames);
    const trivet_image image = {TRIVET_PIXEL_GREY, 4, 4, pixels.data(), pixels.size()};
    trivet_tensor described{};
    void* data = nullptr;
    size_t bytes = 0;
    EXPECT_OK(trivet_image_describe(own.converter, &image, &described));
    EXPECT_OK(trivet_frame_input(frame, described.name, nullptr, 0, &data, &bytes));
    EXPECT_EQ(bytes, described.bytes);
    EXPECT_OK(trivet_image_convert(own.converter, &image, data, bytes, nullptr));
    return own.frames <= 3;
  };
  const auto sink = [](void* user, uint64_t /*frame*/, const trivet_outputs* outputs) {
    const void* data = trivet_outputs_find(outputs, "y")->data;
    static_cast<Camera*>(user)->corners.push_back(*static_cast<const float*>(data));
    return true;
  };
  const trivet_stream stream = {sizeof(stream), &camera, source, sink};
  EXPECT_OK(trivet_executor_stream(executor, nullptr, &stream));
  EXPECT_THAT(camera.corners, ElementsAre(2, 6, 12));
  trivet_image_converter_free(camera.converter);
}

void scale(const trivet_value& from, float factor, const trivet_value& to) {
  for (size_t i = 0; i < from.bytes / sizeof(float); ++i) {
    static_cast<float*>(to.data)[i] = factor * static_cast<const float*>(from.data)[i];
  }
}

TEST_F(CApplication, SuppliesAnOperator) {
  const trivet_custom_operator custom = {
      .size = sizeof(custom),
      .name = "test.Scale",
      .infer = [](void*, const trivet_node* node, trivet_rule* rule) -> const char* {
        const trivet_value& operand = node->inputs[0];
        trivet_rule_output(rule, operand.dtype, operand.shape, operand.rank);
        return node->attribute_count == 1 ? nullptr : "it needs a factor";
      },
      .run = [](void*, const trivet_node* node) -> const char* {
        scale(node->inputs[0], node->attributes[0].floats[0], node->outputs[0]);
        return nullptr;
      }};
  EXPECT_OK(trivet_register_operator(&custom));
  Graph graph;
  const Value value = graph.input("x", DataType::f32, {2, 2});
  EXPECT_TRUE(fails([&] { apply(op::Custom{"test.Scale"}, {value}); }, ErrorCode::bad_argument,
                    "it needs a factor"));
  graph.output("y", apply(op::Custom{"test.Scale", {{"factor", {}, {3}}}}, {value}));
  open(graph);
  EXPECT_OK(run());
  EXPECT_THAT(y, ElementsAre(3, 6, 9, -12));
}

TEST_F(CApplication, SuppliesABackend) {
  static int alive = 0;
  const trivet_custom_backend custom = {
      .size = sizeof(custom),
      .name = "test.multiplier",
      .decline = [](void*, const trivet_node* node) -> const char* {
        return std::string_view(node->description) == "Binary{multiply}" ? nullptr
                                                                         : "not a product";
      },
      .compile = [](void*, const trivet_partition* partition, void** compiled) -> const char* {
        *compiled = new float(*static_cast<const float*>(partition->nodes[0].inputs[1].data));
        ++alive;
        return nullptr;
      },
      .run = [](void* compiled, const trivet_partition* partition) -> const char* {
        scale(partition->inputs[0], *static_cast<float*>(compiled), partition->outputs[0]);
        return nullptr;
      },
      .release =
          [](void* compiled) {
            delete static_cast<float*>(compiled);
            --alive;
          }};
  EXPECT_OK(trivet_register_backend(&custom));
  Graph graph;
  const Value value = graph.input("x", DataType::f32, {2, 2});
  graph.output("y", relu(value) * scalar_like(value, 5));
  open(graph, nullptr, "test.multiplier");
  EXPECT_OK(run());
  EXPECT_THAT(y, ElementsAre(5, 10, 15, 0));
  EXPECT_STREQ(trivet_program_placement(program, 1)->backend, "test.multiplier");
  EXPECT_EQ(alive, 1);
}

}  // namespace
}  // namespace trivet::test
