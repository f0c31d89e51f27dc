"""What each step of reading is given besides its files."""

from dataclasses import dataclass, field
from typing import NamedTuple

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.reading.scales import Scale
from knn_tui.reading.tones import AS_STORED, Tone


class TrainingColumns(NamedTuple):
    """For a test table that is as wide, and has no headings to say otherwise."""

    width: int
    features: list[int]
    labels: list[int]
    option: str
    ids: list[int]


@dataclass
class Reading:
    """It lasts for one `load`. A test set is read in the light of the training set alone."""

    source: Source
    ignoring_labels: bool = False
    train: Dataset | None = None
    train_scale: Scale | None = None
    train_tone: Tone = AS_STORED
    train_columns: TrainingColumns | None = None
    train_first_column: int | None = None  # of its features, if it came from a sparse table
    train_from_bitmaps: bool = False  # whether it was picture files that were taken as they are
    train_sheet: tuple[int, int] | None = None  # its width and height, if it was cut into cells
    labels_option_used: bool = False
    remarks: list[str] = field(default_factory=list)

    @property
    def known_classes(self) -> set[str]:
        return set(self.train.classes if self.train else ())
