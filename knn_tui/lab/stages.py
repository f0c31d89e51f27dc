"""The Lab's chain, run over images: what each stage does to the picture and to the verdict."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from knn_tui.analysis.evaluation import Count, Evaluation
from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.errors import UsageError
from knn_tui.lab import filters
from knn_tui.lab.settings import PARAMETERS, LabSettings
from knn_tui.progress import in_parallel, report, silenced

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
    if chain.restore != "none":
        nsr: Array | float | None = 0 if chain.restore == "inverse" else chain.nsr
        mean = 0
        if nsr is None:  # the true ratio; white paper is not signal, and is not to be dimmed
            variance = stages["original"].var(axis=(1, 2))
            nsr = filters.power(images - clean) / np.maximum(variance, 1e-12)
            mean = images.mean(axis=(1, 2), keepdims=True)
        images = mean + filters.filtered(images - mean, filters.wiener(response, nsr))
        stages["restore"] = images
    if chain.compress != "none":
        stages["compress"] = filters.transform_coded(images, chain.compress, chain.keep)
    return stages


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
                "" if name == "original" else chain.describe(name),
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
class Point:
    value: float | None
    plain: Count  # without restoration
    restored: Count


def vary(chain: LabSettings, name: str, data: Dataset, classify: Classifier) -> Iterator[Point]:
    """The errors at the end of the chain for each step of one parameter."""
    steps, counts = PARAMETERS[name].steps, dict[LabSettings, Count]()

    def count(variant: LabSettings) -> Count:
        if variant not in counts:
            with silenced():
                result = run(variant, data, classify, last_only=True)[0].result
            assert result
            counts[variant] = result.count()
        return counts[variant]

    for done, value in enumerate(steps):
        report(f"varying {name}", done, len(steps))
        varied = chain.with_value(name, value)
        yield Point(
            value, count(replace(varied, restore="none", nsr=None)), count(varied.restored())
        )


def checkerboard(squares: int = 8, side: int = 8) -> Dataset:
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
