// Operators that join, cut, reorder and pad tensors.
#include <algorithm>

#include "base/convert.h"
#include "import/tflite/lowerings/parts.h"
#include "import/tflite/table.h"
#include "ops/geometry.h"

namespace trivet::tflite {
namespace {

// The inputs, each at the result's scale.
Terms parts_to_join(Call& call) {
  const std::optional<Quantization> common = quantization_of(call.declared_output());
  Terms parts = call.raw_inputs();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (const Stored part = call.stored(i);
        common && part.quantization && part.quantization != common) {
      parts[i] = call.store(part.real());
    }
  }
  return parts;
}

Items concatenation(Call& call) {
  const auto& options = call.options<schema::ConcatenationOptions>();
  const Term joined = concat(parts_to_join(call), options.axis());
  if (options.fused_activation_function() == schema::Activation::NONE) {
    return joined;
  }
  return call.activated(Stored{joined, quantization_of(call.declared_output())}.real(),
                        options.fused_activation_function());
}

Items pack(Call& call) {
  return stack(parts_to_join(call), call.options<schema::PackOptions>().axis());
}

Items unpack(Call& call) {
  const int64_t axis = call.options<schema::UnpackOptions>().axis();
  const auto count = static_cast<int64_t>(call.output_count());
  const Term x = call.raw(0);
  expect(!differ(x.dim(axis), count), "an axis of size {} does not give {} results",
         to_string(x.dim(axis)), count);
  Terms slices;
  for (int64_t i = 0; i < count; ++i) {
    slices.push_back(x.slice(axis, i, i + 1).squeeze({axis}));
  }
  return slices;
}

Items split_evenly(Call& call) {
  const int64_t axis = call.known_integer(0, "an axis");
  const auto count = static_cast<int64_t>(call.output_count());
  const Term x = call.raw(1);
  expect(count > 0 && (!x.dim(axis).is_known() || x.dim(axis).value() % count == 0),
         "an axis of size {} does not split into {} equal parts", to_string(x.dim(axis)), count);
  const Term size = x.size(axis) / count;
  Terms parts;
  for (int64_t i = 0; i < count; ++i) {
    parts.push_back(x.slice(axis, size * i, size * (i + 1)));
  }
  return parts;
}

// One size may be -1, for whatever is left.
Items split_by_sizes(Call& call) {
  const int64_t axis = call.known_integer(2, "an axis");
  const Term x = call.raw(0);
  const Term given = call.raw(1).cast(DataType::i64).reshape({call.output_count()});
  const Term rest = x.size(axis) - maximum(given, 0).reduce(Reduction::sum, 0);
  const Term sizes = where(given < 0, rest, given);
  Terms parts;
  Term start = integer_list(call.graph(), {0});
  for (size_t i = 0; i < call.output_count(); ++i) {
    const Term end = start + sizes.slice(0, i, i + 1);
    parts.push_back(x.slice(axis, start, end));
    start = end;
  }
  const std::optional<double> total = start.known_scalar();
  expect(!total || !differ(x.dim(axis), convert<int64_t>(*total)),
         "the sizes do not add up to the axis's, {}", to_string(x.dim(axis)));
  return parts;
}

// As far as the bounds and the sizes are known now.
void expect_inside(Term x, Term starts, Term sizes) {
  const Shape firsts = starts.known_integers().value_or(Shape());
  const Shape counts = sizes.known_integers().value_or(Shape());
  for (size_t axis = 0; axis < std::min(firsts.size(), counts.size()); ++axis) {
    const Dim size = x.dim(static_cast<int64_t>(axis));
    const int64_t first = firsts[axis];
    const int64_t count = counts[axis];
    expect(first >= 0 && count >= -1 &&
               (!size.is_known() || std::max<int64_t>(count, 0) <= size.value() - first),
           "{} elements from index {} do not lie within axis {}, of size {}", count, first, axis,
           to_string(size));
  }
}

Items slice(Call& call) {
  const Term starts = call.raw(1).cast(DataType::i64);
  const Term sizes = call.raw(2).cast(DataType::i64);
  const Term ends = where(sizes < 0, kEnd, starts + sizes);
  return move_parts(call, [&](Term x) {
    expect_inside(x, starts, sizes);
    return emit(op::Slice{}, {x, starts, ends});
  });
}

// The cuts of a STRIDED_SLICE, in the order of Slice's operands, and the axes that then go and
// come.
struct Cuts {
  Arguments starts;
  Arguments ends;
  Arguments axes;
  Arguments steps;
  std::vector<std::pair<int64_t, Term>> picks;  // single indices that are computed at run
  Axes dropped;
  Axes added;

