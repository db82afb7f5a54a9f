#include "cli/inputs.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "cli/text.h"
#include "compiler/measure/samples.h"
#include "trivet/floats.h"
#include "trivet/language_model.h"

namespace trivet::cli {
namespace {

constexpr size_t kMaxListLength = 200;

// Sizes that the model calls by one name, but that may differ, are "length", "length#2" and so on.
std::string name_in_model(const Dim& symbol) {
  const std::string text = to_string(symbol);
  return text.substr(0, text.rfind('#'));
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool fits(const Shape& shape, const Dims& dims) {
  return std::ranges::equal(shape, dims, [](int64_t size, const Dim& dim) {
    return !dim.is_known() || dim.value() == size;
  });
}

template <class Items, class Describe>
std::string list(const Items& items, const Describe& describe_item) {
  std::string text;
  for (const auto& item : items) {
    text += (text.empty() ? "" : ", ") + describe_item(item);
  }
  return text.empty() ? "none" : abridge(text, kMaxListLength);
}

}  // namespace

Inputs::Inputs(const Program& program, const CommonOptions& common)
    : entry_point_(program.entry_point(common.entry_point)),
      metadata_(program.metadata()),
      is_language_model_(is_language_model(program)) {
  for (const TensorInfo& info : entry_point_.inputs) {
    const ValueType type = type_of(info);
    slots_.push_back({.name = info.name,
                      .info = &info,
                      .declared = type,
                      .type = type,
                      .required = !info.optional});
  }
  for (const ShapeOption& option : common.shapes) {
    with_context([] { return "--shape"; }, [&] { apply(option); });
  }
}

Inputs::Slot* Inputs::find(std::string_view name) {
  const auto found = std::ranges::find(slots_, name, &Slot::name);
  return found == slots_.end() ? nullptr : &*found;
}

void Inputs::fail_unknown(std::string_view name) const {
  fail(ErrorCode::bad_argument, "the model has no input called '{}'; its inputs are: {}", name,
       list(slots_, [](const Slot& slot) { return slot.name + " " + to_string(slot.declared); }));
}

void Inputs::apply(const ShapeOption& option) {
  Slot* slot = find(option.name);
  if (option.name.empty()) {
    if (std::ranges::count(slots_, true, &Slot::required) != 1) {
      fail(ErrorCode::bad_argument, "say which input it is for, as in NAME=1x128");
    }
    slot = &*std::ranges::find(slots_, true, &Slot::required);
  }
  if (slot != nullptr) {
    with_context([&] { return fmt::format("input '{}'", slot->name); },
                 [&] { settle_shape(*slot, option.sizes); });
  } else if (option.sizes.size() != 1 || !settle_size(Dim::symbol(option.name), option.sizes[0])) {
    fail_unknown(option.name);
  }
}

void Inputs::settle_shape(Slot& slot, const Shape& shape) {
  if (std::optional<Dims>& dims = slot.type.shape) {
    const std::string declared = to_string(*slot.declared.shape);
    const std::string settled = to_string(*dims);
    if (fits(shape, *dims)) {
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        settle_size((*dims)[axis], shape[axis]);
      }
    }
    // A name that two axes share may have made the shape misfit only now.
    if (!fits(shape, *dims)) {
      fail(ErrorCode::bad_argument, "expected the shape {}{}, but found {}", declared,
           settled == declared ? "" : ", here " + settled, to_string(shape));
    }
  }
  slot.type.shape = to_dims(shape);
}

// Returns whether any input had that free size. `symbol` is a copy, since its original is replaced.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
bool Inputs::settle_size(Dim symbol, int64_t size) {
  if (!symbol.is_symbol()) {
    return false;
  }
  sizes_by_name_.try_emplace(name_in_model(symbol), size);
  bool found = false;
  for (Slot& slot : slots_) {
    if (slot.type.shape) {
      found = found || std::ranges::count(*slot.type.shape, symbol) > 0;
      std::ranges::replace(*slot.type.shape, symbol, Dim(size));
    }
  }
  return found;
}

// Both names and paths may hold '=', so the model and the disk decide where an argument splits.
std::vector<Inputs::Item> Inputs::read_argument(const std::string& argument) {
  Slot* named = nullptr;
  std::string path = argument;
  for (Slot& slot : slots_) {
    if (argument.starts_with(slot.name + '=')) {
      const std::string rest = argument.substr(slot.name.size() + 1);
      if (is_file(rest) || (named == nullptr && !is_file(argument))) {
        named = &slot;
        path = rest;
      }
    }
  }
  const size_t equals = argument.find('=');
  if (named == nullptr && !is_file(path) && equals != std::string::npos &&
      is_file(argument.substr(equals + 1))) {
    fail_unknown(argument.substr(0, equals));
  }

  std::vector<io::InputData> contents = io::read_input_file(path);
  if (named != nullptr && contents.size() > 1) {
    std::erase_if(contents, [&](const io::InputData& data) { return data.name != named->name; });
    if (contents.empty()) {
      fail(ErrorCode::bad_argument, "'{}' holds several arrays, and none is called '{}'", path,
           named->name);
    }
  }
  std::vector<Item> items;
  for (io::InputData& data : contents) {
    Slot* slot = named != nullptr ? named : find(data.name);
    // numpy.savez calls the arrays that it is given without names arr_0, arr_1 and so on.
    if (slot == nullptr && data.archived && !data.name.starts_with("arr_")) {
      with_context([&] { return fmt::format("'{}'", path); }, [&] { fail_unknown(data.name); });
    }
    items.push_back({.path = path, .data = std::move(data), .slot = slot});
  }
  return items;
}

// Optional inputs take their turn only if the required ones cannot take everything.
void Inputs::place_in_order(std::vector<Item>& items) {
  std::vector<Slot*> open;
  for (Slot& slot : slots_) {
    if (std::ranges::count(items, &slot, &Item::slot) == 0) {
      open.push_back(&slot);
    }
  }
  if (std::ranges::count(items, nullptr, &Item::slot) <=
      std::ranges::count(open, true, &Slot::required)) {
    std::erase_if(open, [](const Slot* slot) { return !slot->required; });
  }
  auto next = open.begin();
  for (Item& item : items) {
    if (item.slot == nullptr) {
      if (next == open.end()) {
        fail(ErrorCode::bad_argument, "no input is left for '{}': the model has {}; see --each",
             item.path, count_of(slots_.size(), "input"));
      }
      item.slot = *next++;
    }
  }
}

Tensor Inputs::make_tensor(const Item& item, const InputOptions& options) const {
  const TensorInfo& info = *item.slot->info;
  const auto* array = std::get_if<Tensor>(&item.data.content);
  if (array != nullptr && info.quantization && is_float(array->dtype())) {
    if (!options.floats) {
      fail(ErrorCode::bad_argument, "expected quantised {}, but the array is {}; see --floats",
           name_of(info.dtype), name_of(array->dtype()));
    }
    return quantize_input(*array, info);
  }
  ValueType type = item.slot->type;
  if (info.quantization) {
    type.quantization = std::make_shared<const Quantization>(*info.quantization);
  }
  const bool follows_model = std::holds_alternative<io::PictureFile>(item.data.content) &&
                             !options.picture.normalises() &&
                             (info.quantization || is_float(info.dtype));
  return io::make_input(item.data, type,
                        follows_model
                            ? io::with_own_normalisation(options.picture, metadata_, info.name)
                            : options.picture);
}

void Inputs::fill(const Item& item, const InputOptions& options) {
  Slot& slot = *item.slot;
  if (slot.tensor) {
    fail(ErrorCode::bad_argument, "input '{}' is given twice", slot.name);
  }
  with_context([&] { return fmt::format("input '{}' from '{}'", slot.name, item.path); },
               [&] {
                 slot.tensor = make_tensor(item, options);
                 settle_shape(slot, slot.tensor->shape());
               });
}

void Inputs::read(const InputOptions& options) {
  std::vector<Item> items;
  for (const std::string& argument : options.files) {
    std::ranges::move(read_argument(argument), std::back_inserter(items));
  }
  place_in_order(items);
  const auto is_picture = [](const Item& item) {
    return std::holds_alternative<io::PictureFile>(item.data.content);
  };
  if (options.picture != ImageOptions{} && std::ranges::none_of(items, is_picture)) {
    fail(
        ErrorCode::bad_argument,
        "--scale, --mean, --std, --bgr, --fit and --padding are for pictures, and no input is one");
  }
  for (const Item& item : items) {
    fill(item, options);
  }
}

void Inputs::make_up() {
  for (Slot& slot : slots_) {
    if (slot.tensor || !slot.required) {
      continue;
    }
    if (!slot.type.shape) {
      fail(ErrorCode::bad_argument,
           "the model does not state the shape of input '{}'; give --shape", slot.name);
    }
    Shape shape;
    for (const Dim& dim : *slot.type.shape) {
      const int64_t usual = assumed_size(shape.size());
      const auto namesake = sizes_by_name_.find(name_in_model(dim));
      const int64_t assumed = namesake != sizes_by_name_.end() ? namesake->second : usual;
      shape.push_back(dim.is_known() ? dim.value() : assumed);
      assumed_sizes_ = assumed_sizes_ || !dim.is_known();
      settle_size(dim, shape.back());
    }
    slot.tensor = is_language_model_ ? Tensor::zeros(slot.type.dtype, std::move(shape))
                                     : made_up_tensor(slot.type.dtype, std::move(shape));
  }
}

NamedTensors Inputs::tensors() const {
  NamedTensors tensors;
  for (const Slot& slot : slots_) {
    if (slot.tensor) {
      tensors.push_back({.name = slot.name, .tensor = *slot.tensor});
    } else if (slot.required) {
      fail(ErrorCode::bad_argument, "input '{}' is missing: give a file that holds {}", slot.name,
           to_string(slot.type));
    }
  }
  return tensors;
}

std::string Inputs::describe() const {
  return cli::describe(tensors()) + (assumed_sizes_ ? " (free sizes assumed; see --shape)" : "");
}

Json Inputs::json() const {
  return Json::array(tensors(), [](const NamedTensor& input) {
    return Json::object({{"name", input.name},
                         {"dtype", name_of(input.tensor.dtype())},
                         {"shape", Json::array(input.tensor.shape())}});
  });
}

ValueType type_of(const TensorInfo& info) {
  ValueType type{.dtype = info.dtype, .shape = info.shape};
  if (type.shape) {
    std::ranges::replace_if(*type.shape, &Dim::is_anonymous, Dim::unknown());
  }
  return type;
}

std::string describe(const NamedTensors& tensors) {
  return list(tensors, [](const NamedTensor& named) {
    return named.name + " " + name_of(named.tensor.dtype()) + to_string(named.tensor.shape());
  });
}

}  // namespace trivet::cli
