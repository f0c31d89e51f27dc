"""The Page view's text and boxes."""

from collections.abc import Sequence

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.proofs import Piece, Proof, doubt
from knn_tui.output.sheets import Frame
from knn_tui.output.text import Block, Line, abridged, clickable, say, width_of


def role_of(result: Evaluation, piece: Piece, chosen: int | None = None) -> str:
    if chosen in piece.rows:
        return "query"
    if piece.is_checked:
        return "good"
    return "warn" if doubt(result, piece.rows[0]) else ""


def frames(result: Evaluation, proof: Proof, chosen: int | None) -> list[Frame]:
    data, found = result.test, []
    for piece in proof.pieces:
        for row in filter(data.on_a_page, piece.rows):
            role = "query" if row == chosen else role_of(result, piece)
            found.append(Frame.around(data.places[row].mark, role))
    return found


def spelled(result: Evaluation, pieces: Sequence[Piece], chosen: int | None) -> Line:
    """Doubtful characters are underlined too, so that colour is not the only sign."""
    roles = {"query": "cursor", "warn": "doubt", "good": "good", "": "strong"}
    line: Line = []
    for piece in pieces:
        text = say(piece.text or "(nothing)", roles[role_of(result, piece, chosen)])
        line += say(piece.before, "strong")
        line += clickable(text, f"focused.choose({piece.rows[0]})") if piece.rows else text
    return line


def text_lines(result: Evaluation, proof: Proof, chosen: int, width: int, height: int) -> Block:
    """Line for line, scrolled so that the chosen character is in view."""
    current, lines = proof.lines.index(proof.line_of(chosen)), []
    first = max(min(current - height // 2, len(proof.lines) - height), 0)
    for at, pieces in enumerate(proof.lines[first : first + height], first):
        is_checked = all(piece.is_checked for piece in pieces)
        mark = say("✓ ", "good") if is_checked else say("  ")
        lead = say(f"{at + 1:>2} ", "query" if at == current else "dim") + mark
        place = next((n for n, piece in enumerate(pieces) if chosen in piece.rows), 0)
        skipped = 0
        while (
            skipped < place
            and width_of(spelled(result, pieces[skipped : place + 1], None)) > width - 9
        ):
            skipped += 1
        lines.append(
            lead + say("…" if skipped else "", "dim") + spelled(result, pieces[skipped:], chosen)
        )
    return lines


def entry_lines(result: Evaluation, proof: Proof, chosen: int | None) -> Block:
    """What stands beside a picture in the list."""
    text = [span for line in proof.lines for span in [*spelled(result, line, chosen), *say(" ")]]
    sure = say(f"{100 * proof.reading.confidence:.0f} % sure", "dim")
    name = say(abridged(proof.reading.name, 18), "dim")
    return [text, say("✓ checked", "good") if proof.is_checked else sure, name]
