// The inputs and outputs of one entry point, set up once and then run many times with no copy.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "trivet/buffer.h"
#include "trivet/program.h"
#include "trivet/tensor.h"

namespace trivet {
struct BindingsData;
}  // namespace trivet

#pragma GCC visibility push(default)
namespace trivet {

// For one thread at a time. Each call checks what it is given, and binds nothing if it throws.
// Memory must be aligned for its elements, and no output's or state's may overlap any other.
class Bindings {
 public:
  // By default, of the first entry point.
  explicit Bindings(Program program, std::string_view entry_point = {});
  Bindings(Bindings&& other) noexcept;
  Bindings& operator=(Bindings&& other) noexcept;
  Bindings(const Bindings&) = delete;
  Bindings& operator=(const Bindings&) = delete;
  ~Bindings();

  // Each run reads the elements as they are then.
  void bind_input(std::string_view name, Tensor tensor);
  // The elements are the buffer's first. Without a shape, the input must have a fixed one.
  void bind_input(std::string_view name, const Buffer& buffer, std::optional<Shape> shape = {});

  // Each run writes the output at the buffer's start, or fails if it does not fit. An output that
  // is not bound goes to memory of these Bindings, which later runs use again.
  void bind_output(std::string_view name, const Buffer& buffer);
  // To the tensor's elements, even if they are borrowed. Its type and shape must suit the output.
  void bind_output(std::string_view name, Tensor tensor);

  // Runs with these Bindings keep a state in the buffer's first bytes, and leave the executor's own
  // alone. It must be one that is updated in place, as a cache is. The shape is as for an input.
  void bind_state(std::string_view name, const Buffer& buffer, std::optional<Shape> shape = {});

  // Has each run take, as that input, what the run before gave as that output. Binding the input
  // gives the next run its value instead, as the first needs.
  void feed_back(std::string_view output, std::string_view input);

  // Those of the latest run, until the next begins. There are none if it failed.
  const NamedTensors& outputs() const;
  const Tensor& output(std::string_view name) const { return find(outputs(), name); }

  // Internal.
  BindingsData& data() { return *data_; }

 private:
  std::unique_ptr<BindingsData> data_;
};

}  // namespace trivet
#pragma GCC visibility pop
