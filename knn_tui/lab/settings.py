"""The Lab's settings: degrade, restore, compress. Like `settings`, it imports nothing heavy."""

from dataclasses import dataclass, replace
from typing import Any

from knn_tui.core.errors import UsageError


@dataclass(frozen=True)
class Parameter:
    summary: str
    stage: str
    method: str
    low: float
    high: float
    steps: tuple[float | None, ...]  # what the keys step through
    also: tuple[str, ...] = ()  # other methods that use it


STAGES = {
    "blur": ("none", "motion", "disk", "unsharp"),
    "noise": ("none", "gaussian", "salt-and-pepper"),
    "restore": ("none", "inverse", "wiener", "both"),
    "compress": ("none", "dct", "fft"),
}

PARAMETERS = {
    "length": Parameter(
        "of the motion, in pixels", "blur", "motion", 1, 500, (1, 3, 5, 7, 9, 11, 13, 15)
    ),
    "angle": Parameter(
        "of the motion, in degrees", "blur", "motion", -360, 360, (0, 30, 45, 60, 90, 120, 135, 150)
    ),
    "radius": Parameter(
        "of the disk, in pixels", "blur", "disk", 0.5, 250, (0.5, 1, 2, 3, 4, 5, 6, 8)
    ),
    "variance": Parameter(
        "of Gaussian noise, on pixels from 0 to 1",
        "noise",
        "gaussian",
        0,
        10,
        (0, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
    ),
    "density": Parameter(
        "of the noise: the share of pixels set to 0 or 1",
        "noise",
        "salt-and-pepper",
        0,
        1,
        (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5),
    ),
    "nsr": Parameter(
        "ratio to assume, instead of measuring it",
        "restore",
        "wiener",
        0,
        1000,
        (None, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1),
        ("both",),
    ),
    "keep": Parameter(
        "this share of the coefficients",
        "compress",
        "dct",
        0.000001,
        1,
        (0.01, 0.02, 0.03, 0.05, 0.1, 0.25, 0.5, 1),
        ("fft",),
    ),
}


@dataclass(frozen=True)
class LabSettings:
    blur: str = "none"
    length: float = 9
    angle: float = 0
    radius: float = 3
    noise: str = "none"
    variance: float = 0.01
    density: float = 0.05
    restore: str = "none"
    nsr: float | None = None  # None: measured on each image, for each frequency
    compress: str = "none"
    keep: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        for name, parameter in PARAMETERS.items():
            value = getattr(self, name)
            if value is not None and not parameter.low <= value <= parameter.high:
                raise UsageError(
                    f"{name} must be {parameter.low:g} to {parameter.high:g}, not {value:g}"
                )
        if self.seed < 0:
            raise UsageError(f"the seed must be 0 or more, not {self.seed}")

    def uses(self, name: str) -> bool:
        """Whether a parameter has any effect."""
        parameter = PARAMETERS[name]
        method = getattr(self, parameter.stage)
        return method in (parameter.method, *parameter.also)

    def with_value(self, name: str, value: Any) -> LabSettings:
        return replace(self, **{name: value})

    def restored(self) -> LabSettings:
        """With a Wiener filter, unless it has the inverse filter alone."""
        return self if self.restore == "inverse" else replace(self, restore="wiener")

    def describe(self, stage: str) -> str:
        method = "wiener" if getattr(self, stage) == "both" else getattr(self, stage)
        used = [name for name, p in PARAMETERS.items() if p.stage == stage and self.uses(name)]
        return ", ".join([method, *(f"{title(n)} {shown(getattr(self, n))}" for n in used)])


EXAMPLE = LabSettings(blur="motion", noise="gaussian", restore="wiener", compress="dct")


def title(name: str) -> str:
    return "noise-to-signal" if name == "nsr" else name


def shown(value: Any) -> str:
    return "measured" if value is None else value if isinstance(value, str) else f"{value:g}"
