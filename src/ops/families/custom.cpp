// Custom, whose rule and loop are those that the application registered under its name.
#include "ops/custom.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/registry.h"
#include "ops/define.h"

namespace trivet {
namespace {

constinit Registry<CustomOperator> operators;

const CustomOperator& definition_of(const op::Custom& custom) {
  const CustomOperator* found = operators.find(custom.name);
  if (found == nullptr) {
    fail(ErrorCode::unsupported, "no operator called '{}' is registered", custom.name);
  }
  return *found;
}

void infer(const op::Custom& custom, Inference& in) {
  std::vector<const ValueType*> types;
  for (size_t i = 0; i < in.count(); ++i) {
    types.push_back(in.has(i) ? &in.type(i) : nullptr);
    require(!in.has(i) || !in.type(i).sequence, "operand {} must be a tensor, not a sequence", i);
  }
  const std::vector<ValueType> results =
      call_application([&] { return definition_of(custom).infer(custom, types); });
  require(!results.empty(), "its rule gives no outputs");
  for (const ValueType& type : results) {
    require(!type.sequence && type.dtype <= DataType::boolean, "its rule must give tensors");
    in.output(type);
  }
}

void evaluate(const op::Custom& custom, Evaluation& run) {
  std::vector<Tensor> aligned(run.count());
  std::vector<const Tensor*> inputs(run.count());
  for (size_t i = 0; i < run.count(); ++i) {
    inputs[i] = run.optional(i);
    if (run.has(i) &&
        reinterpret_cast<uintptr_t>(inputs[i]->data()) % size_of(inputs[i]->dtype()) != 0) {
      inputs[i] = &(aligned[i] = inputs[i]->clone());
    }
  }
  std::vector<Tensor> results(run.output_count());
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = run.output(i);
  }
  const CustomOperator& definition = definition_of(custom);
  run_kernel([&](KernelInputs in, KernelOutputs out) { definition.run(custom, in, out); }, inputs,
             results);
}

void describe(const op::Custom& custom, AttributeText& text) {
  text.lead(custom.name);
  for (const op::Attribute& attribute : custom.attributes) {
    std::vector<std::string> values;
    values.reserve(attribute.integers.size());
    for (const int64_t integer : attribute.integers) {
      values.push_back(std::to_string(integer));
    }
    for (const float real : attribute.floats) {
      values.push_back(fmt::format("{:#}", real));
    }
    for (const std::string& word : attribute.texts) {
      values.push_back(fmt::format("{:?}", word));
    }
    text.lead(fmt::format("{}=[{}]", attribute.name, fmt::join(values, ", ")));
  }
}

}  // namespace

const OpKind op::Custom::kind =
    define<Custom, infer, evaluate, describe>("Custom", {.checks_elements = true});

const op::Attribute* op::Custom::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found != attributes.end() ? &*found : nullptr;
}

void register_operator(CustomOperator custom) {
  require(custom.infer && custom.run, "operator '{}' needs both a rule and a kernel", custom.name);
  std::string name = custom.name;
  operators.add(std::move(name), std::move(custom), "an operator");
}

bool is_registered_operator(std::string_view name) {
  return operators.find(name) != nullptr;
}

void run_kernel(const PartitionKernel& kernel, KernelInputs inputs, std::span<Tensor> results) {
  std::vector<Tensor> outputs(results.begin(), results.end());
  call_application([&] { kernel(inputs, outputs); });
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& given = outputs[i];
    Tensor& result = results[i];
    require(given.dtype() == result.dtype() && given.shape() == result.shape(),
            "output {} must be {}{}, but the kernel gave {}{}", i, result.dtype(), result.shape(),
            given.dtype(), given.shape());
    if (given.data() != result.data() && result.size() > 0) {
      std::memmove(result.data(), given.data(), result.byte_size());
    }
  }
}

}  // namespace trivet
