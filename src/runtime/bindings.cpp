#include <algorithm>

#include "base/error.h"
#include "program/find_name.h"
#include "program/signature.h"
#include "runtime/bindings_data.h"

namespace trivet {
namespace {

void expect_aligned(const std::byte* address, const TensorInfo& info, const char* role) {
  if (const size_t size = size_of(info.dtype); reinterpret_cast<uintptr_t>(address) % size != 0) {
    fail(ErrorCode::bad_argument, "{} '{}' is {}, so its memory must be aligned to {} bytes", role,
         info.name, name_of(info.dtype), size);
  }
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

// Here and not as each is bound, so that a caller may exchange two buffers between runs.
void expect_no_overlap(const BindingsData& data) {
  const auto role_of = [&](const OutputBinding* binding) {
    const auto is_it = [&](const OutputBinding& output) { return &output == binding; };
    return std::ranges::any_of(data.output_bindings, is_it) ? "output" : "state";
  };
  for (const OutputBinding* written : data.written) {
    const std::span<const std::byte> bytes(written->buffer->data(), written->buffer->size());
    const auto refuse = [&](const char* role, const std::string& name) {
      fail(ErrorCode::bad_argument, "the buffer of {} '{}' overlaps that of {} '{}'",
           role_of(written), written->info->name, role, name);
    };
    for (const auto& [name, tensor] : data.inputs) {
      if (overlap(bytes, {tensor.data(), tensor.byte_size()})) {
        refuse("input", name);
      }
    }
    for (const OutputBinding* other : data.written) {
      if (other != written && overlap(bytes, {other->buffer->data(), other->buffer->size()})) {
        refuse(role_of(other), other->info->name);
      }
    }
  }
}

// The two exchange their memory, so that from the third run on neither allocates any.
void feed_back(BindingsData& data) {
  for (const OutputBinding& output : data.output_bindings) {
    if (output.feeds && std::exchange(data.input_notes[*output.feeds].awaits_feedback, false)) {
      NamedTensor& given = *std::ranges::find(data.outputs, output.info->name, &NamedTensor::name);
      std::swap(data.tensor_of_input(*output.feeds), given.tensor);
      data.input_notes[*output.feeds].buffer.reset();
    }
  }
}

template <class Visit>
void for_each_buffer(const BindingsData& data, const Visit& visit) {
  for (const BindingsData::Input& input : data.input_notes) {
    if (input.buffer) {
      visit(*input.buffer, Access::read);
    }
  }
  for (const OutputBinding* written : data.written) {
    visit(*written->buffer, Access::read_write);
  }
}

void note_written(BindingsData& data, const OutputBinding* binding) {
  if (std::ranges::count(data.written, binding) == 0) {
    data.written.push_back(binding);
  }
  data.is_checked = false;
}

// That which is given, or else the declared one. The buffer must have room for it.
Shape shape_in(const Buffer& buffer, std::optional<Shape> shape, const TensorInfo& info,
               const char* role) {
  if (!shape && info.shape) {
    shape = to_shape(*info.shape);
  }
  if (!shape) {
    fail(ErrorCode::bad_argument, "{} '{}' is {}, so its buffer needs a shape", role, info.name,
         to_string(ValueType{info.dtype, info.shape}));
  }
  expect_room(buffer, info.dtype, *shape, role, info.name);
  return std::move(*shape);
}

void expect_writable(const Buffer& buffer, const TensorInfo& info, const char* role) {
  if (buffer.access() == Access::read) {
    fail(ErrorCode::bad_argument, "the buffer of {} '{}' is read-only", role, info.name);
  }
  expect_aligned(buffer.data(), info, role);
}

[[noreturn]] void refuse_buffer_with_feedback(const TensorInfo& output) {
  fail(ErrorCode::bad_argument, "output '{}' cannot both go to a buffer and be fed back",
       output.name);
}

}  // namespace

BindingsData::Use::Use(BindingsData& data) : data_(data) {
  try {
    feed_back(data);
    if (!data.is_checked) {
      expect_no_overlap(data);
      data.is_checked = true;
    }
    for_each_buffer(data, [this](const Buffer& buffer, Access access) {
      buffer.begin_use(access);
      ++begun_;
    });
  } catch (...) {
    end();
    throw;
  }
}

void BindingsData::Use::end() noexcept {
  for_each_buffer(data_, [this](const Buffer& buffer, Access access) {
    if (begun_ > 0) {
      buffer.end_use(access);
      --begun_;
    }
  });
}

Tensor& BindingsData::tensor_of_input(size_t index) {
  const std::string& name = entry_point.inputs[index].name;
  const auto found = std::ranges::find(inputs, name, &NamedTensor::name);
  return (found != inputs.end() ? *found : inputs.emplace_back(NamedTensor{name})).tensor;
}

void BindingsData::note_success() {
  for (const OutputBinding& output : output_bindings) {
    if (output.feeds) {
      input_notes[*output.feeds].awaits_feedback = true;
    }
  }
}

void BindingsData::list_mappable(std::vector<const Buffer*>& buffers) const {
  for_each_buffer(*this, [&](const Buffer& buffer, Access /*access*/) {
    if (buffer.descriptor() >= 0) {
      buffers.push_back(&buffer);
    }
  });
}

Bindings::Bindings(Program program, std::string_view entry_point) {
  const EntryPoint& chosen = program.entry_point(entry_point);
  data_ = std::make_unique<BindingsData>(BindingsData{std::move(program), chosen});
  data_->input_notes.resize(chosen.inputs.size());
  data_->states.resize(data_->program.states().size());
  for (const TensorInfo& info : chosen.outputs) {
    data_->output_bindings.push_back({&info});
  }
}

Bindings::Bindings(Bindings&& other) noexcept = default;
Bindings& Bindings::operator=(Bindings&& other) noexcept = default;
Bindings::~Bindings() = default;

void Bindings::bind_input(std::string_view name, Tensor tensor) {
  const size_t index = find_name(data_->entry_point.inputs, name, "input");
  const TensorInfo& info = data_->entry_point.inputs[index];
  expect_fit(tensor, info.dtype, info.shape, info.name);
  expect_aligned(tensor.data(), info, "input");
  data_->tensor_of_input(index) = std::move(tensor);
  data_->input_notes[index] = {};
  data_->is_checked = false;
}

void Bindings::bind_input(std::string_view name, const Buffer& buffer, std::optional<Shape> shape) {
  const size_t index = find_name(data_->entry_point.inputs, name, "input");
  const TensorInfo& info = data_->entry_point.inputs[index];
  bind_input(name, Tensor::borrow(info.dtype, shape_in(buffer, std::move(shape), info, "input"),
                                  buffer.data(), buffer.owner()));
  data_->input_notes[index].buffer = buffer;
}

void Bindings::bind_output(std::string_view name, const Buffer& buffer) {
  OutputBinding& output =
      data_->output_bindings[find_name(data_->entry_point.outputs, name, "output")];
  const TensorInfo& info = *output.info;
  expect_writable(buffer, info, "output");
  if (output.feeds) {
    refuse_buffer_with_feedback(info);
  }
  if (const std::optional<Shape> shape = info.shape ? to_shape(*info.shape) : std::nullopt) {
    expect_room(buffer, info.dtype, *shape, "output", name);
  }
  output.buffer = buffer;
  note_written(*data_, &output);
}

void Bindings::bind_output(std::string_view name, Tensor tensor) {
  const std::vector<TensorInfo>& outputs = data_->entry_point.outputs;
  const TensorInfo& info = outputs[find_name(outputs, name, "output")];
  expect_fit(tensor, info.dtype, info.shape, info.name, "output");
  const std::span bytes(tensor.data(), tensor.byte_size());
  bind_output(name, Buffer::writable(bytes, std::make_shared<Tensor>(std::move(tensor))));
}

void Bindings::bind_state(std::string_view name, const Buffer& buffer, std::optional<Shape> shape) {
  const ProgramData& program = data_->program.data();
  const size_t index = find_name(program.states, name, "state");
  const TensorInfo& info = program.states[index];
  if (!program.states_in_place[index]) {
    fail(ErrorCode::bad_argument, "state '{}' is not updated in place, so it cannot be bound",
         name);
  }
  expect_writable(buffer, info, "state");
  const Shape sizes = shape_in(buffer, std::move(shape), info, "state");
  expect_fit(Tensor::borrow(info.dtype, sizes, buffer.data()), info.dtype, info.shape, name,
             "state");
  State& state = data_->states[index].emplace(info, nullptr, true);
  state.borrow(buffer, sizes);
  note_written(*data_, state.binding());
}

void Bindings::feed_back(std::string_view output, std::string_view input) {
  const EntryPoint& entry_point = data_->entry_point;
  OutputBinding& source = data_->output_bindings[find_name(entry_point.outputs, output, "output")];
  const size_t index = find_name(entry_point.inputs, input, "input");
  if (source.buffer) {
    refuse_buffer_with_feedback(*source.info);
  }
  if (const DataType taken = entry_point.inputs[index].dtype; taken != source.info->dtype) {
    fail(ErrorCode::bad_argument, "output '{}' is {}, but input '{}' is {}", output,
         name_of(source.info->dtype), input, name_of(taken));
  }
  for (const OutputBinding& other : data_->output_bindings) {
    if (other.feeds && (&other == &source) != (other.feeds == index)) {
      fail(ErrorCode::bad_argument, "output '{}' is fed back to input '{}' already",
           other.info->name, entry_point.inputs[*other.feeds].name);
    }
  }
  source.feeds = index;
}

const NamedTensors& Bindings::outputs() const {
  return data_->outputs;
}

}  // namespace trivet
