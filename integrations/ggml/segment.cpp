#include "ggml/segment.h"

#include <algorithm>
#include <bit>
#include <map>

#include "ggml-impl.h"
#include "ggml/buffers.h"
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
bool Segment::clashes(size_t slot, std::span<const Place> places) const {
  const Slot::Kind own = outline_.slots[slot].kind;
  if (own != Slot::input && own != Slot::output) {
    return false;
  }
  for (size_t other = 0; other < places.size(); ++other) {
    const Slot::Kind kind = outline_.slots[other].kind;
    const bool gives_way = kind == Slot::state ||
                           (own == Slot::output && (kind == Slot::input || kind == Slot::output));
    if (other != slot && gives_way && overlap(places[slot].memory, places[other].memory)) {
      return true;
    }
  }
  return false;
}

std::vector<Buffer> Segment::place_stand_ins(Bound& bound, Buffer& scratch) const {
  constexpr size_t kLine = 64;
  std::vector<Buffer> memory;
  std::map<size_t, size_t> offsets;  // by slot
  size_t end = 0;
  for (size_t slot = 0; slot < bound.places.size(); ++slot) {
    memory.push_back(bound.places[slot].memory);
    if (clashes(slot, bound.places)) {
      offsets[slot] = end;
      end += GGML_PAD(memory[slot].size(), kLine);
    }
  }
  // Segments that are bound keep the smaller ones, which add up to less than this.
  if (end > scratch.size()) {
    scratch = new_memory(std::bit_ceil(end));
  }
  for (const auto& [slot, offset] : offsets) {
    memory[slot] = scratch.part(offset, memory[slot].size());
    const bool is_output = outline_.slots[slot].kind == Slot::output;
    (is_output ? bound.outputs : bound.inputs).push_back({slot, memory[slot]});
  }
  std::ranges::sort(bound.outputs, {},
                    [&](const StandIn& output) { return bound.places[output.slot].written_at; });
  return memory;
}

void Segment::bind(std::vector<Place> places, Buffer& scratch) {
  unbind();
  if (!executor_) {
    return;
  }
  Bound bound{Bindings(executor_->program()), std::move(places)};
  const std::vector<Buffer> memory = place_stand_ins(bound, scratch);
  for (size_t i = 0; i < outline_.slots.size(); ++i) {
    const Slot& slot = outline_.slots[i];
    const Place& place = bound.places[i];
    if (slot.kind == Slot::input) {
      bound.bindings.bind_input(slot_name(i), memory[i]);
    } else if (slot.kind == Slot::output) {
      bound.bindings.bind_output(slot_name(i), memory[i]);
    } else if (slot.kind == Slot::state) {
      bound.bindings.bind_state(slot_name(i), memory[i], Shape{slot.size / slot.chunk, slot.chunk});
    }
    if (slot.shifted) {
      bound.bindings.bind_input(shift_name(i), Tensor::from<int64_t>({}, {place.first_chunk}));
    }
    if (is_written(slot) && place.storage != nullptr) {
      bound.written.push_back(i);
    }
  }
  bound_ = std::move(bound);
}

void Segment::run() {
  if (!executor_ || !bound_) {
    return;
  }
  const std::vector<Place>& places = bound_->places;
  for (const auto& [slot, memory] : bound_->inputs) {
    std::copy_n(places[slot].memory.data(), memory.size(), memory.data());
  }
  executor_->run(bound_->bindings);
  for (const auto& [slot, memory] : bound_->outputs) {
    std::copy_n(memory.data(), memory.size(), places[slot].memory.data());
  }
  for (const size_t slot : bound_->written) {
    places[slot].storage->note_written({places[slot].memory.data(), places[slot].memory.size()});
  }
}

}  // namespace trivet::ggml
