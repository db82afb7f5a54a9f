#include "arrays.h"
#include "base/error.h"
#include "module.h"
#include "objects.h"
#include "trivet/custom.h"

namespace trivet::python {
namespace {

// Calls `work` with the GIL. It may be on any thread, so a Python exception becomes an Error.
template <class Work>
decltype(auto) with_gil(const Work& work) {
  const nb::gil_scoped_acquire acquired;
  try {
    return work();
  } catch (const nb::python_error& error) {
    fail(error.matches(PyExc_Exception) ? ErrorCode::bad_argument : ErrorCode::cancelled, "{}",
         nb::repr(error.value()).c_str());
  }
}

nb::dict to_attributes(const op::Custom& custom) {
  nb::dict attributes;
  for (const auto& [name, integers, floats, texts] : custom.attributes) {
    attributes[to_text(name)] = to_tuple(integers) + to_tuple(floats) + to_tuple(texts, to_text);
  }
  return attributes;
}

std::vector<ValueType> infer(nb::handle rule, const op::Custom& custom,
                             std::span<const ValueType* const> inputs) {
  Dims known;
  const auto describe = [&](const ValueType* type) -> nb::object {
    if (type == nullptr) {
      return nb::none();
    }
    std::ranges::copy(type->shape.value_or(Dims{}), std::back_inserter(known));
    return nb::make_tuple(to_dtype(type->dtype), to_sizes(type->shape));
  };
  std::vector<ValueType> outputs;
  for (const nb::handle type : rule(to_attributes(custom), to_tuple(inputs, describe))) {
    outputs.push_back({from_dtype(nb::object(type[0])), from_sizes(nb::object(type[1]), known)});
  }
  return outputs;
}

// The kernel may keep its arrays, so they are copies.
void run(nb::handle kernel, const op::Custom& custom, KernelInputs inputs, KernelOutputs outputs) {
  const auto copy = [](const Tensor* input) {
    return input != nullptr ? to_array(input->clone()) : nb::none();
  };
  const nb::object results = kernel(to_attributes(custom), to_tuple(inputs, copy));
  if (nb::len(results) != outputs.size()) {
    fail(ErrorCode::bad_argument, "its rule gives {} outputs, but its kernel {}", outputs.size(),
         nb::len(results));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = borrow_array(nb::object(results[i])).tensor.clone();
  }
}

// python/trivet/_custom.py keeps both functions alive.
void register_functions(nb::handle name, nb::handle rule, nb::handle kernel) {
  register_operator({
      .name = from_text(name, "operators"),
      .infer =
          [rule](const op::Custom& custom, std::span<const ValueType* const> inputs) {
            return with_gil([&] { return infer(rule, custom, inputs); });
          },
      .run =
          [kernel](const op::Custom& custom, KernelInputs inputs, KernelOutputs outputs) {
            with_gil([&] { run(kernel, custom, inputs, outputs); });
          },
  });
}

}  // namespace

void define_custom_operators(nb::module_& module) {
  module.def("register_operator", register_functions);
}

}  // namespace trivet::python
