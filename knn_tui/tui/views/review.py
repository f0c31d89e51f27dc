"""Going through an audit's findings, with one key for each."""

from knn_tui.edits.store import Edit
from knn_tui.output.charts import bar
from knn_tui.output.text import Line, say
from knn_tui.tui.session import Session
from knn_tui.tui.views.listing import Item, Listing


def edit_of(session: Session, item: Item) -> Edit | None:
    return session.bench.sets[item.set_name].edits.get(item.index)


def decision_on(session: Session, item: Item) -> str:
    """What has been done about a finding, if anything."""
    if (edit := edit_of(session, item)) is None:
        return ""
    if edit.exclude:
        return "excluded"
    if edit.relabel and edit.relabel != item.data.labels[item.row]:
        return f"now {edit.relabel}"
    return "kept" if edit.keep else ""


def accept(session: Session, items: list[Item]) -> bool:
    """Give some samples of one set their suggested labels, as one step to undo."""
    labels = {i.index: i.finding.suggested for i in items if i.finding and i.finding.suggested}
    if not labels:
        session.tell("no label is suggested here; r relabels", "warn")
        return False
    first, editor = items[0], session.bench.editor
    if len(items) == 1:
        return session.edit(
            lambda: editor.relabel(first.set_name, first.index, labels[first.index])
        )
    said = f"accept {len(labels):,} suggested labels"
    return session.edit(lambda: editor.relabel_all(first.set_name, labels, said))


def undecided(session: Session, listing: Listing, least: float) -> list[Item]:
    """Those with at least this score."""
    sure = (item for item in listing.findings or [] if item.finding and item.finding.score >= least)
    return [item for item in sure if not decision_on(session, item)]


def progress(session: Session, listing: Listing) -> Line:
    edited = {name: each.edits for name, each in session.bench.sets.items()}
    touched = (item for item in listing.findings or [] if item.index in edited[item.set_name])
    done = sum(bool(decision_on(session, item)) for item in touched)
    return bar(done / len(listing), 8, "good") + say(f" {done:,} decided · ", "dim")
