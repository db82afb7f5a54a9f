// The blocks that decoder-only transformers share, over one graph. Its inputs are `tokens` [count],
// `position`, which counts those in the cache already, and `wanted` [rows], the tokens that get
// `logits`. Each layer's cache is a state.
#pragma once

#include <string>

#include "import/gguf/rope.h"
#include "trivet/builder.h"

namespace trivet::gguf {

struct Sizes {
  int64_t layers;
  int64_t width;
  int64_t hidden;  // of the feed-forward networks
  int64_t heads;
  int64_t groups;  // how many heads of keys and values there are
  int64_t depth;   // of a head

  explicit Sizes(const Settings& settings);
};

struct AttentionOptions {
  std::optional<Rope> rope = {};
  bool rotates_neighbours = false;  // and not a head's halves against each other
  bool normalizes_heads = false;    // the queries' and the keys', before they turn
  int64_t window = 0;
  std::optional<float> scale = {};  // 1 / sqrt(depth) by default
};

// Where a feed-forward network has the weights of its gate.
enum class Gate : uint8_t { none, apart, joined };

// Blocks take a tensor's name without its ".weight", and use a bias wherever the file has one.
class Decoder {
 public:
  Decoder(Graph& graph, const Settings& settings, Weights& weights);

  const Settings& settings() const { return settings_; }
  const Sizes& sizes() const { return sizes_; }

  // How many elements of a head turn, and the file's frequencies for them.
  int64_t rotated() const;
  Rope rope() { return scaled_rope(settings_, weights_, rotated()); }

  Value embed_tokens();
  Value embed_positions();

  // From then on, names are those of that layer's tensors.
  void enter_layer(int64_t layer);
  void leave_layers() { prefix_.clear(); }

  Value rms_norm(const std::string& name, Value x);
  Value layer_norm(const std::string& name, Value x);

  // These two add a residual, if there is one. The last layer's attention gives only the wanted
  // rows, of the residual too.
  Value attention(Value x, const AttentionOptions& options, Value residual = {});
  Value feed_forward(Value x, const Activation& activation, Gate gate, Value residual = {});

  // In the last layer, the wanted rows; before it, all.
  Value needed_rows(Value x) const;

  Value logits(Value x);

 private:
  // Those of the tokens' positions.
  struct Angles {
    Rope rope;
    Value cosines;
    Value sines;
  };

  Value vector(const std::string& name, int64_t size, const RowChoice& choice);
  Value norm(const std::string& name, Value x, const op::LayerNorm& options);
  // With some rows of a tensor that has so many.
  Value product(const std::string& name, int64_t rows, const RowChoice& choice, Value x,
                Value residual = {});
  Value look_up(const BlockWeights& table, Value indices);
  std::array<Value, 3> project_heads(Value x, const AttentionOptions& options);
  Value positions(DataType dtype);
  Angles angles_for(const Rope& rope);
  Value rotate(Value heads, const Rope& rope);

  Graph& graph_;
  const Settings& settings_;
  Weights& weights_;
  Sizes sizes_;
  Value tokens_;
  Value position_;
  Value wanted_;
  BlockWeights embeddings_;
  int64_t layer_ = 0;
  std::string prefix_;
  std::vector<Angles> angles_;  // for each Rope in use
};

}  // namespace trivet::gguf
