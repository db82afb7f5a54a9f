#include "backend/custom/custom_backend.h"

#include <algorithm>

#include "backend/custom/excerpt.h"
#include "backend/reporter.h"
#include "ops/custom.h"

namespace trivet {
namespace {

template <class Work>
decltype(auto) on_backend(const std::string& name, const Work& work) {
  return with_context([&] { return fmt::format("backend '{}'", name); },
                      [&] { return call_application(work); });
}

class CustomLaunch final : public Launch {
 public:
  CustomLaunch(const std::string& backend, const PartitionKernel& kernel,
               std::span<const Instruction* const> instructions)
      : backend_(backend),
        kernel_(kernel),
        source_{instructions.back(), {instructions.begin(), instructions.end() - 1}} {}

  void add_input(const BoundValue& value) {
    arguments_.push_back(value);
    ++input_count_;
  }

  void add_output(const BoundValue& value) { arguments_.push_back(value); }

  void place(const MemoryMap& memory) override {
    for (BoundValue& argument : arguments_) {
      argument.location = memory.resolve(argument.location);
    }
    tensors_.resize(arguments_.size());
    for (size_t i = 0; i < input_count_; ++i) {
      inputs_.push_back(&tensors_[i]);
    }
  }

  Fence submit(const RunContext& context) override {
    try {
      context.interruption->check();
      for (size_t i = 0; i < arguments_.size(); ++i) {
        const BoundValue& argument = arguments_[i];
        tensors_[i].refer_to(argument.dtype, argument.shape, context.address(argument.location));
      }
      const Interval time = timed([&] {
        on_backend(backend_, [&] {
          run_kernel(kernel_, inputs_, std::span(tensors_).subspan(input_count_));
        });
      });
      if (context.reporter != nullptr) {
        context.reporter->report_call(source_, backend_.c_str(), time);
      }
    } catch (const Error&) {
      return Fence(std::current_exception());
    }
    return {};
  }

 private:
  const std::string& backend_;
  const PartitionKernel& kernel_;
  CommandSource source_;
  std::vector<BoundValue> arguments_;  // the inputs, then the outputs
  size_t input_count_ = 0;
  std::vector<Tensor> tensors_;
  std::vector<const Tensor*> inputs_;
};

class CustomPartition final : public Partition {
 public:
  CustomPartition(const CustomBackend& backend, const Excerpt& excerpt)
      : backend_(backend.name),
        kernel_(on_backend(backend_, [&] { return backend.compile(excerpt.graph); })),
        inputs_(excerpt.inputs),
        outputs_(excerpt.outputs) {
    if (!kernel_) {
      fail(ErrorCode::bad_argument, "backend '{}' gave no kernel for a partition", backend_);
    }
  }

  bool is_divisible() const override { return false; }

  // It is one call, so all that it reads and writes lives at its last instruction.
  std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                               Binding& binding) const override {
    auto launch = std::make_unique<CustomLaunch>(backend_, kernel_, instructions);
    const Site last(binding, *instructions.back());
    for (const auto [node, index] : inputs_) {
      Site site(binding, *instructions[node]);
      site.input_until(index, last);
      launch->add_input(site.operand(index));
    }
    for (const auto [node, index] : outputs_) {
      Site site(binding, *instructions[node]);
      if (!site.result(index).location.present()) {
        binding.memory.keep_until(site.output(index), last.instruction().step);
      }
      launch->add_output(site.result(index));
    }
    return launch;
  }

 private:
  const std::string& backend_;
  PartitionKernel kernel_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

class Adapter final : public Backend {
 public:
  explicit Adapter(CustomBackend custom) : custom_(std::move(custom)) {}

  const char* name() const override { return custom_.name.c_str(); }

  std::string describe(const std::vector<std::string>& /*command*/) const override {
    return "the application's own";
  }

  std::string decline(Node node) const override {
    return on_backend(custom_.name, [&] { return custom_.decline(node); });
  }

  std::unique_ptr<Partition> compile(std::span<const Node> nodes, const Target& /*target*/,
                                     std::span<const Form> /*saved*/) const override {
    return std::make_unique<CustomPartition>(custom_, excerpt(nodes));
  }

 private:
  CustomBackend custom_;
};

}  // namespace

std::unique_ptr<Backend> adapt(CustomBackend custom) {
  return std::make_unique<Adapter>(std::move(custom));
}

}  // namespace trivet
