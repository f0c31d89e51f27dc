"""The Lab's chain, run over images: what each stage does to the picture and to the verdict."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from knn_tui.analysis.evaluation import Count, Evaluation
from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import in_parallel, report, silenced
from knn_tui.lab import filters
from knn_tui.lab.settings import PARAMETERS, STAGES, LabSettings

Classifier = Callable[[Dataset], Evaluation]
ROUNDING = 1e-24  # a mean squared error below this is no error


@dataclass(frozen=True)
class Stage:
    name: str
    method: str
    first: Array  # the first image, in grey from 0 to 1, unclipped
    rmse: float
    snr: float  # in decibels
    entropy: float
    ratio: float | None
    result: Evaluation | None

    @property
    def title(self) -> str:
        """Like `blurred`, or the filter that restored it."""
        done = {"blur": "blurred", "noise": "noisy", "compress": "compressed"}
        return done.get(self.name) or self.method.partition(",")[0] or self.name


def through(chain: LabSettings, images: Array, indexes: Array) -> dict[str, Array]:
    """The images after each stage that is on. Noise depends on the seed and the sample's index."""
    stages = {"original": images}
    response = filters.transfer(_kernel(chain), images.shape[1:])
    if chain.blur != "none":
        stages["blur"] = images = filters.filtered(images, response)
    clean = images
    if chain.noise != "none":
        gaussian = chain.noise == "gaussian"
        add = filters.gaussian_noise if gaussian else filters.salt_and_pepper
        amount = chain.variance if gaussian else chain.density
        randoms = (
            np.random.default_rng([chain.seed, number]) for number in (indexes % 2**32).tolist()
        )
        noisy = [add(image, amount, random) for image, random in zip(images, randoms, strict=True)]
        stages["noise"] = images = np.array(noisy)
    if chain.restore in ("inverse", "both"):
        inverted = filters.filtered(images, filters.wiener(response, 0))
        stages["inverse" if chain.restore == "both" else "restore"] = inverted
    if chain.restore in ("wiener", "both"):
        stages["restore"] = _wiener(images, clean, stages["original"], response, chain.nsr)
    images = stages.get("restore", images)
    if chain.compress != "none":
        stages["compress"] = filters.transform_coded(images, chain.compress, chain.keep)
    return stages


def _wiener(
    images: Array, clean: Array, originals: Array, response: Array, nsr: float | None
) -> Array:
    if nsr is not None:
        return filters.filtered(images, filters.wiener(response, nsr))
    # A photo has nearly all its power at low frequencies, so no one ratio suits them all.
    # White paper is not signal, and is not to be dimmed.
    mean = images.mean(axis=(1, 2), keepdims=True)
    signal = filters.ring_powers(originals - originals.mean(axis=(1, 2), keepdims=True))
    ratios = filters.power(images - clean)[:, None, None] / np.maximum(signal, 1e-12)
    return mean + filters.filtered(images - mean, filters.wiener(response, ratios))


def run(
    chain: LabSettings, data: Dataset, classify: Classifier | None, last_only: bool = False
) -> list[Stage]:
    """Measure each stage against the originals. A stage meets the training set on its scale."""

    if data.coloured or data.pictures is None:
        raise UsageError("the Lab works on grey pictures, and these samples are not")

    def work(part: slice) -> dict[str, tuple[Array, Array, Array]]:
        originals = data.take(part).ink / data.full
        stages = list(through(chain, originals, data.indexes[part]).items())
        return {
            name: (
                images[:1].copy(),
                # Rounded first, so that a pixel of exactly half is ink on every machine.
                requantised(images.round(9), 1, data.full),
                np.array(
                    [
                        filters.power(images - originals),
                        filters.power(originals),
                        filters.entropy(images),
                    ]
                ),
            )
            for name, images in (stages[-1:] if last_only else stages)
        }

    parts = in_parallel("running the chain", len(data), 256, work)
    stages = []
    for name in list(parts[0]):
        firsts, pixels, measures = zip(*(part.pop(name) for part in parts), strict=True)
        error, signal, entropy = np.concatenate(measures, axis=1).mean(axis=1).tolist()
        size = firsts[0].size
        stages.append(
            Stage(
                name,
                chain.describe(name) if name in STAGES else "" if name == "original" else name,
                firsts[0][0],
                math.sqrt(error),
                math.inf if error < ROUNDING else 10 * math.log10(max(signal, ROUNDING) / error),
                entropy,
                size / filters.kept_coefficients(size, chain.keep) if name == "compress" else None,
                classify(replace(data, pictures=np.concatenate(pixels))) if classify else None,
            )
        )
    return stages


@dataclass(frozen=True)
class Outcome:
    """At the end of the chain."""

    rmse: float
    count: Count | None
    missed: float | None  # the share of labelled samples that are wrong or rejected


@dataclass(frozen=True)
class Point:
    value: float | None
    plain: Outcome  # without restoration
    restored: Outcome


def vary(
    chain: LabSettings, name: str, data: Dataset, classify: Classifier | None
) -> Iterator[Point]:
    """The outcome for each step of one parameter."""

    @cache
    def outcome(variant: LabSettings) -> Outcome:
        with silenced():
            (last,) = run(variant, data, classify, last_only=True)
        if not last.result:
            return Outcome(last.rmse, None, None)
        count = last.result.count()
        missed = 1 - last.result.right.sum() / count.labelled if count.labelled else None
        return Outcome(last.rmse, count, missed)

    steps = PARAMETERS[name].steps
    for done, value in enumerate(steps):
        report(f"varying {name}", done, len(steps))
        varied = chain.with_value(name, value)
        plain = replace(varied, restore="none", nsr=None)
        yield Point(value, outcome(plain), outcome(varied.restored()))


def checkerboard(side: int = 8, squares: int = 8) -> Dataset:
    """`side` is that of one square, in pixels."""
    if not 1 <= side <= 256:
        raise UsageError(f"a checkerboard's squares are 1 to 256 pixels wide, not {side}")
    board = np.indices((squares, squares)).sum(axis=0) % 2
    return Dataset.of_pictures(
        np.kron(board, np.ones((side, side)))[None].astype("u1"), 1, None, ["checkerboard"]
    )


def _kernel(chain: LabSettings) -> Array:
    match chain.blur:
        case "motion":
            return filters.motion_kernel(chain.length, chain.angle)
        case "disk":
            return filters.disk_kernel(chain.radius)
        case "unsharp":
            return filters.unsharp_kernel()
    return np.ones((1, 1))
