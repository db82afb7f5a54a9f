// One ggml backend's state: its threads, and the segments that it has compiled.
#pragma once

#include <list>
#include <map>

#include "ggml/segment.h"

namespace trivet::ggml {

class Runner {
 public:
  // 0 means the physical cores.
  void set_threads(int count) { thread_count_ = count; }

  // Once it has thrown, it always does: a cache may hold half of a write.
  void compute(const ggml_cgraph& graph);

 private:
  struct Entry {
    Segment segment;
    int threads = 0;
    // The nodes that it is bound to. ggml gives a graph a new id whenever that changes, or none: 0.
    uint64_t graph = 0;
    int first = 0;
    int end = 0;
  };

  // Bound to the nodes from `first` on.
  Entry& prepare(const ggml_cgraph& graph, int first);
  Entry& find_or_compile(Outline outline);
  Entry& use(std::list<Entry>::iterator entry);
  void forget_what_is_gone();

  int thread_count_ = 0;
  std::map<int, Threads> threads_;  // by their count
  Arena arena_;
  Buffer scratch_ = Buffer::writable({});
  std::list<Entry> entries_;  // the latest to be used comes first
  uint64_t epoch_ = 0;
  std::string failure_;
};

}  // namespace trivet::ggml
