// The `reference` backend: calls each operator's plain loop, on the caller's thread.
#include "backend/backend.h"
#include "backend/reporter.h"
#include "base/error.h"
#include "ops/op_kind.h"

namespace trivet {
namespace {

struct Argument {
  DataType dtype = DataType::f32;
  Shape shape;
  Location location;  // absent if the operand is
};

struct Call {
  const Instruction* instruction;
  std::vector<Argument> arguments;  // the operands, then the results
};

void run(const Call& call, const RunContext& context) {
  std::vector<Datum> data(call.arguments.size());
  std::vector<Datum*> pointers(data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    const auto& [dtype, shape, location] = call.arguments[i];
    if (location.present()) {
      data[i].tensor = Tensor::borrow(dtype, shape, context.address(location));
      pointers[i] = &data[i];
    }
  }
  const size_t operands = call.instruction->inputs.size();
  evaluate(call.instruction->op, std::span(pointers).first(operands),
           std::span(pointers).subspan(operands), context.repetition);
}

class ReferenceLaunch final : public Launch {
 public:
  void add(const Instruction& instruction, Site site) {
    Call call{.instruction = &instruction};
    for (size_t i = 0; i < site.operand_count(); ++i) {
      call.arguments.push_back(
          site.has(i) ? Argument{site.operand(i).dtype, site.operand(i).shape, site.input(i)}
                      : Argument{});
    }
    for (size_t i = 0; i < site.result_count(); ++i) {
      call.arguments.push_back({site.result(i).dtype, site.result(i).shape, site.output(i)});
    }
    calls_.push_back(std::move(call));
  }

  void place(const MemoryMap& memory) override {
    for (Call& call : calls_) {
      for (Argument& argument : call.arguments) {
        argument.location = memory.resolve(argument.location);
      }
    }
  }

  Fence submit(const RunContext& context) override {
    try {
      for (const Call& call : calls_) {
        context.interruption->check();
        const auto run_call = [&] {
          with_context([&] { return call.instruction->describe(); }, [&] { run(call, context); });
        };
        if (context.reporter != nullptr) {
          context.reporter->report_plain_loop(*call.instruction, timed(run_call));
        } else {
          run_call();
        }
      }
    } catch (const Error&) {
      return Fence(std::current_exception());
    }
    return {};
  }

 private:
  std::vector<Call> calls_;
};

class ReferencePartition final : public Partition {
 public:
  std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                               Binding& binding) const override {
    auto launch = std::make_unique<ReferenceLaunch>();
    for (const Instruction* instruction : instructions) {
      if (instruction != nullptr) {
        launch->add(*instruction, Site(binding, *instruction));
      }
    }
    return launch;
  }
};

class ReferenceBackend final : public Backend {
 public:
  const char* name() const override { return "reference"; }

  std::string describe(const std::vector<std::string>& /*command*/) const override {
    return "plain loops for every operator, in this process";
  }

  std::string decline(Node /*node*/) const override { return {}; }

  std::unique_ptr<Partition> compile(std::span<const Node> /*nodes*/, const Target& /*target*/,
                                     std::span<const Form> /*saved*/) const override {
    return std::make_unique<ReferencePartition>();
  }
};

}  // namespace

const Backend& reference_backend() {
  static const ReferenceBackend backend;
  return backend;
}

}  // namespace trivet
