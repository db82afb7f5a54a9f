// What Bindings hold, and what they do before and after a run.
#pragma once

#include <optional>
#include <vector>

#include "runtime/state.h"
#include "trivet/bindings.h"

namespace trivet {

struct BindingsData {
  struct Input {
    std::optional<Buffer> buffer;
    bool awaits_feedback = false;  // a run has given it a value since it was bound
  };

  // While one lives, `inputs` are those of the next run, and the processor may use the buffers.
  class Use {
   public:
    explicit Use(BindingsData& data);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { end(); }

   private:
    void end() noexcept;

    BindingsData& data_;
    size_t begun_ = 0;  // buffers
  };

  Program program;
  const EntryPoint& entry_point;
  NamedTensors inputs;                         // those that are bound
  std::vector<Input> input_notes;              // for each of the entry point's
  std::vector<OutputBinding> output_bindings;  // likewise
  NamedTensors outputs;
  std::vector<std::optional<State>> states;   // for each of the program's; absent unless bound
  std::vector<const OutputBinding*> written;  // the outputs and states that have buffers
  bool is_checked = false;                    // for overlaps, since the last was bound

  Tensor& tensor_of_input(size_t index);
  void note_success();

  // Adds the buffers that a device could map.
  void list_mappable(std::vector<const Buffer*>& buffers) const;
};

}  // namespace trivet