  void add(int64_t axis, const Argument& start, const Argument& end, const Argument& step) {
    starts.push_back(start);
    ends.push_back(end);
    axes.emplace_back(axis);
    steps.push_back(step);
  }

  Term apply(Term x) const {
    Graph& graph = x.graph();
    if (!axes.empty()) {
      x = emit(op::Slice{},
               {x, join(graph, starts), join(graph, ends), join(graph, axes), join(graph, steps)});
    }
    for (const auto& [axis, index] : picks) {
      x = x.gather(index, axis);
    }
    return x.squeeze(dropped).unsqueeze(added);
  }
};

void add_cut(Call& call, Term x, int64_t entry, int64_t axis, Cuts& cuts) {
  const auto& options = call.options<schema::StridedSliceOptions>();
  const auto is_set = [&](int32_t mask) { return ((mask >> entry) & 1) != 0; };
  const auto operand = [&](size_t i) {
    return call.raw(i).cast(DataType::i64).slice(0, entry, entry + 1);
  };
  const Term step = operand(3);
  const Term rising = step > 0;
  const Term start = is_set(options.begin_mask()) ? where(rising, step.like(0), -1) : operand(1);
  // A cut that falls from before the first element is empty, where Slice would start at that one.
  const auto ending_at = [&](Term end) {
    if (step.known_scalar().value_or(-1) > 0 || start.known_scalar().value_or(-2) >= -1) {
      return end;
    }
    return where(~rising & (start < 0 - x.size(axis)), 0, end);
  };
  if (is_set(options.shrink_axis_mask())) {
    if (const std::optional<double> index = start.known_scalar()) {
      cuts.add(axis, start, *index == -1 ? Argument(kEnd) : Argument(start + 1), 1);
    } else {
      cuts.picks.emplace_back(axis, start);
    }
    cuts.dropped.push_back(axis);
  } else if (!is_set(options.end_mask())) {
    cuts.add(axis, start, ending_at(options.offset() ? start + operand(2) : operand(2)), step);
  } else if (start.known_scalar() != 0 || step.known_scalar() != 1) {
    cuts.add(axis, start, ending_at(where(rising, integer_list(call.graph(), {kEnd}), -kEnd)),
             step);
  }
}

Cuts cuts_of(Call& call, Term x) {
  constexpr int64_t kMaskBits = 32;
  const auto& options = call.options<schema::StridedSliceOptions>();
  const Dim length = call.raw(1).dim(0);
  if (!length.is_known() || length.value() >= kMaskBits) {
    fail(ErrorCode::unsupported, "a list of {} bounds", to_string(length));
  }
  call.ignore_input(2);  // masks may leave nothing to read of them
  call.ignore_input(3);
  const int64_t count = length.value();
  const auto is_set = [](int32_t mask, int64_t entry) { return ((mask >> entry) & 1) != 0; };
  Cuts cuts;
  int64_t axis = 0;
  for (int64_t entry = 0; entry < count; ++entry) {
    if (is_set(options.ellipsis_mask(), entry)) {
      int64_t later_axes = 0;
      for (int64_t later = entry + 1; later < count; ++later) {
        later_axes += is_set(options.new_axis_mask(), later) ? 0 : 1;
      }
      axis = std::max(axis, static_cast<int64_t>(x.rank()) - later_axes);
    } else if (is_set(options.new_axis_mask(), entry)) {
      cuts.added.push_back(axis - std::ssize(cuts.dropped) + std::ssize(cuts.added));
    } else {
      add_cut(call, x, entry, axis++, cuts);
    }
  }
  return cuts;
}

Items strided_slice(Call& call) {
  return move_parts(call, [&](Term x) { return cuts_of(call, x).apply(x); });
}

Items transpose(Call& call) {
  const Axes listed = call.known_list(1, "an order of axes");
  return move_parts(call, [&](Term x) {
    const std::vector<size_t> axes = normalize_axes(listed, x.rank());
    expect(axes.size() == x.rank(), "it orders {} axes, not {}", axes.size(), x.rank());
    return x.transpose({axes.begin(), axes.end()});
  });
}

Items reverse(Call& call) {
  Term x = call.raw(0);
  for (const int64_t axis : call.known_list(1, "a list of axes")) {
    x = x.reversed(axis);
  }
  return x;
}

Items tile(Call& call) {
  return emit(op::Tile{}, {call.raw(0), call.raw(1)});
}

// From a pair for each axis to the beginnings, then the ends.
Term listed_pads(Call& call) {
  return call.raw(1).transpose({1, 0}).as_list();
}

Items pad(Call& call) {
  const Term fill = call.has_input(2) ? call.raw(2).as_scalar() : call.zero_of_output();
  return emit(op::Pad{}, {call.raw(0), listed_pads(call), fill});
}

Items mirror_pad(Call& call) {
  Term x = call.raw(0);
  if (call.options<schema::MirrorPadOptions>().mode() == schema::MirrorPadMode::REFLECT) {
    return emit(op::Pad{.mode = op::PadMode::reflect}, {x, listed_pads(call)});
  }
  // The edge is repeated too.
  for (int64_t axis = 0; std::cmp_less(axis, x.rank()); ++axis) {
    const Term pads = call.raw(1).cast(DataType::i64).gather(axis);
    if (pads.known_integers() != Shape{0, 0}) {
      const Term size = x.size(axis);
      x = concat({x.slice(axis, 0, pads.gather(0)).reversed(axis), x,
                  x.slice(axis, size - pads.gather(1), size).reversed(axis)},
                 axis);
    }
  }
  return x;
}

// Puts a value between neighbouring elements.
Items dilate(Call& call) {
  const Shape factors = call.known_list(1, "a list of dilations");
  const Term fill = call.raw(2).as_scalar();
  Term x = call.raw(0);
  for (int64_t axis = 0; axis < std::ssize(factors); ++axis) {
    expect(factors[axis] > 0, "a dilation must be positive, not {}", factors[axis]);
    const int64_t gap = factors[axis] - 1;
    const Term spaced = emit(op::Pad{}, {x.unsqueeze({axis + 1}), join(call.graph(), {0, gap}),
                                         fill, join(call.graph(), {axis + 1})});
    const Term size = x.size(axis) * factors[axis];
    x = spaced.reshape({x.sizes(0, axis), size, x.sizes(axis + 1)}).slice(axis, 0, size - gap);
  }
  return x;
}

constexpr Lowering kLowerings[] = {
    {"CONCATENATION", concatenation},
    {"DILATE", dilate, "The dilations must be constant"},
    {"MIRROR_PAD", mirror_pad},
    {"PACK", pack},
    {"PAD", pad},
    {"PADV2", pad},
    {"REVERSE_V2", reverse, "The axes must be constant"},
    {"SLICE", slice},
    {"SPLIT", split_evenly, "The axis must be constant"},
    {"SPLIT_V", split_by_sizes, "The axis must be constant"},
    {"STRIDED_SLICE", strided_slice},
    {"TILE", tile},
    {"TRANSPOSE", transpose, "The order must be constant"},
    {"UNPACK", unpack},
};

}  // namespace

Lowerings movement_lowerings() {
  return kLowerings;
}

}  // namespace trivet::tflite
