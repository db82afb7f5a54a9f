#include "kernels/recurrent.h"

namespace trivet::kernels {
namespace {

constexpr int64_t kStepsBetweenLooks = 8;

// One task's rows. The state lives in the last-state outputs; scratch holds each row's gates, and
// room for one more.
class Cells {
 public:
  Cells(const Recurrent& kernel, const Task& task)
      : kernel_(kernel),
        task_(task),
        micro_(*task.micro),
        rows_(kernel.batch[task.index]),
        size_(kernel.hidden),
        hidden_(state(Recurrent::last_hidden)),
        cell_(state(Recurrent::last_cell)),
        gates_{task.scratch, (kernel.gates + 1) * size_} {}

  Fault run() {
    for (int64_t row = 0; row < rows_.size(); ++row) {
      if (length(row) < 0 || length(row) > kernel_.steps) {
        return {.happened = true, .found = length(row), .low = 0, .high = kernel_.steps};
      }
    }
    start(Recurrent::first_hidden, hidden_);
    start(Recurrent::first_cell, cell_);
    for (int64_t step = 0; step < kernel_.steps; ++step) {
      if (step % kStepsBetweenLooks == kStepsBetweenLooks - 1 && task_.watch != nullptr &&
          task_.watch->should_stop()) {
        break;
      }
      if (kernel_.gates == 4) {
        step_lstm(step);
      } else if (kernel_.gates == 3) {
        step_gru(step);
      } else {
        step_plain(step);
      }
      record(step);
    }
    return {};
  }

 private:
  Rows state(Recurrent::Operand operand) const {
    return Rows{task_.data(operand), size_}.from(rows_.first);
  }

  void start(Recurrent::Operand first, Rows rows) const {
    if (task_.data(first) != nullptr) {
      micro_.copy({state(first)}, rows, {rows_.size(), size_});
    } else if (rows.data != nullptr) {
      fill_zeros(micro_, rows, {rows_.size(), size_});
    }
  }

  int64_t length(int64_t row) const {
    const auto* lengths = task_.data<int64_t>(Recurrent::lengths);
    return lengths != nullptr ? lengths[rows_.first + row] : kernel_.steps;
  }

  // Which [step, batch] row of the input and of the output a row is at.
  int64_t place(int64_t row, int64_t step) const {
    // A length that has been overwritten since it was checked must still lead to a row.
    const int64_t end = lesser(length(row), kernel_.steps);
    const int64_t time = kernel_.reverse && step < end ? end - 1 - step : step;
    return (time * kernel_.batch.total) + rows_.first + row;
  }

  // Calls `visit(row, gates, projected)` for the rows that have not ended.
  template <class Visit>
  void for_each_live_row(int64_t step, const Visit& visit) const {
    const ConstRows projected{task_.data(Recurrent::projected), kernel_.gates * size_};
    for (int64_t row = 0; row < rows_.size(); ++row) {
      if (step < length(row)) {
        visit(row, Rows{gates_[row], size_}, ConstRows{projected[place(row, step)], size_});
      }
    }
  }

  // Sets those gates to from @ their weights + their bias.
  void project(ConstRows from, Span gates) const {
    const Panels panels{kernel_.layout, size_, size_};
    for (int64_t gate = gates.first; gate < gates.last; ++gate) {
      multiply(micro_,
               {.panels = panels,
                .b = task_.data(Recurrent::weights) + (gate * panels.size()),
                .bias = advanced(task_.data(Recurrent::bias), gate * size_),
                .c = gates_.from(0, gate * size_)},
               from, rows_.size());
    }
  }

  // gates = activation(gates + projected), for `count` neighbouring gates.
  void open(Rows gates, ConstRows projected, int64_t count, const Activation& activation) const {
    micro_.binary(BinaryFunction::add, {gates}, {projected}, gates, {1, count * size_});
    activate_rows(micro_, activation, gates, {1, count * size_});
  }

  void combine(BinaryFunction function, const float* a, const float* b, float* y) const {
    micro_.binary(function, {.rows = {a}}, {.rows = {b}}, {y}, {1, size_});
  }

  void multiply_add(const float* a, const float* b, const float* c, float* y) const {
    micro_.multiply_add({a}, {.rows = {b}}, {c}, {y}, {1, size_});
  }

  void step_plain(int64_t step) const {
    project(hidden_, {0, 1});
    for_each_live_row(step, [&](int64_t row, Rows gates, ConstRows projected) {
      open(gates, projected, 1, kernel_.gate_activation);
      micro_.copy({gates}, hidden_.from(row), {1, size_});
    });
  }

  void step_lstm(int64_t step) const {
    enum Gate { input, output, forget, candidate, spare };
    project(hidden_, {0, 4});
    for_each_live_row(step, [&](int64_t row, Rows gates, ConstRows projected) {
      open(gates, projected, 3, kernel_.gate_activation);
      open(gates.from(candidate), projected.from(candidate), 1, kernel_.candidate_activation);
      combine(BinaryFunction::multiply, gates[input], gates[candidate], gates[spare]);
      multiply_add(gates[forget], cell_[row], gates[spare], cell_[row]);
      activate_rows(micro_, kernel_.cell_clip, cell_.from(row), {1, size_});
      micro_.unary(kernel_.cell_activation, cell_.from(row), gates.from(spare), {1, size_});
      combine(BinaryFunction::multiply, gates[output], gates[spare], hidden_[row]);
    });
  }

  void step_gru(int64_t step) const {
    enum Gate { update, reset, candidate, spare };
    const bool after = kernel_.reset_after_product;
    project(hidden_, {0, after ? 3 : 2});
    for_each_live_row(step, [&](int64_t row, Rows gates, ConstRows projected) {
      open(gates, projected, 2, kernel_.gate_activation);
      float* product = gates[after ? candidate : reset];
      combine(BinaryFunction::multiply, gates[reset], after ? product : hidden_[row], product);
    });
    if (!after) {
      project(gates_.from(0, reset * size_), {candidate, candidate + 1});
    }
    for_each_live_row(step, [&](int64_t row, Rows gates, ConstRows projected) {
      open(gates.from(candidate), projected.from(candidate), 1, kernel_.candidate_activation);
      combine(BinaryFunction::subtract, hidden_[row], gates[candidate], gates[spare]);
      multiply_add(gates[update], gates[spare], gates[candidate], hidden_[row]);
    });
  }

  void record(int64_t step) const {
    const Rows all{task_.data(Recurrent::all), size_};
    for (int64_t row = 0; row < rows_.size(); ++row) {
      if (step < length(row)) {
        micro_.copy({hidden_.from(row)}, all.from(place(row, step)), {1, size_});
      } else {
        fill_zeros(micro_, all.from(place(row, step)), {1, size_});
      }
    }
  }

  const Recurrent& kernel_;
  const Task& task_;
  const MicroKernels& micro_;
  Span rows_;
  int64_t size_;
  Rows hidden_;
  Rows cell_;
  Rows gates_;
};

}  // namespace

Footprint Recurrent::footprint() const {
  const int64_t state = batch.total * hidden;
  return {.operands = {reads(steps * state * gates),
                       reads(gates * Panels{layout, hidden, hidden}.size()), reads(gates * hidden),
                       reads(batch.total, sizeof(int64_t)), reads(state), reads(state),
                       writes(steps * state), writes(state), writes(state)},
          .scratch_floats = batch.piece * (gates + 1) * hidden,
          .multiply_adds = times(steps, state, gates, hidden)};
}

Fault Recurrent::run(const Task& task) const {
  return Cells(*this, task).run();
}

}  // namespace trivet::kernels
