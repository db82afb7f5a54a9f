#include "ggml/runner.h"

#include <algorithm>

#include "ggml-impl.h"
#include "trivet/error.h"

namespace trivet::ggml {
namespace {

// What the segments that are kept may add up to, in steps: some 30 graphs of a model of 32 layers.
// It is not a count of segments, since ggml may cut one token's graph into hundreds.
constexpr size_t kMostSteps = 1 << 14;
constexpr size_t kStepsForBeingASegment = 8;

}  // namespace

void Runner::compute(const ggml_cgraph& graph) {
  if (!failure_.empty()) {
    throw Error(ErrorCode::bad_argument,
                "this backend has failed, and a new one must be made: " + failure_);
  }
  try {
    for (int first = 0; first < graph.n_nodes;) {
      forget_what_is_gone();
      Entry& entry = prepare(graph, first);
      entry.segment.run();
      first = entry.end;
    }
  } catch (const std::exception& error) {
    failure_ = error.what();
    entries_.clear();
    threads_.clear();
    throw;
  }
}

void Runner::forget_what_is_gone() {
  if (const uint64_t now = Storage::epoch(); std::exchange(epoch_, now) != now) {
    entries_.remove_if([](const Entry& entry) { return entry.segment.has_stale_weights(); });
    for (Entry& entry : entries_) {
      entry.graph = 0;
      entry.segment.unbind();
    }
  }
}

Runner::Entry& Runner::use(std::list<Entry>::iterator entry) {
  entries_.splice(entries_.begin(), entries_, entry);
  return *entry;
}

Runner::Entry& Runner::prepare(const ggml_cgraph& graph, int first) {
  const auto is_bound = [&](const Entry& entry) {
    return entry.graph == graph.uid && entry.first == first && entry.threads == thread_count_;
  };
  if (const auto found = graph.uid != 0 ? std::ranges::find_if(entries_, is_bound) : entries_.end();
      found != entries_.end()) {
    return use(found);
  }
  Excerpt excerpt = read_excerpt(graph, first);
  Entry& entry = find_or_compile(std::move(excerpt.outline));
  entry.segment.bind(std::move(excerpt.places), scratch_);
  entry.graph = excerpt.is_volatile ? 0 : graph.uid;
  entry.first = first;
  entry.end = excerpt.end;
  return entry;
}

Runner::Entry& Runner::find_or_compile(Outline outline) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.threads == thread_count_ && entry.segment.outline() == outline;
  });
  if (found != entries_.end()) {
    return use(found);
  }
  const Threads& threads = threads_.try_emplace(thread_count_, thread_count_).first->second;
  entries_.push_front(
      {{std::move(outline), {.shared_threads = threads, .shared_arena = arena_}}, thread_count_});
  size_t steps = 0;
  const auto first_too_many = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const size_t own = entry.segment.outline().steps.size() + kStepsForBeingASegment;
    return std::exchange(steps, steps + own) > kMostSteps;
  });
  entries_.erase(first_too_many, entries_.end());
  return entries_.front();
}

}  // namespace trivet::ggml
