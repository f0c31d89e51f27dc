"""`knn-tui audit`"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from knn_tui.analysis.findings import KINDS, MINOR_KINDS, Finding, unaudited_notes
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import note, print_csv, print_json, print_lines, workbench
from knn_tui.core.errors import AuditFailed, UsageError
from knn_tui.output.results import identity
from knn_tui.output.text import Line, say, short_name, table
from knn_tui.output.verdicts import sample_name
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    if options.top < 1:
        raise UsageError(f"--top must be at least 1, not {options.top}")
    fatal = [kind.strip() for kind in (options.fail_on or "").split(",") if kind.strip()]
    if unknown := [kind for kind in fatal if kind not in KINDS]:
        raise UsageError(f"--fail-on takes {', '.join(KINDS)}, not {unknown[0]}")
    with workbench(options) as bench:
        findings, unaudited = bench.audit(settings), bench.unaudited(settings)
    for text in unaudited_notes(unaudited):
        note(text)
    if options.format == "text":
        shown = [kind for kind in findings if kind not in MINOR_KINDS or kind in fatal]
        print_lines(_report({kind: findings[kind] for kind in shown}, options.top))
    elif options.format == "json":
        lists = {
            kind: [_entry(finding, bench) for finding in found] for kind, found in findings.items()
        }
        summary = {"metric": bench.resolved(settings).metric, "unaudited": unaudited}
        print_json(summary, bench, **lists)
    else:
        head = ("set", "name", "label", "suggested", "score", "reason")
        rows = (
            [
                kind,
                *map(_entry(finding, bench).get, head),
                " ".join(finding.others.names[finding.related]),
                *map(identity(finding.data, finding.row).get, ("index", "id")),
            ]
            for kind, found in findings.items()
            for finding in found
        )
        print_csv(("kind", *head, "related", "index", "id"), rows)
    if failed := [f"{kind}: {len(findings[kind]):,}" for kind in fatal if findings[kind]]:
        raise AuditFailed(f"--fail-on: the audit found {', '.join(failed)}")


def _entry(finding: Finding, bench: Workbench) -> dict[str, Any]:
    others = finding.others
    entry = {
        "set": bench.set_name_of(finding.data),
        **identity(finding.data, finding.row),
        "suggested": finding.suggested,
        "score": round(float(finding.score), 6),
        "reason": finding.reason,
        "related": [identity(others, at) for at in finding.related],
    }
    return entry if finding.exact is None else entry | {"exact": finding.exact}


def _report(findings: dict[str, list[Finding]], top: int) -> Iterator[Line]:
    for kind, found in findings.items():
        yield say(f"{kind}: {len(found):,}", "title") + say(f"  {KINDS[kind]}", "dim")
        rows = [
            [
                say("  ") + sample_name(finding.data, finding.row),
                say(f"labelled {finding.data.labels[finding.row] or '-'}"),
                say(f"{finding.score:.2f}" if finding.suggested else "", "strong"),
                say(finding.reason),
                say(
                    ""
                    if finding.exact is not None
                    else " ".join(map(short_name, finding.others.names[finding.related[:4]])),
                    "dim",
                ),
            ]
            for finding in found[:top]
        ]
        yield from table(rows, "<", widest=200)
        if len(found) > top:
            yield say(f"  and {len(found) - top:,} more (--top)", "dim")
