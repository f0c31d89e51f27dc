"""One query's verdict under every k and metric."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import DataTable

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import SWEEP_BOUND
from knn_tui.output.text import abridged, say
from knn_tui.output.verdicts import mark_of
from knn_tui.tui.dialogs.basic import Dialog
from knn_tui.tui.jobs import PULSE
from knn_tui.tui.session import Session
from knn_tui.tui.styling import content
from knn_tui.tui.widgets.lines import Lines


class VerdictTable(DataTable[object]):
    BINDINGS = [
        Binding("h", "cursor_left"),
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("l", "cursor_right"),
    ]


class EveryVerdict(Dialog):
    BINDINGS = [Binding("a,q", "close")]

    def __init__(self, session: Session, sample: Dataset, set_name: str) -> None:
        super().__init__()
        self._session, self._sample = session, sample
        bench, settings = session.bench, session.settings
        self._bound = max(SWEEP_BOUND, min(settings.k, 64))
        self._job = session.jobs.get(
            "every verdict",
            self,
            lambda: bench.under_each(session.metrics, settings, sample, set_name, self._bound),
        )
        self._table, self._shown = VerdictTable(fixed_columns=1, cell_padding=0), 0

    def compose(self) -> ComposeResult:
        label = self._sample.labels[0]
        title = abridged(self._sample.names[0], 24)
        if label:
            title += f", labelled {label}"
        with self.boxed(Vertical(), f"Every verdict on {title}", "Enter adopts"):
            yield self._table
            yield Lines(
                [say("The prediction for each metric and k; ✗ marks a wrong one.")], classes="note"
            )

    def on_mount(self) -> None:
        settings, metrics = self._session.settings, self._session.metrics
        ks = range(1, self._bound + 1)
        self._table.add_columns("k".rjust(11), *(f"{k:>4}" for k in ks))
        self._table.add_rows([metric, *["   …"] * len(ks)] for metric in metrics)
        self._table.move_cursor(
            row=metrics.index(settings.metric), column=min(settings.k, self._bound)
        )
        self._timer = self.set_interval(PULSE, self._fill)
        self._fill()

    def on_unmount(self) -> None:
        self._session.jobs.drop("every verdict")

    def _fill(self) -> None:
        finished, rows = self._job.finished.is_set(), self._job.value or []
        for y, results in enumerate(rows[self._shown :], self._shown):
            for k in range(1, self._bound + 1):
                cell = _cell(results[k - 1]) if k <= len(results) else ""
                self._table.update_cell_at((y, k), cell, update_width=True)  # type: ignore[arg-type]
        self._shown = len(rows)
        if finished:
            self._timer.stop()
            if self._job.error:
                self.query_one(Lines).show(say(self._job.error, "bad"), layout=True)

    def on_data_table_cell_selected(self, event: DataTable.CellSelected) -> None:
        row, k = event.coordinate
        if self.is_active:
            self.dismiss()
            metric = self._session.metrics[row]
            self._session.change(metric=metric, k=k or self._session.settings.k, prototypes="all")


def _cell(result: Evaluation) -> object:
    mark, role = mark_of(result, 0)
    text = ("" if mark in "✓→" else mark) + abridged(result.predicted[0] or "", 9)
    return content(say(f" {text}".rjust(4), role))
