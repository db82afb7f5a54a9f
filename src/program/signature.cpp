#include "program/signature.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace trivet {

void expect_fit(const Tensor& tensor, DataType dtype, const std::optional<Dims>& shape,
                std::string_view name, const char* role) {
  const auto same = [](int64_t size, const Dim& dim) { return !dim.is_known() || dim == size; };
  if (tensor.dtype() != dtype || (shape && !std::ranges::equal(tensor.shape(), *shape, same))) {
    fail(ErrorCode::bad_argument, "{} '{}' must be {}, but is {}{}", role, name,
         to_string(ValueType{dtype, shape}), name_of(tensor.dtype()), to_string(tensor.shape()));
  }
}

Signature::Signature(const std::vector<GraphInput>& inputs) {
  std::map<std::string, std::vector<Place>> places;
  for (const GraphInput& input : inputs) {
    const ValueType& type = input.value.type();
    for (size_t axis = 0; type.shape && !type.sequence && axis < type.shape->size(); ++axis) {
      if (const Dim& dim = (*type.shape)[axis]; !dim.is_known()) {
        places[to_string(dim)].push_back({inputs_.size(), axis});
      }
    }
    inputs_.push_back({input.name, type});
  }
  for (auto& [symbol, list] : places) {
    if (list.size() > 1) {
      symbols_.push_back(std::move(list));
    }
  }
}

void Signature::check(std::span<const Datum> inputs, const std::vector<bool>& given) const {
  const auto is_given = [&](size_t i) { return given.empty() || given[i]; };
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [name, type] = inputs_[i];
    if (is_given(i) && !type.sequence) {
      expect_fit(inputs[i].tensor, type.dtype, type.shape, name);
    }
  }

  const auto size_at = [&](Place place) { return inputs[place.input].tensor.shape()[place.axis]; };
  for (const std::vector<Place>& places : symbols_) {
    const Place* first = nullptr;
    for (const Place& place : places) {
      if (!is_given(place.input)) {
        continue;
      }
      first = first != nullptr ? first : &place;
      if (size_at(place) != size_at(*first)) {
        const auto& [name, type] = inputs_[place.input];
        fail(ErrorCode::bad_argument, "input '{}' must be {}, where '{}' makes {} {}, but is {}",
             name, to_string(type), inputs_[first->input].name,
             to_string((*type.shape)[place.axis]), size_at(*first),
             to_string(inputs[place.input].tensor.shape()));
      }
    }
  }
}

}  // namespace trivet
