// Runs every case on every backend and instruction set, node for node, and counts what each claims.
#include <cstdlib>

#include "backend/cases.h"
#include "simd/target.h"
#include "support/devices.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

// What a backend other than `cpu` may decline.
bool is_expected(const NodePlacement& node) {
  constexpr std::array kNotOnGpus = {"Recurrent",       "IntegerLstmCell", "SelectDetections",
                                     "BlockGather",     "BlockMatMul",     "CachedAttention",
                                     "MaskedAttention", "Rotate"};
  return node.reason.starts_with("hexagon: it is float-heavy") ||
         node.reason == "opencl: it has no float64 kernel for Cast" ||
         (node.reason.starts_with("opencl: it has no kernel for") &&
          std::ranges::count(kNotOnGpus, node.op) > 0);
}

class Conformance : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    GetParam().build(sketch_);
    expected_ = Executor(compile_for({.backends = {"reference"}})).run(sketch_.inputs);
  }

  void TearDown() override { unsetenv("TRIVET_ISA"); }

  Program compile_for(CompileOptions options) const {
    options.optimize = false;
    return compile(sketch_.graph, options);
  }

  std::string describe(size_t output) const {
    const std::optional<Node> node = sketch_.graph.outputs()[output].value.producer();
    std::string text = node ? to_string(node->op()) : "";
    for (const Value operand : node ? node->inputs() : Values{}) {
      text += operand ? " " + to_string(operand.type()) : " -";
    }
    return text;
  }

  // Gives how many nodes the backend declined. The cases hold none that `cpu` should.
  int check(const CompileOptions& options) {
    const std::string& backend = options.backends[0];
    const Program program = compile_for(options);
    const NamedTensors alone = Executor(program, {.threads = 1}).run(sketch_.inputs);
    Executor executor(program, {.threads = 3});
    NamedTensors threaded = executor.run(sketch_.inputs);
    executor.run(sketch_.inputs, threaded);  // into memory that is no longer clean
    for (size_t i = 0; i < expected_.size(); ++i) {
      EXPECT_TRUE(matches(alone[i].tensor, expected_[i].tensor, 2e-5)) << describe(i);
      EXPECT_TRUE(matches(threaded[i].tensor, alone[i].tensor, 0)) << "threads: " << describe(i);
    }
    int declined = 0;
    for (const NodePlacement& node : program.placement()) {
      declined += node.backend == backend ? 0 : 1;
      EXPECT_TRUE(node.backend == backend || is_expected(node)) << node.op << ": " << node.reason;
    }
    RecordProperty(backend + "_claimed", static_cast<int>(program.placement().size()) - declined);
    RecordProperty(backend + "_declined", declined);
    return declined;
  }

  // A file that was saved for any target has all that it takes to make this machine's own.
  void check_saved(Precision precision) {
    const CompileOptions here = {.precision = precision, .optimize = false};
    const Program compiled = compile(sketch_.graph, here);
    const std::vector<std::byte> own = compiled.to_bytes();
    const NamedTensors expected = Executor(compiled).run(sketch_.inputs);
    for (const InstructionTraits& traits : kHostInstructionTraits) {
      SCOPED_TRACE(traits.name);
      CompileOptions there = here;
      there.target = traits.name;
      const std::vector<std::byte> file = compile(sketch_.graph, there).to_bytes();
      EXPECT_TRUE(compile(file, here).to_bytes() == own);
      const Program loaded = load(file);
      const bool is_meant = there.target == loaded.instruction_set();
      EXPECT_TRUE(!is_meant || loaded.notices().empty());
      if (loaded.instruction_set() == std::string(compiled.instruction_set())) {
        const NamedTensors found = Executor(loaded).run(sketch_.inputs);
        for (size_t i = 0; i < expected.size(); ++i) {
          EXPECT_TRUE(matches(found[i].tensor, expected[i].tensor, 0)) << describe(i);
        }
      }
    }
  }

  // Whether rounding the factors to bf16 changed any result. Each has a relative error of 2^-9.
  bool check_relaxed() {
    const Program program =
        compile(sketch_.graph, {.precision = Precision::relaxed, .optimize = false});
    const NamedTensors alone = Executor(program, {.threads = 1}).run(sketch_.inputs);
    const NamedTensors threaded = Executor(program, {.threads = 3}).run(sketch_.inputs);
    bool changed = false;
    for (size_t i = 0; i < expected_.size(); ++i) {
      EXPECT_TRUE(matches(alone[i].tensor, expected_[i].tensor, 0x1p-5)) << describe(i);
      EXPECT_TRUE(matches(threaded[i].tensor, alone[i].tensor, 0)) << "threads: " << describe(i);
      changed = changed || !matches(alone[i].tensor, expected_[i].tensor, 2e-5);
    }
    return changed;
  }

 private:
  Sketch sketch_;
  NamedTensors expected_;
};

TEST_P(Conformance, Cpu) {
  for (const InstructionSet set : available_instruction_sets()) {
    SCOPED_TRACE(name_of(set));
    setenv("TRIVET_ISA", name_of(set), 1);
    EXPECT_EQ(check({}), 0);
  }
}

TEST_P(Conformance, Device) {
  for (const InstructionSet set : available_instruction_sets()) {
    SCOPED_TRACE(name_of(set));
    EXPECT_EQ(check({.backends = {"device"}, .target = name_of(set)}), 0);
  }
}

TEST_P(Conformance, DeviceOverStreams) {
  EXPECT_EQ(check(Way{"device", true}.options()), 0);
}

TEST_P(Conformance, Hexagon) {
  const Way way{"hexagon"};
  if (!way.is_built()) {
    GTEST_SKIP() << "trivet-device-hexagon was not built";
  }
  check(way.options());
}

TEST_P(Conformance, OpenCl) {
  check({.backends = {"opencl"}});
}

TEST_P(Conformance, SavedForAnyTarget) {
  check_saved(Precision::full);
}

class Relaxed : public Conformance {};

TEST_P(Relaxed, SavedForAnyTarget) {
  check_saved(Precision::relaxed);
}

TEST_P(Relaxed, RoundsWhereTheProcessorHasBf16) {
  EXPECT_EQ(check_relaxed(), traits_of(host_target().instruction_set).bf16);
}

std::vector<Case> cases_with_products() {
  std::vector<Case> cases = layer_cases();
  std::erase_if(cases, [](const Case& test) {
    return test.name != "products" && test.name != "usual_convolutions" &&
           test.name != "separable_convolutions" && test.name != "transposed_convolutions" &&
           test.name != "attention";
  });
  return cases;
}

std::string name_of_case(const testing::TestParamInfo<Case>& test) {
  return test.param.name;
}

INSTANTIATE_TEST_SUITE_P(Integers, Conformance, testing::ValuesIn(integer_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Language, Conformance, testing::ValuesIn(language_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Layers, Conformance, testing::ValuesIn(layer_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Layers, Relaxed, testing::ValuesIn(cases_with_products()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Tensors, Conformance, testing::ValuesIn(tensor_cases()), name_of_case);

}  // namespace
}  // namespace trivet::test
