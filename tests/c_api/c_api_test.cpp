#include <unistd.h>

#include <array>
#include <filesystem>
#include <thread>

#include "support/devices.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "main": y = a - b, and the sum of a over earlier runs. "other": q's integers as they are.
std::vector<std::byte> sample_file() {
  Graph main;
  const Value a = main.input("a", DataType::f32, {Dim::symbol("batch"), 2});
  const Value b = main.input("b", DataType::f32, {Dim::symbol("batch"), 2});
  const Value total = main.state("total", Constant(Tensor::zeros(DataType::f32, {1, 1})));
  main.assign(total, total + reduce(Reduction::sum, a, {0, 1}));
  main.output("y", a - b);
  main.output("earlier", total);
  main.metadata()["author"] = "Zoë";

  Graph other;
  const Value x = other.input("x", DataType::f32, {3});
  other.output("q", quantize(x, DataType::i8, {.scales = {0.5}, .zero_points = {-3}}));
  NamedGraphs graphs;
  graphs.push_back({"main", std::move(main)});
  graphs.push_back({"other", std::move(other)});
  return compile(graphs).to_bytes();
}

std::vector<float> floats_of(const trivet_tensor* tensor) {
  const auto* first = static_cast<const float*>(tensor->data);
  return {first, first + (tensor->bytes / sizeof(float))};
}

testing::AssertionResult is_refused(trivet_status status, trivet_status code, const char* text) {
  const std::string message = trivet_last_error();
  if (status == code && message.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

class CApi : public testing::Test {
 public:
  void SetUp() override {
    ASSERT_EQ(trivet_load_memory(file.data(), file.size(), nullptr, &program), TRIVET_OK);
    ASSERT_EQ(trivet_executor_create(program, nullptr, &executor), TRIVET_OK);
    ASSERT_EQ(trivet_outputs_create(&outputs), TRIVET_OK);
  }

  void TearDown() override {
    trivet_outputs_free(outputs);
    trivet_executor_free(executor);
    trivet_program_free(program);
  }

  trivet_status run() const {
    return trivet_executor_run(executor, nullptr, inputs.data(), inputs.size(), outputs);
  }

  std::vector<float> output(const char* name) const {
    return floats_of(trivet_outputs_find(outputs, name));
  }

  const std::vector<std::byte> file = sample_file();
  const std::array<int64_t, 2> shape = {1, 2};
  const std::array<float, 2> a = {5, 7};
  const std::array<float, 2> b = {1, 2};
  std::array<trivet_tensor, 2> inputs = {
      {{"b", TRIVET_FLOAT32, 2, shape.data(), b.data(), sizeof(b)},
       {"a", TRIVET_FLOAT32, 2, shape.data(), a.data(), sizeof(a)}}};
  trivet_program* program = nullptr;
  trivet_executor* executor = nullptr;
  trivet_outputs* outputs = nullptr;
};

TEST_F(CApi, InputsGoByNameOrElseByPlace) {
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("y"), ElementsAre(4, 5));
  inputs[0].name = inputs[1].name = nullptr;
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("y"), ElementsAre(-4, -5));
  EXPECT_STREQ(trivet_outputs_at(outputs, 1)->name, "earlier");
  EXPECT_EQ(trivet_outputs_at(outputs, 2), nullptr);
  EXPECT_EQ(trivet_outputs_find(outputs, "z"), nullptr);
}

TEST_F(CApi, StateLastsUntilAReset) {
  ASSERT_EQ(run(), TRIVET_OK);
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("earlier"), ElementsAre(12));
  ASSERT_EQ(trivet_executor_reset(executor, nullptr), TRIVET_OK);
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("earlier"), ElementsAre(0));
}

TEST_F(CApi, AnOutputMayBeTheNextInput) {
  ASSERT_EQ(run(), TRIVET_OK);
  inputs[1] = *trivet_outputs_find(outputs, "y");
  inputs[1].name = "a";
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("y"), ElementsAre(3, 3));
}

TEST_F(CApi, HandlesMayBeFreedInAnyOrder) {
  trivet_program_free(std::exchange(program, nullptr));
  ASSERT_EQ(run(), TRIVET_OK);
  trivet_executor_free(std::exchange(executor, nullptr));
  EXPECT_THAT(output("y"), ElementsAre(4, 5));
}

