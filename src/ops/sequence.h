// A list of tensors as a value. Copies share the list and each sees its own first so many, so both
// copying and appending take constant time, and a loop that builds a sequence is linear.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "trivet/tensor.h"

namespace trivet {

// A sequence and its copies belong to one thread at a time.
class Sequence {
 public:
  Sequence() = default;
  Sequence(std::initializer_list<Tensor> tensors) : Sequence(std::vector(tensors)) {}
  explicit Sequence(std::vector<Tensor> tensors)
      : size_(tensors.size()), list_(std::make_shared<std::vector<Tensor>>(std::move(tensors))) {
    for (const Tensor& tensor : *list_) {
      byte_size_ += tensor.byte_size();
    }
  }

  size_t size() const { return size_; }
  size_t byte_size() const { return byte_size_; }  // of all its tensors
  const Tensor& operator[](size_t i) const { return (*list_)[i]; }

  std::vector<Tensor> to_vector() const {
    return size_ == 0 ? std::vector<Tensor>() : std::vector(list_->begin(), list_->begin() + size_);
  }

  void push_back(Tensor tensor) {
    if (list_ == nullptr || list_->size() != size_) {  // a copy has appended already
      *this = Sequence(to_vector());
    }
    byte_size_ += tensor.byte_size();
    list_->push_back(std::move(tensor));
    ++size_;
  }

  void clear() { *this = Sequence(); }

 private:
  size_t size_ = 0;
  size_t byte_size_ = 0;
  std::shared_ptr<std::vector<Tensor>> list_;
};

}  // namespace trivet
