// How far one result is from another, and what else is in it.
#pragma once

#include "ops/op_kind.h"

namespace trivet {

// As trivet/verify.h defines an error.
double error_of(const Tensor& found, const Tensor& expected);
double error_of(const Datum& found, const Datum& expected);

// The largest of those of several results.
double worst_error(std::span<const Datum> found, std::span<const Datum> expected);

// What stays the same however the elements are ordered.
struct Summary {
  int64_t count = 0;
  double mean_size = 0;  // of those that are finite
  double largest_size = 0;
  bool has_nan = false;
  bool has_infinity = false;

  bool resembles(const Summary& other, double tolerance) const;
};

Summary summarize(const Tensor& tensor);

}  // namespace trivet
