#include "runtime/entry_runner.h"

#include <algorithm>

#include "base/error.h"
#include "program/find_name.h"

namespace trivet {
namespace {

bool is_aligned(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.data()) % size_of(tensor.dtype()) == 0;
}

}  // namespace

EntryRunner::EntryRunner(const ProgramData& data, size_t index, std::vector<State>& states)
    : interface_(data.entry_points[index]),
      entry_(data.entries[index]),
      own_states_(states),
      frame_(entry_.routine) {}

void EntryRunner::run(const Request& request, Workspace& workspace) {
  workspace.whereabouts.residents.clear();
  states_.clear();
  for (const size_t place : entry_.states) {
    const bool is_bound = place < request.states.size() && request.states[place];
    states_.push_back(is_bound ? &*request.states[place] : &own_states_[place]);
    states_.back()->prepare(workspace.whereabouts);
  }
  Frame::Call call(frame_);
  set_inputs(request.inputs, call);
  choose_destinations(request);
  set_demand(request);

  swap_exclusive(call);
  try {
    call.run(workspace, demand_);
    copy_the_rest(request, call, workspace);
  } catch (...) {
    swap_exclusive(call);  // the frame must not keep the caller's memory
    throw;
  }
  swap_exclusive(call);
  advance_states();
}

void EntryRunner::set_inputs(const NamedTensors& inputs, Frame::Call& call) {
  std::vector<bool>& given = demand_.given;
  given.assign(interface_.inputs.size(), false);
  for (size_t place = 0; place < inputs.size(); ++place) {
    const auto& [name, tensor] = inputs[place];
    const size_t i = find_name(interface_.inputs, name, "input", place);
    if (given[i]) {
      fail(ErrorCode::bad_argument, "input '{}' is given twice", name);
    }
    given[i] = true;
    if (is_aligned(tensor)) {
      call.input(i).tensor = tensor;
    } else {
      copy_into(tensor, call.input(i).tensor);
    }
  }
  for (size_t i = 0; i < given.size(); ++i) {
    const TensorInfo& info = interface_.inputs[i];
    if (!given[i] && entry_.fallbacks[i] != nullptr) {
      call.input(i).tensor = *entry_.fallbacks[i];
      given[i] = true;
    } else if (!given[i] && !info.optional) {
      fail(ErrorCode::bad_argument, "input '{}' is missing: it must be {}", info.name,
           to_string(ValueType{info.dtype, info.shape}));
    }
  }
  for (size_t i = 0; i < states_.size(); ++i) {
    call.input(given.size() + i).tensor = states_[i]->current();
  }
}

void EntryRunner::choose_destinations(const Request& request) {
  const std::vector<TensorInfo>& infos = interface_.outputs;
  wanted_.assign(infos.size(), request.wanted.empty());
  for (const std::string& name : request.wanted) {
    wanted_[find_name(infos, name, "output")] = true;
  }
  for (size_t i = 0; i < request.bindings.size(); ++i) {
    wanted_[i] = wanted_[i] || request.bindings[i].feeds;
  }

  request.outputs.resize(std::ranges::count(wanted_, true));
  destinations_.assign(infos.size(), nullptr);
  auto next = request.outputs.begin();
  for (size_t i = 0; i < infos.size(); ++i) {
    if (wanted_[i]) {
      next->name = infos[i].name;
      destinations_[i] = &next++->tensor;
    }
  }
  for (State* state : states_) {
    destinations_.push_back(&state->next());
  }
}

void EntryRunner::set_demand(const Request& request) {
  const Routine& routine = entry_.routine;
  demand_.needed.clear();
  if (request.outputs.size() < wanted_.size()) {
    demand_.needed.resize(routine.slot_count);
    for (size_t i = 0; i < destinations_.size(); ++i) {
      if (destinations_[i] != nullptr) {
        demand_.needed[routine.outputs[i].slot] = true;
      }
    }
    demand_.trace_back(routine);
  }

  demand_.bound.clear();
  for (size_t i = 0; i < request.bindings.size(); ++i) {
    if (request.bindings[i].buffer && wanted_[i] && routine.outputs[i].exclusive) {
      demand_.bound.resize(routine.slot_count);
      demand_.bound[routine.outputs[i].slot] = &request.bindings[i];
    }
  }
  for (size_t i = 0; i < states_.size(); ++i) {
    if (const OutputBinding* binding = states_[i]->binding()) {
      demand_.bound.resize(routine.slot_count);
      demand_.bound[routine.outputs[wanted_.size() + i].slot] = binding;
    }
  }
}

// A stage writes straight into the destination, which its slot holds for the length of the run.
void EntryRunner::swap_exclusive(Frame::Call& call) {
  for (size_t i = 0; i < destinations_.size(); ++i) {
    if (destinations_[i] != nullptr && entry_.routine.outputs[i].exclusive) {
      std::swap(call.output(i).tensor, *destinations_[i]);
    }
  }
}

void EntryRunner::copy_the_rest(const Request& request, Frame::Call& call,
                                const Workspace& workspace) {
  size_t copied = 0;
  for (size_t i = 0; i < destinations_.size(); ++i) {
    if (destinations_[i] == nullptr || entry_.routine.outputs[i].exclusive) {
      continue;
    }
    const Tensor& result = call.output(i).tensor;
    if (i < request.bindings.size() && request.bindings[i].buffer) {
      request.bindings[i].place(*destinations_[i], result.shape());
      std::copy_n(result.data(), result.byte_size(), destinations_[i]->data());
    } else {
      copied += i < wanted_.size() ? result.byte_size() : 0;  // states are counted already
      workspace.expect_within_budget(0, copied);
      copy_into(result, *destinations_[i]);
    }
  }
}

void EntryRunner::advance_states() {
  std::ranges::for_each(states_, &State::check_next);
  std::ranges::for_each(states_, &State::advance);
}

}  // namespace trivet
