#include "trivet/verify.h"

#include <algorithm>
#include <limits>

#include "analysis/verify/command_check.h"
#include "analysis/verify/pass_check.h"
#include "backend/reporter.h"
#include "base/error.h"
#include "compiler/measure/samples.h"
#include "compiler/passes/passes.h"
#include "program/find_name.h"
#include "program/reassemble.h"
#include "text/cache.h"
#include "trivet/operators/random.h"

namespace trivet {
namespace {

// An application's backend runs a partition in one call, whose nodes are better told apart.
class GroupFinder final : public Observer {
 public:
  void on_command(const ObservedCommand& command) override {
    const ObservedNode& node = *command.node;
    if (!node.joined.empty() && command.kernel != std::string_view(kOpaqueCall)) {
      std::vector<size_t> places = node.joined;
      places.push_back(*node.place);
      for (const size_t place : places) {
        std::vector<size_t>& group = groups[place];
        group = places.size() > group.size() ? places : group;
      }
    }
  }

  Groups groups;
};

class Verifier {
 public:
  Verifier(const Program& program, const NamedTensors& inputs, const VerifyOptions& options)
      : program_(program),
        options_(options),
        entry_(find_entry_point(program.entry_points(), options.entry_point)),
        inputs_(complete_inputs(program, entry_, inputs)),
        blueprint_(read_blueprint(program)),
        graph_(*blueprint_.entries[entry_].graph),
        assembly_(assemble(blueprint_, weights_)),
        threads_(options.threads),
        runner_(blueprint_, *assembly_.data, threads_) {
    if (options.tolerance && !(*options.tolerance >= 0)) {
      fail(ErrorCode::bad_argument, "a tolerance cannot be {}", *options.tolerance);
    }
    for (const NamedTensor& expected : options.expected) {
      find_name(graph_.outputs(), expected.name, "output");
    }
  }

  Verification run() && {
    run_whole();
    std::optional<Graph> integer =
        options_.source ? passes::make_integer(*options_.source) : std::nullopt;
    const Graph* source = integer ? &*integer : options_.source;
    total_ = graph_.nodes().size() + (source != nullptr ? source->nodes().size() : 0);
    advance_to(0);
    std::optional<PassCheck> passes;
    if (source != nullptr) {
      expect_same_ends(*source);
      passes.emplace(*source, operands_, runner_, [this] { advance_to(done_ + 1); });
    }
    const auto on_node = [&, first = done_](Node node, std::span<const Datum> results) {
      if (passes) {
        passes->note(node, results);
      }
      advance_to(first + node.index() + 1);
    };
    const CommandCheck::Outputs outputs =
        CommandCheck(
            {runner_, blueprint_, assembly_.nodes, finder_.groups, options_.tolerance, on_node},
            found_)
            .run(graph_, operands_);
    advance_to(total_);

    if (found_.first_faulty) {
      note_fault(describe(found_.commands[*found_.first_faulty]));
    }
    if (!failure_.empty()) {
      note_fault("no command fails alone, but the whole program does: " + failure_);
    }
    if (passes) {
      double slack = 0;
      for (const CheckedCommand& command : found_.commands) {
        slack = std::max(slack, command.tolerance);
      }
      note_fault(passes->find_fault(graph_, outputs.reference, slack));
    }
    check_outputs(passes ? passes->source_outputs() : outputs.reference, outputs.accumulated);
    return std::move(found_);
  }

 private:
  void advance_to(size_t done) {
    if (options_.progress && (done == 0 || done != done_)) {
      options_.progress(done, total_);
    }
    done_ = done;
  }

  void expect_same_ends(const Graph& source) const {
    if (!std::ranges::equal(source.inputs(), graph_.inputs(), {}, &GraphInput::name,
                            &GraphInput::name) ||
        !std::ranges::equal(source.outputs(), graph_.outputs(), {}, &GraphOutput::name,
                            &GraphOutput::name) ||
        source.states().size() != graph_.states().size()) {
      fail(ErrorCode::bad_argument,
           "the source has other inputs, outputs or states than the program");
    }
  }

