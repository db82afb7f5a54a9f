#include "backend/binding.h"

#include <algorithm>

namespace trivet {

Device& Binding::device_of(const Backend& backend) const {
  return *std::ranges::find(devices, &backend, &OpenDevice::backend)->device;
}

Location Binding::attach(const Tensor& tensor) {
  held.push_back(tensor);
  return memory.add_buffer(tensor.data());
}

Location Binding::locate(ValueId value) {
  BoundValue& bound = values[value];
  if (!bound.location.present()) {
    bound.location = attach(*bound.known);
  }
  return bound.location;
}

Location Site::input(size_t i) {
  return has(i) ? binding_.locate(instruction_.inputs[i]) : Location{};
}

Location Site::input_until(size_t i, const Site& later) {
  const Location location = input(i);
  if (location.present()) {
    binding_.memory.keep_until(location, later.instruction_.step);
  }
  return location;
}

bool Site::feeds_only(const Site& next) const {
  const std::vector<ValueId>& operands = next.instruction_.inputs;
  return result().last_read == next.instruction_.step && !operands.empty() &&
         operands[0] == instruction_.outputs[0] && std::ranges::count(operands, operands[0]) == 1;
}

Location Site::assign(size_t result, Location location) {
  BoundValue& value = binding_.values[instruction_.outputs[result]];
  value.location = location;
  binding_.memory.keep_until(location, value.last_read);
  return location;
}

Location Site::output(size_t i) {
  return assign(i, temporary(result(i).bytes()));
}

Location Site::overwrite(std::span<const ValueId> candidates, std::span<const ValueId> read) {
  const auto lines_up = [&](const BoundValue& value) {
    return value.size == result().size && value.bytes() == result().bytes() &&
           binding_.memory.ends_at(value.location, result().bytes(), instruction_.step);
  };
  for (const ValueId candidate : candidates) {
    const BoundValue& value = binding_.values[candidate];
    const auto is_in_the_way = [&](ValueId other) {  // it may be a view of the candidate
      return other != kAbsentValue &&
             binding_.values[other].location.buffer == value.location.buffer &&
             !lines_up(binding_.values[other]);
    };
    if (lines_up(value) && std::ranges::none_of(read, is_in_the_way)) {
      return assign(0, value.location);
    }
  }
  return output();
}

Location Site::output_over(std::initializer_list<size_t> operands) {
  std::vector<ValueId> candidates;
  for (const size_t i : operands) {
    if (has(i)) {
      candidates.push_back(instruction_.inputs[i]);
    }
  }
  // Any other operand is read out of step with the result, so its memory must stay.
  for (size_t i = 0; i < operand_count(); ++i) {
    if (has(i) && std::ranges::count(operands, i) == 0) {
      std::erase_if(candidates, [&](ValueId candidate) {
        return binding_.values[candidate].location.buffer == operand(i).location.buffer;
      });
    }
  }
  return overwrite(candidates, instruction_.inputs);
}

Location Site::output_over_any(std::span<const ValueId> read) {
  return overwrite(read, read);
}

void Site::output_as_view(int64_t offset) {
  assign(0, input(0) + offset);
}

Location Site::temporary_until(int64_t bytes, const Site& later) {
  return binding_.memory.add_temporary(
      {.bytes = bytes, .first = instruction_.step, .last = later.instruction_.step});
}

}  // namespace trivet
