#!/usr/bin/env bash
# The streaming example allocates as often for 40 frames as for one.

set -euo pipefail

readonly example=$1 model=${TRIVET_CORPUS:-}/arm-ml-zoo/ssd_mobilenet_v3_int8.tflite
if [[ ! -f $model ]]; then
  echo "TRIVET_CORPUS does not name the corpus."
  exit 77
fi

# on_frames COUNT
on_frames() {
  head --bytes $(($1 * 640 * 480 * 3 / 2)) /dev/urandom | "$example" "$model" 640 480 | tail -n 2
}

one=$(on_frames 1)
many=$(on_frames 40)
printf '%s\n' "$one" "$many"
[[ $one == "frame 0: "* && $many == "frame 39: "* && ${one##*$'\n'} == "${many##*$'\n'}" ]]
