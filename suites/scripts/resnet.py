#!/usr/bin/env python3
"""Trains a CIFAR ResNet for some steps, and writes the images per second to summary.json."""

import argparse
import json
import math
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any, NoReturn


def refuse(message: str) -> NoReturn:
    """seatrial takes exit code 126 for a fault of the set-up, which says nothing about the machine."""
    print(message, file=sys.stderr)
    sys.exit(126)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
try:
    import numpy as np
    import tensorflow as tf
except ImportError as error:
    refuse(f"{sys.executable}: {error}: pip install tensorflow, or run in this suite's image with -e")

SIDE, CLASSES, WARMUP_STEPS = 32, 10, 8
PIXELS = 3 * SIDE * SIDE


class ArrayUnpickler(pickle.Unpickler):
    """A pickle can run any code, and CIFAR-10's need only arrays."""

    def find_class(self, module: str, name: str) -> Any:
        arrays = ("numpy", "numpy.core.multiarray", "numpy._core.multiarray")
        if module not in arrays or name not in ("_reconstruct", "ndarray", "dtype"):
            raise pickle.UnpicklingError(f"it holds {module}.{name}")
        return super().find_class(module, name)


def read_batch(path: Path) -> Any:
    """One row for each image: its label, then its red, green and blue planes."""
    try:
        if path.suffix == ".bin":
            rows = np.fromfile(path, np.uint8).reshape(-1, 1 + PIXELS)
        else:
            with path.open("rb") as file:
                batch = ArrayUnpickler(file, encoding="latin1").load()
            rows = np.column_stack([np.array(batch["labels"], np.uint8), batch["data"]])
        if rows.shape[1] != 1 + PIXELS or rows[:, 0].max() >= CLASSES:
            raise ValueError("its labels or its images' size are wrong")
        return rows
    except Exception as error:  # a damaged pickle can raise anything
        refuse(f"{path} is not a whole CIFAR-10 batch ({error}): unpack the archive again")


def read_rows(data: str, base: Path, batch: int) -> Any:
    if data == "synthetic":
        rows = np.random.default_rng(1).integers(0, 256, (4 * batch, 1 + PIXELS), np.uint8)
        rows[:, 0] %= CLASSES
        return rows
    folder = base / data
    paths = sorted(folder.glob("data_batch_?.bin")) or sorted(folder.glob("data_batch_?"))
    if not paths:
        refuse(f"{folder} has no data_batch_1 or data_batch_1.bin: name the unpacked CIFAR-10 folder")
    rows = np.concatenate([read_batch(path) for path in paths])
    if len(rows) < batch:
        refuse(f"{folder} has {len(rows)} images, fewer than one batch of {batch}")
    return rows


def resnet(depth: int) -> Any:
    layers = tf.keras.layers

    def convolve(x: Any, width: int, size: int, stride: int) -> Any:
        return layers.BatchNormalization()(layers.Conv2D(width, size, stride, "same", use_bias=False)(x))

    images = layers.Input((SIDE, SIDE, 3))
    x = layers.ReLU()(convolve(images, 16, 3, 1))
    for width in (16, 32, 64):
        for _ in range((depth - 2) // 6):
            stride = width // x.shape[-1]
            branch = convolve(layers.ReLU()(convolve(x, width, 3, stride)), width, 3, 1)
            x = layers.ReLU()(branch + (x if stride == 1 else convolve(x, width, 1, stride)))
    return tf.keras.Model(images, layers.Dense(CLASSES)(layers.GlobalAveragePooling2D()(x)))


def choose_device(gpus: int, threads: int) -> dict[str, str]:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(min(2, threads))
    found = tf.config.list_physical_devices("GPU")[:gpus]
    if len(found) < gpus:
        sys.exit("TensorFlow finds no GPU: check the driver, and pip install 'tensorflow[and-cuda]'")
    tf.config.set_visible_devices(found, "GPU")
    return {"gpu": tf.config.experimental.get_device_details(found[0]).get("device_name")} if gpus else {}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="synthetic, or a CIFAR-10 folder")
    parser.add_argument("--base", required=True, type=Path, help="where a relative folder starts from")
    parser.add_argument("--gpus", required=True, type=int, choices=(0, 1))
    for name in ("--depth", "--batch", "--steps", "--threads"):
        parser.add_argument(name, required=True, type=int)
    args = parser.parse_args()
    if args.depth < 8 or args.depth % 6 != 2:
        refuse(f"depth is {args.depth}, and must be 6n+2: 8, 14, 20, 32, 56...")
    if args.batch < 2 or args.steps < 1:
        refuse("batch must be at least 2, and steps at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    details = choose_device(args.gpus, args.threads)
    rows = read_rows(args.data, args.base, args.batch)
    tf.keras.utils.set_random_seed(1)
    model, optimizer = resnet(args.depth), tf.keras.optimizers.SGD(0.01, momentum=0.9)
    entropy = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    def learn(batch: Any) -> Any:
        planes = tf.reshape(tf.cast(batch[:, 1:], tf.float32) / 127.5 - 1, (-1, 3, SIDE, SIDE))
        with tf.GradientTape() as tape:
            guesses = model(tf.transpose(planes, (0, 2, 3, 1)), training=True)
            loss = entropy(tf.cast(batch[:, 0], tf.int32), guesses)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))
        return loss

    step = tf.function(learn)
    # Warming up on one batch is also the check: a model that computes rightly learns it.
    losses = [float(step(rows[: args.batch])) for _ in range(WARMUP_STEPS)]
    start = time.perf_counter()
    for i in range(args.steps):
        first = i % (len(rows) // args.batch) * args.batch
        loss = step(rows[first : first + args.batch])
    last = float(loss)  # waits for the device
    seconds = time.perf_counter() - start
    if not (losses[-1] < losses[0] and math.isfinite(last)):
        sys.exit(f"the model did not learn: its loss went from {losses[0]} to {losses[-1]}, then {last}")

    device = tf.DeviceSpec.from_string(loss.backing_device).device_type.lower()
    app = {"name": "tensorflow", "version": tf.__version__, "type": device, "device": loss.backing_device}
    rate = args.steps * args.batch / seconds
    summary = {
        "run_info": {
            "model": f"resnet{args.depth}",
            "images": len(rows),
            "threads": args.threads,
            "loss": last,
        },
        "app": app | details,
        "report": {"wl-scores": {"images": rate}, "units": {"images": "images/s"}},
    }
    Path("summary.json").write_text(json.dumps(summary))
    print(f"ResNet-{args.depth} on {loss.backing_device}: {rate:.1f} images/s")


if __name__ == "__main__":
    main()