  // If it fails because of the inputs, so will the reference.
  void run_whole() {
    Executor executor(program_, {.observer = &finder_, .shared_threads = threads_});
    text::make_cache_if_needed(executor, inputs_);
    for (const GraphInput& input : graph_.inputs()) {
      const auto given = std::ranges::find(inputs_, input.name, &NamedTensor::name);
      operands_.push_back({given != inputs_.end() ? given->tensor.clone()
                           : input.default_value  ? *input.default_value->detached()
                                                  : Tensor()});
    }
    for (const GraphState& state : graph_.states()) {
      operands_.push_back({executor.state(state.name)});
    }
    try {
      real_ = executor.run(program_.entry_points()[entry_].name, inputs_);
    } catch (const Error& error) {
      failure_ = error.what();
    }
  }

  static std::string describe(const CheckedCommand& command) {
    const std::string who = fmt::format("'{}' ({}{}{})", command.node, command.op,
                                        command.backend.empty() ? "" : " on ", command.backend);
    return !command.failure.empty()
               ? fmt::format("{} fails: {}", who, command.failure)
               : fmt::format("{} is at fault: its own error is {:.1e}, and the tolerance {:.1e}",
                             who, command.own_error, command.tolerance);
  }

  void note_fault(const std::string& fault) {
    found_.fault = found_.fault.empty() ? printable(fault) : found_.fault;
  }

  // The commands in turn are the program, but for how it shares memory between them.
  void check_outputs(std::span<const Datum> reference, std::span<const Datum> accumulated) {
    const bool relaxed = blueprint_.options.precision == Precision::relaxed;
    const bool draws =
        std::ranges::any_of(graph_.nodes(), [](Node node) { return node.op().is<op::Random>(); });
    for (size_t i = 0; i < real_.size(); ++i) {
      const auto& [name, tensor] = real_[i];
      const double tolerance =
          options_.tolerance.value_or(usual_tolerance(tensor.dtype(), relaxed));
      CheckedOutput& output =
          found_.outputs.emplace_back(CheckedOutput{name, error_of(tensor, reference[i].tensor)});
      if (!draws && output.error > tolerance + (2 * error_of(accumulated[i], reference[i]))) {
        note_fault(fmt::format(
            "no command is at fault alone, but output '{}' of the whole program is off by {:.1e}",
            name, output.error));
      }
      const auto expected = std::ranges::find(options_.expected, name, &NamedTensor::name);
      if (expected == options_.expected.end()) {
        continue;
      }
      output.error_from_expected = error_of(tensor, expected->tensor);
      output.reference_from_expected = error_of(reference[i].tensor, expected->tensor);
      if (tensor.shape() != expected->tensor.shape()) {
        note_fault(fmt::format("output '{}' has the shape {}, but {} was expected", name,
                               to_string(tensor.shape()), to_string(expected->tensor.shape())));
      } else if (*output.error_from_expected > tolerance) {
        note_fault(fmt::format(
            "output '{}' is {:.1e} from what was expected, and the reference's is {:.1e}", name,
            *output.error_from_expected, *output.reference_from_expected));
      }
    }
  }

  const Program& program_;
  const VerifyOptions& options_;
  size_t entry_;
  NamedTensors inputs_;
  Blueprint blueprint_;
  const Graph& graph_;
  Weights weights_{Weights::Source::lasting};
  Assembly assembly_;
  Threads threads_;
  PieceRunner runner_;
  GroupFinder finder_;
  std::vector<Datum> operands_;  // the inputs, and then the states
  NamedTensors real_;            // the outputs of the whole program; none if it failed
  std::string failure_;
  Verification found_;
  size_t done_ = 0;
  size_t total_ = 0;
};

}  // namespace

Verification verify(const Program& program, const NamedTensors& inputs,
                    const VerifyOptions& options) {
  return with_memory_limit([&] { return Verifier(program, inputs, options).run(); });
}

}  // namespace trivet
