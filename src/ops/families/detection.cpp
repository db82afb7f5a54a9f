// SelectDetections.
#include "trivet/operators/detection.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/overlap.h"
#include "ops/define.h"

namespace trivet {
namespace {

constexpr int64_t kLargestCount = std::numeric_limits<int32_t>::max();

void infer(const op::SelectDetections& selection, Inference& in) {
  in.expect_operands(2);
  require(in.shared_dtype({0, 1}) == DataType::f32, "boxes and scores must be float32");
  require(selection.classes_per_box == 1 ||
              (selection.classes_per_box > 1 && !selection.most_per_class),
          "it cannot give {} classes for each box", selection.classes_per_box);
  require(selection.most >= 0 && selection.most <= kLargestCount / selection.classes_per_box,
          "it cannot give {} detections", selection.most);
  require(selection.most_per_class.value_or(0) >= 0, "a class's limit must not be negative");
  const Dims scores = in.shape(1, 3);
  in.expect_shape(0, {scores[0], scores[1], 4});
  require(selection.first_class >= 0 && selection.first_class < kLargestCount &&
              !is_below(scores[2], selection.first_class + 1),
          "there is no class {} among the scores", selection.first_class);
  require(!is_below(kLargestCount, scores[1]) && !is_below(kLargestCount, scores[2]),
          "there are too many boxes or classes to number");

  const Dim slots = selection.most * selection.classes_per_box;
  in.output(DataType::f32, Dims{scores[0], slots, 4});
  in.output(DataType::i32, Dims{scores[0], slots});
  in.output(DataType::f32, Dims{scores[0], slots});
  in.output(DataType::i32, Dims{scores[0]});
}

struct Detection {
  const float* box;
  const float* scores;  // from the first class on
  int64_t label;

  float score() const { return scores[label]; }
};

// One box's classes, best first. NaN is no score.
std::vector<Detection> ranked(const float* box, const float* scores, int64_t classes) {
  std::vector<Detection> all;
  for (int64_t label = 0; label < classes; ++label) {
    if (!std::isnan(scores[label])) {
      all.push_back({box, scores, label});
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Detection::score);
  return all;
}

std::vector<Detection> select(const op::SelectDetections& selection,
                              std::vector<Detection> candidates) {
  const bool by_class = selection.most_per_class.has_value();
  std::ranges::stable_sort(candidates, [&](const Detection& a, const Detection& b) {
    return a.score() != b.score() ? a.score() > b.score() : by_class && a.label < b.label;
  });
  std::vector<Detection> taken;
  for (const Detection& candidate : candidates) {
    const auto is_rival = [&](const Detection& other) {
      return !by_class || other.label == candidate.label;
    };
    const auto suppresses = [&](const Detection& other) {
      return is_rival(other) &&
             kernels::intersection_over_union(other.box, candidate.box) > selection.overlap;
    };
    if (std::ssize(taken) < selection.most && candidate.score() >= selection.least_score &&
        std::ranges::count_if(taken, is_rival) <
            selection.most_per_class.value_or(selection.most) &&
        std::ranges::none_of(taken, suppresses)) {
      taken.push_back(candidate);
    }
  }
  return taken;
}

void evaluate(const op::SelectDetections& selection, Evaluation& run) {
  const std::vector<float> boxes = run.read<float>(0);
  const std::vector<float> scores = run.read<float>(1);
  const int64_t count = run.shape(1)[1];
  const int64_t width = run.shape(1)[2];
  const int64_t classes = width - selection.first_class;
  std::vector<float> found_boxes(run.output(0).size());
  std::vector<int64_t> found_classes(run.output(1).size());
  std::vector<float> found_scores(run.output(2).size());
  std::vector<int64_t> counts(run.output(3).size());

  for (int64_t picture = 0; picture < std::ssize(counts); ++picture) {
    std::vector<Detection> candidates;
    for (int64_t box = picture * count; box < (picture + 1) * count; ++box) {
      const std::vector<Detection> all =
          ranked(&boxes[4 * box], &scores[(box * width) + selection.first_class], classes);
      const bool takes_all = selection.most_per_class || all.empty();
      candidates.insert(candidates.end(), all.begin(), takes_all ? all.end() : all.begin() + 1);
    }
    for (const Detection& taken : select(selection, std::move(candidates))) {
      const int64_t first =
          ((picture * selection.most) + counts[picture]++) * selection.classes_per_box;
      const std::vector<Detection> entries =
          selection.most_per_class ? std::vector{taken} : ranked(taken.box, taken.scores, classes);
      for (int64_t i = 0; i < std::min(selection.classes_per_box, std::ssize(entries)); ++i) {
        std::copy_n(taken.box, 4, &found_boxes[4 * (first + i)]);
        found_classes[first + i] = entries[i].label;
        found_scores[first + i] = entries[i].score();
      }
    }
  }
  run.write(found_boxes, 0);
  run.write(found_classes, 1);
  run.write(found_scores, 2);
  run.write(counts, 3);
}

void describe(const op::SelectDetections& selection, AttributeText& text) {
  text.add("most", selection.most);
  text.add("least_score", selection.least_score);
  text.add("overlap", selection.overlap);
  text.add("first_class", selection.first_class);
  text.add("most_per_class", selection.most_per_class);
  text.add("classes_per_box", selection.classes_per_box);
}

}  // namespace

const OpKind op::SelectDetections::kind =
    define<SelectDetections, infer, evaluate, describe>("SelectDetections", {.slow = true});

}  // namespace trivet
