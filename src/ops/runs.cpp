#include "ops/runs.h"

#include <algorithm>
#include <cstring>

#include "base/convert.h"
#include "ops/geometry.h"

namespace trivet {
namespace {

// A few runs of this many doubles stay in the first-level cache.
constexpr int64_t kLongestRun = 1024;

// A transpose copies strips of this many columns, so that the lines that one row brings into the
// cache are still there for the next.
constexpr int64_t kStripWidth = 32;

struct Axis {
  int64_t size = 1;
  size_t innermost = 0;  // of the shape's axes that it stands for
  int64_t position = 0;
};

// The axes of `shape`, without those of size 1, and joined where every tensor is contiguous.
std::vector<Axis> merged_axes(const Shape& shape, const std::vector<Shape>& strides) {
  std::vector<Axis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) {
      continue;
    }
    const auto continues = [&](const Shape& list) {
      return list[axes.back().innermost] == list[axis] * shape[axis];
    };
    if (axes.empty() || !std::ranges::all_of(strides, continues)) {
      axes.emplace_back();
    }
    axes.back().size *= shape[axis];
    axes.back().innermost = axis;
  }
  return axes;
}

void copy_run(DataType dtype, const std::byte* from, Run source, std::byte* to, Run destination,
              int64_t count) {
  with_element_type(dtype, [=]<class Stored>(Stored) {
    constexpr auto kSize = static_cast<int64_t>(sizeof(Stored));
    if (source.step == 1 && destination.step == 1) {
      std::copy_n(from + (source.first * kSize), count * kSize, to + (destination.first * kSize));
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + (destination[i] * kSize), from + (source[i] * kSize), kSize);
    }
  });
}

}  // namespace

template <WideType T>
void read_run(const Tensor& tensor, Run run, int64_t count, std::vector<T>& values) {
  values.resize(count);
  with_element_type(tensor.dtype(), [&]<class Stored>(Stored stored) {
    const std::byte* data = tensor.data();
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&stored, data + (run[i] * sizeof(Stored)), sizeof(Stored));
      values[i] = convert<T>(stored);
    }
  });
}

template <WideType T>
void write_run(const std::vector<T>& values, Tensor& tensor, Run run) {
  with_element_type(tensor.dtype(), [&]<class Stored>(Stored stored) {
    std::byte* data = tensor.data();
    for (Run place = run; const T value : values) {
      stored = convert<Stored>(value);
      std::memcpy(data + (place.first * sizeof(Stored)), &stored, sizeof(Stored));
      place.first += place.step;
    }
  });
}

template void read_run(const Tensor&, Run, int64_t, std::vector<double>&);
template void read_run(const Tensor&, Run, int64_t, std::vector<int64_t>&);
template void read_run(const Tensor&, Run, int64_t, std::vector<uint64_t>&);
template void write_run(const std::vector<double>&, Tensor&, Run);
template void write_run(const std::vector<int64_t>&, Tensor&, Run);
template void write_run(const std::vector<uint64_t>&, Tensor&, Run);

void for_each_run(const Shape& shape, const std::vector<Shape>& strides, const RunVisitor& visit) {
  if (std::ranges::count(shape, 0) > 0) {
    return;
  }
  std::vector<Axis> axes = merged_axes(shape, strides);
  std::vector<Run> runs(strides.size());
  if (axes.empty()) {
    visit(runs, 1);
    return;
  }
  const auto move_by = [&](Axis& axis, int64_t distance) {
    axis.position += distance;
    for (size_t i = 0; i < runs.size(); ++i) {
      runs[i].first += distance * strides[i][axis.innermost];
    }
  };
  Axis& last = axes.back();
  for (size_t i = 0; i < runs.size(); ++i) {
    runs[i].step = strides[i][last.innermost];
  }
  while (axes.front().position < axes.front().size) {
    const int64_t count = std::min(last.size - last.position, kLongestRun);
    visit(runs, count);
    move_by(last, count);
    for (size_t i = axes.size() - 1; i > 0 && axes[i].position == axes[i].size; --i) {
      move_by(axes[i], -axes[i].size);
      move_by(axes[i - 1], 1);
    }
  }
}

Lanes::Lanes(const Shape& shape, size_t axis)
    : outer(element_count(std::span(shape).first(axis))),
      length(shape[axis]),
      inner(element_count(std::span(shape).subspan(axis + 1))) {}

void copy_view(const Shape& shape, const Tensor& from, const StridedPart& source, Tensor& to,
               const StridedPart& destination) {
  for_each_run(shape, {source.strides, destination.strides}, [&](auto runs, int64_t count) {
    copy_run(to.dtype(), from.data(), {source.first + runs[0].first, runs[0].step}, to.data(),
             {destination.first + runs[1].first, runs[1].step}, count);
  });
}

void permute(const Tensor& x, const std::vector<size_t>& axes, Tensor& result) {
  const Shape strides = strides_of(x.shape());
  StridedPart source;
  for (const size_t axis : axes) {
    source.strides.push_back(strides[axis]);
  }
  StridedPart destination{.strides = strides_of(result.shape())};
  Shape strip = result.shape();
  if (axes.empty() || source.strides.back() == 1 || result.size() == 0) {
    copy_view(strip, x, source, result, destination);
    return;
  }
  for (const int64_t width = strip.back(); destination.first < width;) {
    strip.back() = std::min(width - destination.first, kStripWidth);
    source.first = destination.first * source.strides.back();
    copy_view(strip, x, source, result, destination);
    destination.first += strip.back();
  }
}

Tensor permuted(const Tensor& x, const std::vector<size_t>& axes) {
  Shape shape;
  for (const size_t axis : axes) {
    shape.push_back(x.shape()[axis]);
  }
  Tensor result(x.dtype(), shape);
  permute(x, axes, result);
  return result;
}

void take(const Tensor& x, size_t axis, const std::vector<int64_t>& indices, Tensor& result,
          const Tensor* filler) {
  constexpr uint64_t kZero = 0;
  const auto* fill =
      filler != nullptr ? filler->data() : reinterpret_cast<const std::byte*>(&kZero);
  const Lanes lanes(x.shape(), axis);
  Run destination;
  for (int64_t outer = 0; destination.first < result.size(); ++outer) {
    for (size_t i = 0; i < indices.size();) {
      const int64_t index = indices[i];
      int64_t count = lanes.inner;
      for (++i; i < indices.size() && index >= 0 && indices[i] == indices[i - 1] + 1; ++i) {
        count += lanes.inner;  // neighbouring slices go in one copy
      }
      const Run source =
          index < 0 ? Run{.step = 0} : Run{.first = ((outer * lanes.length) + index) * lanes.inner};
      copy_run(x.dtype(), index < 0 ? fill : x.data(), source, result.data(), destination, count);
      destination.first += count;
    }
  }
}

void join(std::span<const Tensor> parts, size_t axis, Tensor& result) {
  const Lanes lanes(result.shape(), axis);
  std::byte* destination = result.data();
  for (int64_t outer = 0; outer < lanes.outer && result.size() > 0; ++outer) {
    for (const Tensor& part : parts) {
      const size_t bytes = part.shape()[axis] * lanes.inner * size_of(result.dtype());
      destination = std::copy_n(part.data() + (outer * bytes), bytes, destination);
    }
  }
}

}  // namespace trivet
