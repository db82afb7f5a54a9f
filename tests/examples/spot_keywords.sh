#!/usr/bin/env bash
# The example finds its model's published answer once the whole utterance has streamed in, and the
# window never crosses again.

set -euo pipefail

readonly example=$1 model=${TRIVET_CORPUS:-}/arm-ml-zoo/ds_cnn_s_int16
if [[ ! -f $model.tflite ]]; then
  echo "TRIVET_CORPUS does not name the corpus."
  exit 77
fi

# Each array ends its .npy file: 49 frames of 10 features, and 12 scores, all of 16 bits.
best=$(tail --bytes 24 "$model.output.npy" | od -An -v -td2 -w2 | nl -v0 | sort -rnk2 |
  awk 'NR == 1 { print $1 }')
printed=$(tail --bytes 980 "$model.input.npy" | "$example" "$model.tflite" 10 7)
echo "$printed"
[[ $printed == *"frame 49: class $best, "* ]]
# The first window, and then the frames.
[[ $printed == *"$((2 * 980)) bytes went to the DSP, and $((7 * 24)) came back" ]]
