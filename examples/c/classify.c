// Classifies a grey picture of 28 by 28 pixels, with the run-only library.
//
//   cc classify.c $(pkg-config --cflags --libs trivet-runtime) -o classify
//   ./classify fashion.trivet t-shirt.raw

#include <stdio.h>
#include <stdlib.h>
#include <trivet/trivet.h>

enum { side = 28 };

static void check(trivet_status status) {
  if (status != TRIVET_OK) {
    fprintf(stderr, "%s\n", trivet_last_error());
    exit(EXIT_FAILURE);
  }
}

int main(int argc, char** argv) {
  float pixels[side * side];
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL || fread(pixels, sizeof(pixels), 1, file) != 1) {
    fprintf(stderr, "Usage: classify MODEL.trivet PICTURE.raw, which is %d floats\n", side * side);
    return EXIT_FAILURE;
  }
  fclose(file);

  trivet_program* program = NULL;
  trivet_executor* executor = NULL;
  trivet_outputs* outputs = NULL;
  check(trivet_load_file(argv[1], NULL, &program));
  check(trivet_executor_create(program, NULL, &executor));
  check(trivet_outputs_create(&outputs));

  const int64_t shape[] = {1, 1, side, side};
  const trivet_tensor input = {"picture", TRIVET_FLOAT32, 4, shape, pixels, sizeof(pixels)};
  check(trivet_executor_run(executor, NULL, &input, 1, outputs));

  const trivet_tensor* output = trivet_outputs_at(outputs, 0);
  const float* scores = output->data;
  size_t best = 0;
  for (size_t i = 0; i < output->bytes / sizeof(float); ++i) {
    best = scores[i] > scores[best] ? i : best;
  }
  printf("class %zu, with probability %.3f\n", best, scores[best]);

  trivet_outputs_free(outputs);
  trivet_executor_free(executor);
  trivet_program_free(program);
  return EXIT_SUCCESS;
}
