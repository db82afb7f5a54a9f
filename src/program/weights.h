// The constants of a Program under assembly: which tensor holds each, and in what order.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "backend/form.h"

namespace trivet {

class Weights {
 public:
  enum class Source : uint8_t {
    transient,  // a constant's elements must be copied
    lasting,    // they keep their own memory alive, and are aligned
  };

  explicit Weights(Source source) : source_(source) {}

  // The constant's elements, for as long as the Program needs them.
  std::shared_ptr<const Tensor> keep(const Constant& constant);

  // Notes that a backend keeps it so.
  void add(const Constant& constant, const Form& form);

  // Where a file finds the constant: in its kept elements, in a form that only reorders it, or
  // else in a copy that no run reads.
  Form original(const Constant& constant) const;

  bool is_read_at_run(const Tensor& tensor) const { return read_.contains(&tensor); }
  size_t bytes_read_at_run() const;

 private:
  Source source_;
  std::unordered_set<const Tensor*> read_;
  std::unordered_map<const void*, Form> originals_;  // by the constants' identities
};

}  // namespace trivet
