"""Classifies a folder of pictures with the demo's model on Ray Data, with one executor an actor.

    pip install 'trivet[ray]'
    python ray_batch.py PICTURES RESULTS

It joins the cluster that RAY_ADDRESS names, or else starts one on this machine.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import trivet

Batch = dict[str, NDArray[Any]]

MODEL = Path(__file__).parent.parent / "demo" / "fashion.onnx"


class Classifier:
    """Ray makes one in each actor. The program arrives pickled, so no node needs the model."""

    def __init__(self, program: trivet.Program) -> None:
        self._executor = trivet.Executor(program, threads=1)
        self._converter = trivet.ImageConverter(program.inputs[0])

    def __call__(self, batch: Batch) -> Batch:
        pictures = np.concatenate([self._converter.convert(each)[0] for each in batch["image"]])
        scores = self._executor.run({"picture": pictures})["probabilities"]
        return {"path": batch["path"], "class": scores.argmax(1), "probability": scores.max(1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", help="a folder that every node can read")
    parser.add_argument("results", help="a folder for JSON Lines")
    parser.add_argument("--actors", type=int, default=1)
    arguments = parser.parse_args()

    pictures = ray.data.read_images(arguments.pictures, mode="RGB", include_paths=True)
    pictures.map_batches(
        Classifier,
        fn_constructor_args=[trivet.compile(MODEL)],
        compute=ray.data.ActorPoolStrategy(size=arguments.actors),
        num_cpus=1,
        batch_size=64,
    ).write_json(arguments.results)


if __name__ == "__main__":
    main()
