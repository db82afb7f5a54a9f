// One executor's means of running one entry point: it puts the caller's tensors and the states into
// a frame's slots, and takes the results out.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/frame.h"
#include "runtime/state.h"

namespace trivet {

class EntryRunner {
 public:
  struct Request {
    const NamedTensors& inputs;
    NamedTensors& outputs;                    // it may be `inputs`
    std::span<const std::string> wanted;      // empty for all
    std::span<const OutputBinding> bindings;  // for each output, or empty
    std::span<std::optional<State>> states;   // for each state, or empty: what stands in for it
  };

  EntryRunner(const ProgramData& data, size_t index, std::vector<State>& states);

  void run(const Request& request, Workspace& workspace);

 private:
  void set_inputs(const NamedTensors& inputs, Frame::Call& call);
  void choose_destinations(const Request& request);
  void set_demand(const Request& request);
  void swap_exclusive(Frame::Call& call);
  void copy_the_rest(const Request& request, Frame::Call& call, const Workspace& workspace);
  void advance_states();

  const EntryPoint& interface_;
  const Entry& entry_;
  std::vector<State>& own_states_;
  std::vector<State*> states_;  // the entry point's, for the run in hand
  Frame frame_;
  Demand demand_;
  std::vector<bool> wanted_;           // for each output
  std::vector<Tensor*> destinations_;  // for each of the routine's results; null if it is unwanted
};

}  // namespace trivet