TEST_F(CApi, AProgramDescribesItself) {
  EXPECT_STREQ(trivet_program_entry_point(program, 1), "other");
  EXPECT_EQ(trivet_program_entry_point(program, 2), nullptr);
  const trivet_tensor_info& input = *trivet_program_input(program, nullptr, 1);
  EXPECT_STREQ(input.name, "b");
  EXPECT_THAT(std::vector(input.shape, input.shape + input.rank), ElementsAre(-1, 2));
  EXPECT_STREQ(input.size_names[0], "batch");
  EXPECT_EQ(input.size_names[1], nullptr);

  const trivet_tensor_info& levels = *trivet_program_output(program, "other", 0);
  EXPECT_EQ(levels.dtype, TRIVET_INT8);
  ASSERT_EQ(levels.scale_count, 1);
  EXPECT_EQ(levels.scales[0], 0.5);
  EXPECT_EQ(levels.zero_points[0], -3);
  EXPECT_EQ(trivet_program_output(program, "none", 0), nullptr);

  EXPECT_STREQ(trivet_program_state(program, 0)->name, "total");
  EXPECT_STREQ(trivet_program_placement(program, 0)->backend, "cpu");
  EXPECT_STREQ(trivet_program_metadata_key(program, 0), "author");
  EXPECT_STREQ(trivet_program_metadata(program, "author"), "Zoë");
  EXPECT_EQ(trivet_program_metadata(program, "title"), nullptr);
  EXPECT_EQ(trivet_program_notice(program, 0), nullptr);
}

TEST_F(CApi, ABadInputIsNamedAndLeavesTheExecutorUsable) {
  const trivet_tensor good = inputs[0];
  const auto refuses = [&](const trivet_tensor& bad, const char* text) {
    EXPECT_EQ(run(), TRIVET_OK);
    inputs[0] = bad;
    const trivet_status status = run();
    inputs[0] = good;
    EXPECT_EQ(trivet_outputs_at(outputs, 0), nullptr);
    return is_refused(status, TRIVET_BAD_ARGUMENT, text);
  };
  EXPECT_TRUE(refuses({"c", TRIVET_FLOAT32, 2, shape.data(), b.data(), 8}, "'c'"));
  EXPECT_TRUE(refuses({"b", TRIVET_INT32, 2, shape.data(), b.data(), 8}, "int32"));
  EXPECT_TRUE(refuses({"b", TRIVET_FLOAT32, 2, shape.data(), b.data(), 4}, "takes 8 bytes"));
  EXPECT_TRUE(refuses({"b", TRIVET_FLOAT32, 2, nullptr, b.data(), 8}, "'shape' is null"));
  EXPECT_TRUE(refuses({"b", TRIVET_FLOAT32, 2, shape.data(), nullptr, 8}, "input 'b'"));
  const trivet_run_options elsewhere = {.size = sizeof(elsewhere), .entry_point = "none"};
  EXPECT_TRUE(is_refused(trivet_executor_run(executor, &elsewhere, nullptr, 0, outputs),
                         TRIVET_BAD_ARGUMENT, "'none'"));
}

TEST_F(CApi, NullIsRefusedOrGivesNothing) {
  trivet_executor* none = executor;
  EXPECT_TRUE(is_refused(trivet_executor_create(nullptr, nullptr, &none), TRIVET_BAD_ARGUMENT,
                         "'program' is null"));
  EXPECT_EQ(none, nullptr);
  EXPECT_TRUE(is_refused(trivet_load_file("x", nullptr, nullptr), TRIVET_BAD_ARGUMENT, "is null"));
  EXPECT_TRUE(is_refused(trivet_executor_reset(nullptr, nullptr), TRIVET_BAD_ARGUMENT, "is null"));
  EXPECT_EQ(trivet_program_input(nullptr, nullptr, 0), nullptr);
  EXPECT_EQ(trivet_program_metadata(program, nullptr), nullptr);
}

TEST_F(CApi, EachThreadHasItsOwnLastError) {
  trivet_program* none = nullptr;
  EXPECT_EQ(trivet_load_memory(file.data(), 100, nullptr, &none), TRIVET_MALFORMED);
  std::thread([] {
    EXPECT_STREQ(trivet_last_error(), "");
    trivet_executor_reset(nullptr, nullptr);
  }).join();
  EXPECT_THAT(trivet_last_error(), HasSubstr("cut short"));
}

