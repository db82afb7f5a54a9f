// Gathers the inputs of one run, from files and --shape, making up the rest if asked.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/json.h"
#include "cli/commands.h"
#include "io/input_file.h"

namespace trivet::cli {

// Each shape that is settled also settles the named sizes that it shares with other inputs. The
// program must outlive this.
class Inputs {
 public:
  Inputs(const Program& program, const CommonOptions& common);

  // The one that they are for.
  const EntryPoint& entry_point() const { return entry_point_; }

  void read(const InputOptions& options);

  // Fills the required inputs that have nothing yet, as `made_up_tensor` does. A
  // language model gets zeros, with which its tokens come first in the cache.
  void make_up();

  // Whether `make_up` had to choose a free size.
  bool assumed_sizes() const { return assumed_sizes_; }

  // In the model's order. Throws if a required input has nothing.
  NamedTensors tensors() const;

  // Their names and types, and a note if sizes were assumed.
  std::string describe() const;
  Json json() const;

 private:
  struct Slot {
    std::string name;
    const TensorInfo* info = nullptr;
    ValueType declared;
    ValueType type;  // with what has been settled since
    bool required = true;
    std::optional<Tensor> tensor;
  };

  // An array or a picture on its way to a slot.
  struct Item {
    std::string path;
    io::InputData data;
    Slot* slot = nullptr;
  };

  Slot* find(std::string_view name);
  [[noreturn]] void fail_unknown(std::string_view name) const;

  void apply(const ShapeOption& option);
  void settle_shape(Slot& slot, const Shape& shape);
  bool settle_size(Dim symbol, int64_t size);

  std::vector<Item> read_argument(const std::string& argument);
  void place_in_order(std::vector<Item>& items);
  void fill(const Item& item, const InputOptions& options);
  Tensor make_tensor(const Item& item, const InputOptions& options) const;

  const EntryPoint& entry_point_;
  const Metadata& metadata_;
  bool is_language_model_;
  std::vector<Slot> slots_;
  std::map<std::string, int64_t> sizes_by_name_;
  bool assumed_sizes_ = false;
};

// The type as a user should read it: the symbols that the graph made up are plain unknowns.
ValueType type_of(const TensorInfo& info);

// "ids int64[1, 128], mask int64[1, 128]", abridged if there are many.
std::string describe(const NamedTensors& tensors);

}  // namespace trivet::cli
