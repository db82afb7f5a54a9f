#include "backend/opencl/emitter.h"

#include <bit>

#include "base/checked.h"
#include "base/elements.h"
#include "base/integer.h"

namespace trivet::opencl {
namespace {

static_assert(kWalkAxes == kernels::kMaxAxes);

constexpr int64_t kLargestNumber = int64_t{1} << 30;

// So many adjacent items are served by one access to memory.
constexpr uint64_t kCoalescedItems = 32;

// A square with a shorter side than this would leave most of a group idle.
constexpr int kLeastTransposedSide = 8;

Kernel moving(const char* name) {
  return {name, {"movement.cl"}};
}

// The loop whose source elements are neighbours, if the copy is worth turning in local memory.
int find_transposed_loop(const Walk& walk, DataType dtype) {
  if (size_of(dtype) <= 4 && walk.strides[0][1] == 1 && walk.strides[0][0] > 1 &&
      walk.counts[0] >= kLeastTransposedSide) {
    for (int level = 1; level < walk.depth; ++level) {
      if (walk.strides[level][0] == 1 && walk.counts[level] >= kLeastTransposedSide) {
        return level;
      }
    }
  }
  return 0;
}

Axis axis_of(const WindowAxis& axis) {
  const int64_t steps = std::max(axis.input, axis.output) - 1;
  narrow(checked_multiply(steps, axis.stride) + (axis.kernel * axis.dilation) + axis.input +
         std::abs(axis.pad_begin) + std::abs(axis.pad_end));
  return {narrow(axis.input),    narrow(axis.output),    narrow(axis.kernel), narrow(axis.stride),
          narrow(axis.dilation), narrow(axis.pad_begin), narrow(axis.pad_end)};
}

}  // namespace

void Emitter::add(const Kernel& kernel, std::span<const std::byte> parameters, int64_t items,
                  int size, Operands operands) {
  if (narrow(items) > 0) {
    size = size > 0 ? size : turn().group_size(kernel);
    commands().list.push_back({.kernel = kernel,
                               .parameters = {parameters.begin(), parameters.end()},
                               .operands = std::move(operands),
                               .groups = static_cast<size_t>(ceil_divide<int64_t>(items, size)),
                               .group_size = static_cast<size_t>(size),
                               .source = &instruction()});
  }
}

// Each lane takes four elements or more. Lines that lie side by side keep enough of the group.
Lines Emitter::form_teams(const Kernel& kernel, const Shape& shape) const {
  const auto group = static_cast<uint64_t>(turn().group_size(kernel));
  const uint64_t neighbours = std::min({std::bit_ceil<uint64_t>(shape[2]), kCoalescedItems, group});
  const uint64_t lanes =
      std::clamp<uint64_t>(std::bit_floor<uint64_t>(shape[1] / 4), 1, group / neighbours);
  return {narrow(shape[0] * shape[2]), narrow(shape[1]), narrow(shape[2]), static_cast<int>(lanes)};
}

void Emitter::copy(const Shape& shape, DataType dtype, View from, const View& to) {
  if (element_count(shape) == 0) {
    return;
  }
  Walk walk = walk_over(shape, {from.strides, to.strides});
  const int turned = find_transposed_loop(walk, dtype);
  if (turned == 0) {
    return emit(moving("copy"), Copy{walk, element_bytes(dtype)}, count_quads(walk),
                {from.location, to.location});
  }
  const int rows = std::exchange(walk.counts[0], 1);
  const int columns = std::exchange(walk.counts[turned], 1);
  walk.size /= rows * columns;
  const int squares =
      ceil_divide<int>(rows, kTransposeSide) * ceil_divide<int>(columns, kTransposeSide);
  emit_groups(moving("transpose"),
              Transpose{walk, rows, columns, walk.strides[0][0], walk.strides[turned][1],
                        element_bytes(dtype)},
              int64_t{walk.size} * squares, turn().group_size(moving("transpose")),
              {from.location, to.location});
}

void Emitter::run_pass(const AxisPass& pass, const Array& x, Location y) {
  const auto count = static_cast<int64_t>(pass.indices.size());
  const Location indices = attach(Tensor::from({count}, pass.indices));
  if (pass.weights.empty()) {
    return gather(x, pass.axis, indices, DataType::i64, count, y);
  }
  const int64_t inner = product(x.shape, pass.axis + 1, x.shape.size());
  const int64_t size = product(x.shape, 0, pass.axis) * pass.size * inner;
  emit(moving("resample"),
       Resample{narrow(size), narrow(x.shape[pass.axis]), narrow(pass.size), narrow(inner),
                narrow(count / pass.size)},
       size, {x.location, indices, attach(make_tensor(DataType::f32, {count}, pass.weights)), y});
}

void Emitter::gather(const Array& x, size_t axis, Location indices, DataType index_type,
                     int64_t count, Location y) {
  const int64_t inner = product(x.shape, axis + 1, x.shape.size());
  const Walk walk = walk_over({product(x.shape, 0, axis), count, inner},
                              {{x.shape[axis] * inner, 0, 1}, {0, 1, 0}});
  emit(moving("gather"),
       Gather{walk, narrow(x.shape[axis]), narrow(inner), narrow(count), code_of(index_type),
              element_bytes(result().dtype)},
       walk.size, {x.location, indices, y, fault(x.shape[axis])});
}

Location Emitter::fault(int64_t axis_size) {
  std::vector<Commands::Check>& checks = commands().checks;
  checks.push_back({&instruction(), axis_size});
  return {kFaults, static_cast<int64_t>((checks.size() - 1) * sizeof(Fault))};
}

void Emitter::arithmetic(BinaryFunction function, const Shape& shape, const View& a, const View& b,
                         Location y, const Activation& activation) {
  const Walk walk = walk_over(shape, {a.strides, b.strides});
  const char* power = function == BinaryFunction::power ? " -DPOWER" : "";
  emit({"arithmetic", {"arithmetic.cl", option_for(activation) + power}},
       Elementwise{walk, shaping_of(activation), code_of(function)}, count_quads(walk),
       {a.location, b.location, y});
}

Location Emitter::weights(const Arrangement& arrangement, bool halved) {
  if (packed_ != nullptr) {
    const Location location = attach(*packed_);
    if (halved) {
      commands().halved.insert(location.buffer);
    }
    return location;
  }
  const Shape source = strides_of(arrangement.view);
  Shape shape;
  Shape strides;
  for (const int64_t axis : arrangement.axes) {
    shape.push_back(arrangement.view[axis]);
    strides.push_back(source[axis]);
  }
  if (make_walk<1>(shape, {&strides}).depth <= 1) {
    return input(1);
  }
  const Location arranged = temporary(shape, operand(1).dtype);
  copy(shape, operand(1).dtype, {input(1), strides}, dense(arranged, shape));
  return arranged;
}

Location Emitter::zero() {
  static const Tensor scalar = Tensor::zeros(DataType::i64, {});
  return attach(scalar);
}

Location Emitter::one() {
  static const Tensor scalar = Tensor::from<float>({}, {1});
  return attach(scalar);
}

int narrow(int64_t number) {
  if (number > kLargestNumber || number < -kLargestNumber) {
    fail(ErrorCode::limit, "it has a size or a distance of {}, and the limit on OpenCL is 2^30",
         number);
  }
  return static_cast<int>(number);
}

Walk walk_over(const Shape& shape, std::initializer_list<Shape> strides) {
  const Shape still(shape.size());
  std::array<const Shape*, 4> lists = {&still, &still, &still, &still};
  std::ranges::transform(strides, lists.begin(), [](const Shape& list) { return &list; });
  const kernels::Walk<4> loops = make_walk<4>(shape, lists);
  Walk walk{.depth = std::max(loops.depth, 1), .size = narrow(loops.size())};
  for (int level = 0; level < walk.depth; ++level) {
    walk.counts[level] = narrow(loops.loops[level].count);
    std::ranges::transform(loops.loops[level].strides, walk.strides[level], narrow);
  }
  return walk;
}

int64_t count_quads(const Walk& walk) {
  return walk.size == 0 ? 0 : walk.size / walk.counts[0] * ceil_divide(walk.counts[0], 4);
}

Shaping shaping_of(const Activation& activation) {
  return {as_built(activation).alpha, as_built(activation).beta};
}

Rounding rounding_of(const op::IntegerResult& result) {
  const Levels levels = is_float(result.dtype) ? Levels{} : levels_of(result);
  return {levels.zero_point, levels.low, levels.high, code_of(result.dtype)};
}

Windows windows_of(const Site& site, const std::vector<WindowAxis>& axes) {
  const auto from_end = [&](size_t i) {
    return axis_of(i < axes.size() ? axes[axes.size() - 1 - i] : WindowAxis{});
  };
  return {.volume = {from_end(2), from_end(1), from_end(0)},
          .images = narrow(site.operand(0).shape.front()),
          .channels = narrow(site.result().shape.back())};
}

int64_t count_spots(const Windows& windows, int channels, int pixels) {
  const Volume& volume = windows.volume;
  return int64_t{windows.images} * volume.z.output * volume.y.output *
         ceil_divide(volume.x.output, pixels) * ceil_divide(windows.channels, channels);
}

}  // namespace trivet::opencl