TEST_F(CApi, OptionsOfASizeThatNoReleaseHadAreRefused) {
  for (const size_t size : {size_t{0}, sizeof(void*), sizeof(trivet_executor_options) + 8}) {
    const trivet_executor_options options = {.size = size};
    trivet_executor* made = nullptr;
    EXPECT_TRUE(
        is_refused(trivet_executor_create(program, &options, &made), TRIVET_BAD_ARGUMENT, "size"));
  }
}

TEST_F(CApi, SavesToMemoryOnceAskedForTheSize) {
  size_t size = 0;
  ASSERT_EQ(trivet_program_save_memory(program, nullptr, 0, &size), TRIVET_OK);
  std::vector<std::byte> saved(size);
  EXPECT_EQ(trivet_program_save_memory(program, saved.data(), size - 1, &size), TRIVET_LIMIT);
  ASSERT_EQ(trivet_program_save_memory(program, saved.data(), size, &size), TRIVET_OK);
  EXPECT_TRUE(saved == file);
}

TEST_F(CApi, PlacesNodesOnADeviceThatACommandReaches) {
  const char* backend = "device";
  const trivet_pin pin = {"Reduce", "cpu"};
  const std::string device = Way{"device", true}.options().device_command[0];
  const char* command = device.c_str();
  const trivet_compile_options options = {.size = sizeof(options),
                                          .backends = &backend,
                                          .backend_count = 1,
                                          .pins = &pin,
                                          .pin_count = 1,
                                          .device_command = &command,
                                          .device_argument_count = 1};
  trivet_program_free(program);
  trivet_executor_free(executor);
  ASSERT_EQ(trivet_compile_memory(file.data(), file.size(), &options, &program), TRIVET_OK);
  ASSERT_EQ(trivet_executor_create(program, nullptr, &executor), TRIVET_OK);
  ASSERT_EQ(run(), TRIVET_OK);
  EXPECT_THAT(output("y"), ElementsAre(a[0] - b[0], a[1] - b[1]));
  EXPECT_STREQ(trivet_program_placement(program, 0)->reason, "pinned by 'Reduce'");
  EXPECT_EQ(trivet_program_placement(program, 1)->partition, 1);
  EXPECT_EQ(trivet_program_placement(program, 1)->bytes_out, 4);

  const std::string path = testing::TempDir() + "on_a_device.trivet";
  ASSERT_EQ(trivet_program_save_file(program, path.c_str()), TRIVET_OK);
  trivet_program* loaded = nullptr;
  command = "false";
  const trivet_load_options loading = {
      .size = sizeof(loading), .device_command = &command, .device_argument_count = 1};
  EXPECT_TRUE(is_refused(trivet_load_file(path.c_str(), &loading, &loaded), TRIVET_DEVICE_LOST,
                         "exited with status 1"));
  std::filesystem::remove(path);
}

TEST_F(CApi, CompilesSavesAndLoadsFiles) {
  const std::string path = testing::TempDir() + "trivet-c-" + std::to_string(getpid());
  ASSERT_EQ(trivet_program_save_file(program, path.c_str()), TRIVET_OK);
  const char* const backend = "reference";
  const trivet_compile_options options = {
      .size = sizeof(options), .backends = &backend, .backend_count = 1, .target = "plain"};
  trivet_program* other = nullptr;
  ASSERT_EQ(trivet_compile_file(path.c_str(), &options, &other), TRIVET_OK);
  ASSERT_EQ(trivet_program_save_file(other, path.c_str()), TRIVET_OK);
  trivet_program_free(other);

  const trivet_load_options loading = {
      .size = sizeof(loading), .copy = true, .check_weights = true};
  ASSERT_EQ(trivet_load_file(path.c_str(), &loading, &other), TRIVET_OK);
  EXPECT_STREQ(trivet_program_placement(other, 0)->backend, "reference");
  EXPECT_STREQ(trivet_program_instruction_set(other), "plain");
  trivet_program_free(other);
  std::filesystem::remove(path);
  EXPECT_TRUE(is_refused(trivet_load_file(path.c_str(), nullptr, &other), TRIVET_BAD_ARGUMENT,
                         "No such file"));
}

}  // namespace
}  // namespace trivet::test
