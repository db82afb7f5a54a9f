// Copies a FlatBuffer's strings and vectors out. Many tables may refer to one, so that a small
// file could stand for any amount of memory; this counts what it copies.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstring>

#include "base/error.h"
#include "trivet/tensor.h"

namespace trivet::file {

class Copier {
 public:
  explicit Copier(size_t structure_bytes) : left_(kMostGrowth * structure_bytes) {}

  // What is absent is empty.
  std::string text(const flatbuffers::String* string) {
    charge(string);
    return string != nullptr ? string->str() : "";
  }

  template <class T>
  auto items(const flatbuffers::Vector<T>* vector) {
    charge(vector);
    using Items = std::vector<typename flatbuffers::Vector<T>::return_type>;
    return vector != nullptr ? Items(vector->begin(), vector->end()) : Items();
  }

  // The verifier lets 64-bit numbers lie on any multiple of four.
  Shape integers(const flatbuffers::Vector<int64_t>* vector) {
    charge(vector);
    Shape numbers(vector != nullptr ? vector->size() : 0);
    if (!numbers.empty()) {
      std::memcpy(numbers.data(), vector->Data(), numbers.size() * sizeof(int64_t));
    }
    return numbers;
  }

  std::vector<std::string> texts(
      const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* vector) {
    std::vector<std::string> strings;
    for (const flatbuffers::String* string : items(vector)) {
      strings.push_back(text(string));
    }
    return strings;
  }

 private:
  static constexpr size_t kMostGrowth = 64;

  template <class T>
  void charge(const flatbuffers::Vector<T>* vector) {
    const size_t bytes = vector != nullptr ? vector->size() * sizeof(T) : 0;
    if (bytes > left_) {
      fail(ErrorCode::malformed, "its tables share their contents");
    }
    left_ -= bytes;
  }

  size_t left_;
};

}  // namespace trivet::file
