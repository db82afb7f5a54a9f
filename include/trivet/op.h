// A core operator with its attributes, such as `Conv{.groups = 2}`. The attribute structs are in
// trivet/operators/, each with the operands that it takes; those in [brackets] may be absent.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <utility>

#pragma GCC visibility push(default)
namespace trivet {

// What an operator does: its name, shape rule and reference loop.
struct OpKind;

template <class T>
concept Operator = std::same_as<decltype(T::kind), const OpKind>;

// Immutable, and cheap to copy.
class Op {
 public:
  template <Operator T>
  Op(T attributes)  // NOLINT(google-explicit-constructor)
      : kind_(&T::kind), attributes_(std::make_shared<const T>(std::move(attributes))) {}

  template <Operator T>
  bool is() const {
    return kind_ == &T::kind;
  }

  // The attributes, or null if this is another operator.
  template <Operator T>
  const T* as() const {
    return is<T>() ? static_cast<const T*>(attributes_.get()) : nullptr;
  }

  const char* name() const;

  // Internal.
  const OpKind& kind() const { return *kind_; }
  const void* attributes() const { return attributes_.get(); }

 private:
  const OpKind* kind_;
  std::shared_ptr<const void> attributes_;
};

// "Conv{strides=[2, 2], groups=32}". It shows every attribute that is not at its default, exactly,
// so operators without subgraphs are equal if their texts are.
std::string to_string(const Op& op);

}  // namespace trivet
#pragma GCC visibility pop
