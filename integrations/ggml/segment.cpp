#include "ggml/segment.h"

#include <algorithm>
#include <map>

#include "ggml-impl.h"
#include "ggml/setting.h"
#include "ggml/translator.h"

namespace trivet::ggml {
namespace {

bool is_written(const Slot& slot) {
  return slot.kind == Slot::output || slot.kind == Slot::state;
}

bool overlap(const Buffer& a, const Buffer& b) {
  const std::less<> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

void log_placement(const Outline& outline, const Program& program) {
  std::map<std::string, std::pair<int, int>> counts;
  for (const NodePlacement& node : program.placement()) {
    auto& [all, heavy] = counts[node.backend];
    ++all;
    heavy += node.heavy ? 1 : 0;
  }
  std::string text;
  for (const auto& [backend, count] : counts) {
    text += "; " + backend + " runs " + std::to_string(count.first) + " (" +
            std::to_string(count.second) + " heavy)";
  }
  GGML_LOG_DEBUG("trivet: compiled %zu nodes%s\n", outline.steps.size(), text.c_str());
}

}  // namespace

Segment::Segment(Outline outline, const ExecutorOptions& options) : outline_(std::move(outline)) {
  if (std::ranges::any_of(outline_.slots, is_written)) {
    executor_.emplace(compile(translate(outline_), compile_options()), options);
    log_placement(outline_, executor_->program());
  }
}

bool Segment::has_stale_weights() const {
  return std::ranges::any_of(outline_.slots, [](const Slot& slot) {
    return slot.weight != nullptr && slot.weight->is_stale;
  });
}

// An output gives way to anything, and an input to a state.
Buffer Segment::memory_for(size_t slot, Bound& bound) const {
  const Buffer& own = bound.places[slot].memory;
  const bool is_output = outline_.slots[slot].kind == Slot::output;
  for (size_t other = 0; other < bound.places.size(); ++other) {
    const Slot::Kind kind = outline_.slots[other].kind;
    const bool may_clash =
        kind == Slot::state || (is_output && (kind == Slot::input || kind == Slot::output));
    if (other != slot && may_clash && overlap(own, bound.places[other].memory)) {
      Tensor tensor(DataType::u8, {static_cast<int64_t>(own.size())});
      (is_output ? bound.outputs : bound.inputs).push_back({slot, tensor});
      return Buffer::writable({tensor.data(), own.size()});
    }
  }
  return own;
}

void Segment::bind(std::vector<Place> places) {
  unbind();
  if (!executor_) {
    return;
  }
  Bound bound{Bindings(executor_->program()), std::move(places)};
  for (size_t i = 0; i < outline_.slots.size(); ++i) {
    const Slot& slot = outline_.slots[i];
    const Place& place = bound.places[i];
    if (slot.kind == Slot::input) {
      bound.bindings.bind_input(slot_name(i), memory_for(i, bound));
    } else if (slot.kind == Slot::output) {
      bound.bindings.bind_output(slot_name(i), memory_for(i, bound));
    } else if (slot.kind == Slot::state) {
      bound.bindings.bind_state(slot_name(i), place.memory,
                                Shape{slot.size / slot.chunk, slot.chunk});
    }
    if (slot.shifted) {
      bound.bindings.bind_input(shift_name(i), Tensor::from<int64_t>({}, {place.first_chunk}));
    }
    if (is_written(slot) && place.storage != nullptr) {
      bound.written.push_back(i);
    }
  }
  std::ranges::sort(bound.outputs, {},
                    [&](const StandIn& output) { return bound.places[output.slot].written_at; });
  bound_ = std::move(bound);
}

void Segment::run() {
  if (!executor_ || !bound_) {
    return;
  }
  const std::vector<Place>& places = bound_->places;
  for (auto& [slot, tensor] : bound_->inputs) {
    std::copy_n(places[slot].memory.data(), tensor.byte_size(), tensor.data());
  }
  executor_->run(bound_->bindings);
  for (const auto& [slot, tensor] : bound_->outputs) {
    std::copy_n(tensor.data(), tensor.byte_size(), places[slot].memory.data());
  }
  for (const size_t slot : bound_->written) {
    places[slot].storage->note_written({places[slot].memory.data(), places[slot].memory.size()});
  }
}

}  // namespace trivet::ggml
