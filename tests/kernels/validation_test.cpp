// Validation passes all that a backend emits, and nothing that could leave its memory.
//
// For a longer search, best under the sanitisers, give --gtest_random_seed or --gtest_repeat.
#include "kernels/validation.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "kernels/catalogue.h"
#include "kernels/emitted.h"
#include "kernels/mutator.h"
#include "kernels/sandbox.h"

namespace trivet::test {
namespace {

using kernels::Command;
using kernels::Location;
using kernels::MicroKernels;

// What a device asks of a valid command.
bool lies_in_buffers(const Command& command, const std::vector<int64_t>& sizes) {
  const kernels::Footprint footprint = kernels::footprint(command);
  for (size_t i = 0; i < kernels::kMaxOperands; ++i) {
    const auto [buffer, offset] = command.operands[i];
    const kernels::Access access = footprint.operands[i];
    if (command.operands[i].present() &&
        (offset + access.bytes > sizes.at(buffer) || offset % access.alignment != 0)) {
      return false;
    }
  }
  return true;
}

class EmittedCommands : public testing::TestWithParam<Case> {};

TEST_P(EmittedCommands, AreValid) {
  Sketch sketch;
  GetParam().build(sketch);
  for (const InstructionSet set : available_instruction_sets()) {
    SCOPED_TRACE(name_of(set));
    for (const Precision precision : precisions_of(set)) {
      const Program program = compile_for(sketch, set, precision);
      for (const int threads : {1, 3, 64}) {
        const auto [commands, sizes] = emit(program, sketch.inputs, threads);
        ASSERT_FALSE(commands.empty());
        for (const Command& command : commands) {
          ASSERT_TRUE(is_valid(command, micro_kernels(set))) << describe(command);
          ASSERT_TRUE(lies_in_buffers(command, sizes)) << describe(command);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, EmittedCommands, testing::ValuesIn(all_cases()),
                         [](const auto& test) { return test.param.name; });

// Each operand moves to the start of a buffer of its own.
Command separated(Command command) {
  for (uint32_t i = 0; i < kernels::kMaxOperands; ++i) {
    command.operands[i] = command.operands[i].present() ? Location{i} : Location{};
  }
  return command;
}

// Real commands, by instruction set and then by kernel.
using Ancestors = std::map<InstructionSet, std::map<uint32_t, std::vector<Command>>>;

Ancestors find_ancestors() {
  Ancestors found;
  for (const Case& test : all_cases()) {
    Sketch sketch;
    test.build(sketch);
    for (const InstructionSet set : available_instruction_sets()) {
      for (const Precision precision : precisions_of(set)) {
        const Emitted emitted = emit(compile_for(sketch, set, precision), sketch.inputs, 64);
        for (const Command& command : emitted.commands) {
          found[set][command.kernel].push_back(separated(command));
        }
      }
    }
  }
  return found;
}

const Ancestors& ancestors() {
  static const Ancestors found = find_ancestors();
  return found;
}

// Lets mutations build on one another while they stay valid. Gives how many mutants ran.
int run_descendants(Command command, const MicroKernels& micro, Mutator& mutator,
                    Sandbox& sandbox) {
  using enum Sandbox::Outcome;
  constexpr int kAttempts = 100;
  constexpr int kMostTooSlow = 2;
  std::map<Sandbox::Outcome, int> counts;
  for (int attempt = 0; attempt < kAttempts && counts[too_slow] < kMostTooSlow; ++attempt) {
    Command mutant = command;
    mutator.mutate(mutant, micro);
    if (is_valid(mutant, micro)) {
      const Sandbox::Outcome outcome = sandbox.run(mutant, micro);
      EXPECT_NE(outcome, strayed) << describe(mutant);
      command = outcome == kept_within ? mutant : command;
      ++counts[outcome];
    }
  }
  return counts[kept_within] + counts[too_slow];
}

// The same without running them, so that they can grow huge. An overflow is likely to be negative.
void measure_descendants(Command command, const MicroKernels& micro, Mutator& mutator) {
  constexpr int kAttempts = 500;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Command mutant = command;
    mutator.mutate(mutant, micro);
    if (is_valid(mutant, micro)) {
      const kernels::Footprint footprint = kernels::footprint(mutant);
      const kernels::Access least =
          std::ranges::min(footprint.operands, {}, &kernels::Access::bytes);
      ASSERT_TRUE(least.bytes >= 0 && footprint.scratch_floats >= 0) << describe(mutant);
      command = mutant;
    }
  }
}

TEST(Mutants, KeepToTheirFootprintsIfValid) {
  const int64_t lineages = 28 / std::ssize(ancestors());  // of each kernel, on each set
  static uint64_t seed = static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) << 32;
  std::vector<int> runs(kernels::kernel_infos().size());
  for (const auto& [set, by_kernel] : ancestors()) {
    Mutator mutator(++seed);
    Sandbox sandbox(++seed);
    for (const auto& [kernel, commands] : by_kernel) {
      for (int64_t i = 0; i < lineages; ++i) {
        const InstructionSet runner = i == 0 ? InstructionSet::plain : set;  // which takes any
        SCOPED_TRACE(name_of(runner));
        const Command& ancestor = commands[mutator.below(std::ssize(commands))];
        runs[kernel] += run_descendants(ancestor, micro_kernels(runner), mutator, sandbox);
        measure_descendants(ancestor, micro_kernels(runner), mutator);
      }
    }
  }
  for (size_t kernel = 0; kernel < runs.size(); ++kernel) {
    EXPECT_GT(runs[kernel], 0) << "no case reaches " << kernels::kernel_infos()[kernel].name;
  }
  RecordProperty("runs", std::accumulate(runs.begin(), runs.end(), 0));
}

constexpr int32_t kSpills = 5;

// One row of four bytes by one column, with more spills than are checked at once.
kernels::IntegerConvolution spilling_product() {
  return {.layer = {.result = DataType::i32, .rows = 1, .columns = 1},
          .volume = {.images = 1},
          .channels = 4,
          .panels = {{8, 16}, kernels::Factors::quad, 1, 4, 1, kSpills},
          .lines = {1, 1},
          .pixels = {1, 1},
          .columns = {1, 16}};
}

constexpr kernels::Locations kThreeBuffers = {{{0}, {1}, {2}}};

TEST(Validation, RefusesAnUnknownKernelAndAWrongCountOfTasks) {
  const MicroKernels micro = kernels::plain_micro_kernels();
  const Command command = make_command(spilling_product(), kThreeBuffers);
  EXPECT_TRUE(is_valid(command, micro));
  Command changed = command;
  changed.kernel = kernels::kernel_infos().size();
  EXPECT_FALSE(is_valid(changed, micro));
  changed = command;
  ++changed.tasks;
  EXPECT_FALSE(is_valid(changed, micro));
}

TEST(Validation, RefusesWhatTheMicroKernelsCannotTake) {
  const auto is_valid_with = [](const kernels::Abilities& abilities) {
    return is_valid(make_command(spilling_product(), kThreeBuffers), {.abilities = abilities});
  };
  using enum kernels::Factors;
  EXPECT_TRUE(is_valid_with({.panels = {8, 16}, .products = {words, quad}}));
  EXPECT_FALSE(is_valid_with({.panels = {8, 16}, .products = {words, pair}}));
  EXPECT_FALSE(is_valid_with({.panels = {16, 64}, .products = {words, quad}}));
}

TEST(Spills, ThatLeadOutOfThePatchAreAFault) {
  const auto fault_of = [](kernels::Spill spill, int64_t place, std::array<int32_t, 2> starts) {
    const kernels::IntegerConvolution kernel = spilling_product();
    const MicroKernels micro = kernels::plain_micro_kernels();
    Tensor data = Tensor::zeros(DataType::u8, {4});
    Tensor weights = Tensor::zeros(DataType::i8, {kernel.panels.bytes()});
    Tensor result(DataType::i32, {1});
    Tensor scratch(DataType::f32, {kernel.footprint().scratch_floats});
    std::memcpy(weights.data() + kernel.panels.places_offset() + (place * sizeof(spill)), &spill,
                sizeof(spill));
    std::memcpy(weights.data() + kernel.panels.starts_offset(), starts.data(), sizeof(starts));
    return kernel.run({.operands = {data.data(), weights.data(), result.data()},
                       .scratch = scratch.values<float>().data(),
                       .micro = &micro});
  };
  EXPECT_FALSE(fault_of({0, 0}, 0, {0, kSpills}).happened);
  for (const kernels::Spill spill : {kernels::Spill{1, 0}, {-1, 0}, {0, 4}, {0, -4}, {0, 1}}) {
    for (int64_t place = 0; place < kSpills; ++place) {
      EXPECT_TRUE(fault_of(spill, place, {0, kSpills}).happened);
    }
  }
  for (const std::array<int32_t, 2> starts : {std::array{0, kSpills + 1}, {-1, 1}, {1, 0}}) {
    EXPECT_TRUE(fault_of({0, 0}, 0, starts).happened);
  }
}

}  // namespace
}  // namespace trivet::test
