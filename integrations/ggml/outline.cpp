#include "ggml/outline.h"

#include <algorithm>
#include <unordered_map>

#include "ggml-impl.h"
#include "ggml/buffers.h"
#include "ggml/rules.h"
#include "trivet/error.h"

namespace trivet::ggml {
namespace {

int64_t elements_in(const ggml_tensor& tensor, size_t bytes) {
  return static_cast<int64_t>(bytes / ggml_type_size(tensor.type));
}

bool computes(const ggml_tensor& node) {
  const ggml_tensor* written = node.op == GGML_OP_SET_ROWS ? node.src[0] : &node;
  return !only_views(node.op) && !ggml_is_empty(written) &&
         (node.flags & GGML_TENSOR_FLAG_COMPUTE) != 0;
}

class Reader {
 public:
  Reader(const ggml_cgraph& graph, int first) : graph_(graph), first_(first) {}

  Excerpt read() && {
    int& end = excerpt_.end;
    for (end = first_; end < graph_.n_nodes; ++end) {
      const ggml_tensor& node = *graph_.nodes[end];
      if (!computes(node)) {
        continue;
      }
      if (const Slot* slot = written_slot(node); slot != nullptr && slot->kind == Slot::state) {
        break;
      }
      add_step(node);
    }
    find_outputs();
    return std::move(excerpt_);
  }

 private:
  Slot* written_slot(const ggml_tensor& tensor) {
    const auto found = written_.find(&root_of(tensor));
    return found != written_.end() ? &excerpt_.outline.slots[found->second] : nullptr;
  }

  int32_t add_slot(Slot slot, const ggml_tensor& tensor) {
    slot.type = tensor.type;
    slot.size = elements_in(tensor, ggml_nbytes(&tensor));
    excerpt_.outline.slots.push_back(std::move(slot));
    excerpt_.places.push_back({storage_of(tensor), memory_of(tensor)});
    return static_cast<int32_t>(excerpt_.places.size() - 1);
  }

  void add_step(const ggml_tensor& node) {
    if (!supports(node)) {
      throw Error(ErrorCode::unsupported, std::string("node '") + node.name + "' is a " +
                                              ggml_op_desc(&node) + " that supports_op declines");
    }
    const Rule& rule = *find_rule(node.op);
    Step step{.op = node.op};
    std::ranges::copy(node.op_params, step.parameters.begin());
    for (size_t i = 0; i < rule.sources; ++i) {
      if (node.src[i] != nullptr) {
        step.sources[i] = source(*node.src[i], i == 0 && rule.takes_matrix);
      }
    }
    step.result = result(node);
    excerpt_.places[step.result.slot].written_at = excerpt_.outline.steps.size();
    excerpt_.outline.steps.push_back(step);
  }

  View source(const ggml_tensor& tensor, bool may_be_matrix) {
    if (const auto found = written_.find(&root_of(tensor)); found != written_.end()) {
      return View::of(tensor, found->second, elements_in(tensor, tensor.view_offs));
    }
    // Of another backend's memory, nothing says when it is written or freed.
    Storage* storage = storage_of(tensor);
    if (storage == nullptr && ggml_is_quantized(tensor.type)) {
      throw Error(ErrorCode::bad_argument,
                  std::string("weights '") + tensor.name + "' are in another backend's buffer");
    }
    const bool is_marked = storage != nullptr && is_marked_as_weight(tensor);
    const bool as_matrix =
        may_be_matrix && can_pack(tensor) && (is_marked || ggml_is_quantized(tensor.type));
    if (as_matrix || (is_marked && ggml_is_vector(&tensor) && ggml_is_contiguous(&tensor))) {
      excerpt_.is_volatile = excerpt_.is_volatile || !is_marked;
      const Slot slot{.kind = Slot::constant, .weight = storage->weight(tensor, as_matrix)};
      return View::of(tensor, add_slot(slot, tensor));
    }
    const auto [input, is_new] = inputs_.try_emplace(&tensor);
    if (is_new) {
      input->second = add_slot({.kind = Slot::input}, tensor);
    }
    return View::of(tensor, input->second);
  }

  View result(const ggml_tensor& node) {
    const ggml_tensor& root = root_of(node);
    const auto [entry, is_new] = written_.try_emplace(&root);
    if (is_new) {
      // Of a root that is made elsewhere, the readers are not known.
      entry->second = add_slot({.kind = &root == &node ? Slot::inner : Slot::output}, root);
    }
    View view = View::of(node, entry->second, elements_in(node, node.view_offs));
    Slot& slot = excerpt_.outline.slots[view.slot];
    if (is_new && (node.op == GGML_OP_SET_ROWS || !view.is_dense() || view.size() < slot.size)) {
      slot.kind = Slot::state;
      slot.chunk = view.chunk_within(slot.size);
      slot.shifted = view.offset != 0;
      excerpt_.places[view.slot].first_chunk = std::exchange(view.offset, 0) / slot.chunk;
    }
    return view;
  }

  // A result is stored unless every use of it, and of each view of it, is among these nodes.
  void find_outputs() {
    std::unordered_map<const ggml_tensor*, int32_t> uses;
    // A graph with no id may have been cut short for a callback, which reads its last node's
    // sources.
    const int counted = std::min(excerpt_.end, graph_.n_nodes - (graph_.uid == 0 ? 1 : 0));
    for (int i = first_; i < counted; ++i) {
      for (const ggml_tensor* source : graph_.nodes[i]->src) {
        uses[source] += source != nullptr ? 1 : 0;
      }
    }
    for (int i = first_; i < excerpt_.end; ++i) {
      const ggml_tensor& node = *graph_.nodes[i];
      Slot* slot = written_slot(node);
      if (slot == nullptr || slot->kind != Slot::inner) {
        continue;
      }
      const bool ends_here = uses[&node] > std::ranges::count(node.src, &node) &&
                             uses[&node] == ggml_node_get_use_count(&graph_, i);
      // Only in a compute buffer may an intermediate result be written over.
      const bool is_visible =
          (node.flags & GGML_TENSOR_FLAG_OUTPUT) != 0 ||
          ggml_backend_buffer_get_usage(root_of(node).buffer) != GGML_BACKEND_BUFFER_USAGE_COMPUTE;
      slot->kind = ends_here && !is_visible ? Slot::inner : Slot::output;
    }
  }

  const ggml_cgraph& graph_;
  int first_;
  Excerpt excerpt_;
  std::unordered_map<const ggml_tensor*, int32_t> written_;  // the slots of roots
  std::unordered_map<const ggml_tensor*, int32_t> inputs_;
};

}  // namespace

Excerpt read_excerpt(const ggml_cgraph& graph, int first) {
  return Reader(graph, first).read();
}

}  // namespace trivet::ggml
