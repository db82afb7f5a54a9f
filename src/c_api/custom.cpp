// The C API's operators and backends, as those of trivet/custom.h.
#include "c_api/boundary.h"
#include "c_api/description.h"
#include "c_api/tensors.h"

struct trivet_rule {  // NOLINT(readability-identifier-naming)
  std::vector<trivet::ValueType> outputs;
};

namespace trivet::c_api {
namespace {

void expect_success(const char* failure) {
  if (failure != nullptr) {
    fail(ErrorCode::bad_argument, "{}", failure);
  }
}

CustomOperator adapt(const trivet_custom_operator& given) {
  present(given.infer, "infer");
  present(given.run, "run");
  const auto infer = [given](const op::Custom& custom, std::span<const ValueType* const> inputs) {
    Description description;
    const trivet_node node = description.of(custom, inputs);
    trivet_rule rule;
    expect_success(given.infer(given.user, &node, &rule));
    return rule.outputs;
  };
  const auto run = [given](const op::Custom& custom, KernelInputs inputs, KernelOutputs outputs) {
    Description description;
    const trivet_node node = description.of(custom, inputs, outputs);
    expect_success(given.run(given.user, &node));
  };
  return {present(given.name, "name"), infer, run};
}

PartitionKernel compile(const trivet_custom_backend& backend, const Graph& graph) {
  Description whole(Description::Constants::read);
  const trivet_partition partition = whole.of(graph);
  void* made = nullptr;
  expect_success(backend.compile(backend.user, &partition, &made));
  const std::shared_ptr<void> compiled(made, backend.release ? backend.release : +[](void*) {});
  return [run = backend.run, compiled](KernelInputs inputs, KernelOutputs outputs) {
    Description description;
    const trivet_partition tensors = description.of(inputs, outputs);
    expect_success(run(compiled.get(), &tensors));
  };
}

CustomBackend adapt(const trivet_custom_backend& given) {
  present(given.decline, "decline");
  present(given.compile, "compile");
  present(given.run, "run");
  const auto decline = [given](Node source) -> std::string {
    Description description;
    const trivet_node node = description.of(source);
    const char* reason = given.decline(given.user, &node);
    return reason == nullptr ? "" : *reason != '\0' ? reason : "declined";
  };
  return {present(given.name, "name"), decline,
          [given](const Graph& graph) { return compile(given, graph); }};
}

}  // namespace
}  // namespace trivet::c_api

using trivet::c_api::guarded;
using trivet::c_api::present;
using trivet::c_api::read_options;

trivet_status trivet_rule_output(trivet_rule* rule, trivet_dtype dtype, const int64_t* shape,
                                 size_t rank) {
  return guarded([&] {
    trivet::Dims sizes;
    for (const int64_t size : trivet::c_api::array(shape, rank, "shape")) {
      sizes.push_back(size < 0 ? trivet::Dim::unknown() : size);
    }
    present(rule, "rule")->outputs.push_back({trivet::c_api::read_dtype(dtype), sizes});
  });
}

trivet_status trivet_register_operator(const trivet_custom_operator* custom) {
  return guarded([&] {
    trivet::register_operator(trivet::c_api::adapt(read_options(present(custom, "custom"))));
  });
}

trivet_status trivet_register_backend(const trivet_custom_backend* custom) {
  return guarded([&] {
    trivet::register_backend(trivet::c_api::adapt(read_options(present(custom, "custom"))));
  });
}
