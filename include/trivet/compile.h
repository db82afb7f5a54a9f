// Turns a graph or a model into a Program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "trivet/graph.h"
#include "trivet/named_graph.h"
#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

enum class Precision : uint8_t {
  full,     // what the model implies
  relaxed,  // allows, but does not promise, bf16 or f16 products with f32 sums
};

struct Pin {
  // A node's name, in the model or after the passes, or an operator such as "Softmax".
  std::string nodes;
  std::string backend;  // it need not be listed
};

// How a model is run for "auto" and for `tune`.
struct Measuring {
  // Like those that it will get. The others are made up, with a free size of 1 on the first axis
  // and of 128 on the rest. Each entry point takes those whose names it has.
  NamedTensors sample_inputs = {};
  int sample_threads = 0;  // as in ExecutorOptions
  // Called as each of the two starts, and after each of its steps. What it throws ends the compile.
  std::function<void(size_t done, size_t total)> progress = {};
};

struct CompileOptions {
  // In order of preference: "cpu", "device", "hexagon", "opencl", "reference" or a registered one.
  // Each node goes to the first that takes it. With "auto" first, it goes where measurement finds
  // that the run ends soonest: among the others in the list, or else among `cpu`, `opencl`, the
  // registered ones, and a `device` that has a command.
  std::vector<std::string> backends = {"cpu"};
  // Whether a node that none of them takes is an error. Otherwise it runs on `reference`.
  bool strict = false;
  Precision precision = Precision::full;
  // Without the passes, the graph runs node for node as it was built.
  bool optimize = true;
  // An instruction set, such as "avx2" or "neondot"; by default this machine's best. A Program for
  // one that this machine lacks can be saved, but not run.
  std::string target = {};
  // They come before the list. One that matches no node, or whose backend declines, is an error.
  std::vector<Pin> pins = {};
  // A program and its arguments, such as {"ssh", "board", "trivet-device"}, that reaches the first
  // listed device over its standard input and output. No shell sees it, and no file keeps it.
  std::vector<std::string> device_command = {};
  // An index or part of a name, as `devices` lists them. By default TRIVET_OPENCL_DEVICE, or else
  // the first GPU. No file keeps it.
  std::string opencl_device = {};
  // Times the choices of the `opencl` backend, and keeps the best and its built programs.
  bool tune = false;
  Measuring measuring = {};
  // Nodes, named as for a Pin, that keep full precision where the rest is relaxed.
  std::vector<std::string> full_precision = {};
};

// The Program depends on none of these afterwards. A model may also be a .trivet file, whose stored
// graph is then placed and packed anew, by these options and not by those that it was made with.
// It keeps its tuning.
Program compile(const Graph& graph, const CompileOptions& options = {});
Program compile(const NamedGraphs& graphs, const CompileOptions& options = {});
Program compile(const std::filesystem::path& model, const CompileOptions& options = {});
Program compile(std::span<const std::byte> model, const CompileOptions& options = {});

// The graph that `compile` places: folded, fused and with few transposes.
Graph optimize(const Graph& graph);

}  // namespace trivet
#pragma GCC visibility pop
