"""The options of the app and of every command. Nothing heavy is imported here."""

from argparse import ArgumentParser, Namespace, RawTextHelpFormatter
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NoReturn

from knn_tui import __version__
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import (
    FIGURES,
    LABEL_PLACES,
    METRICS,
    ORDERS,
    PROTOTYPES,
    SCALES,
    STYLES,
    SWEEP_BOUND,
    TIES,
    VOTES,
    Choice,
    Settings,
    Source,
    parse_priors,
    with_implied,
)
from knn_tui.lab.settings import PARAMETERS, STAGES, LabSettings, shown

COMMANDS = {
    "describe": ("how the data was understood, and why", "digits.csv"),
    "evaluate": ("classify the test set and count the errors", "book --metric euclidean -k 3"),
    "classify": ("label pictures, grids or rows", "images/7.png --show"),
    "sweep": ("the error for every k and metric", "--max-k 9"),
    "classes": ("how spread out and how far apart the classes are", "--metric euclidean"),
    "audit": ("wrong labels, duplicates, leaks and outliers", "--format json"),
    "map": ("the plane of two features, or a map of the samples", "points --save regions.svg"),
    "report": ("the results and figures, as HTML or Markdown", "report.html"),
    "edits": ("your relabellings and exclusions, by index and id", "--format csv"),
    "convert": ("write a set as grids, PNG, .npz, CSV or Parquet", "book digits.npz"),
    "lab": ("blur, add noise, restore and compress", "--length 9 --variance 0.01 --restore wiener"),
}

_EXAMPLES = """
examples:
  knn-tui                                     the bundled digits
  knn-tui digits.zip --metric euclidean -k 3  a folder or archive that holds both sets
  knn-tui points                              decision regions in a plane
  knn-tui photo.jpg                           read a photo, correct it and teach your writing
  knn-tui --test images/                      your own drawings
  knn-tui --train train.csv                   one set, judged by leave-one-out
  knn-tui mnist --predictions cnn.npy         your model's errors, with the neighbours
  knn-tui evaluate mnist --format json        no screen, just the results
"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parser_for(command: str | None) -> ArgumentParser:
    if command:
        summary, example = COMMANDS[command]
        description, epilog = f"{summary.capitalize()}.", f"example:\n  knn-tui {command} {example}"
    else:
        description = "A nearest-neighbour workbench for handwritten digits."
        listed = "".join(f"  {name:<10}{summary}\n" for name, (summary, _) in COMMANDS.items())
        epilog = f"commands, each with its own --help:\n{listed}{_EXAMPLES}"
    parser = _Parser(
        f"knn-tui {command}" if command else "knn-tui",
        usage="%(prog)s "
        + {"classify": "FILE...", "convert": "[DATA] OUT", "report": "[DATA] OUT"}.get(
            command or "", "[DATA]"
        )
        + " [options]",
        description=description,
        epilog=epilog,
        formatter_class=RawTextHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"knn-tui {__version__}")
    _add_data(parser, command)
    if command not in ("convert", "edits"):
        _add_model(parser, command)
    if command not in ("convert", "describe", "edits"):
        _add_settings(parser, command)
    if command in (None, "classify"):
        _add_choice(parser, "--style", STYLES, "auto")
    if command not in (None, "convert", "report"):
        parser.add_argument("--format", choices=("text", "json", "csv"), default="text")
    _add_own(parser, command)
    return parser


def source_of(options: Namespace) -> Source:
    given: dict[str, Any] = _given(options, Source) | {
        "test": tuple(dict.fromkeys(options.test or ()))
    }
    *earlier, given["predictions"] = given.get("predictions", [None])
    if len(earlier) > 1:
        raise UsageError("--predictions is given once, or twice to compare two models")
    for option in ("ignore", "numbers", "categories"):
        given[option] = ",".join(given.get(option, [])) or None
    return Source(**given, baseline=earlier[0] if earlier else None)


def settings_of(options: Namespace) -> Settings:
    return Settings.chosen(chosen_settings(options))


def chosen_settings(options: Namespace) -> dict[str, Any]:
    """Only those that the options give or imply."""
    return with_implied(_given(options, Settings))


def chain_of(options: Namespace) -> LabSettings | None:
    """The chain that the options describe, if any. A parameter turns its stage on."""
    given = _given(options, LabSettings)
    if not given.keys() - {"seed"}:
        return None
    named = [name for name in PARAMETERS if name in given]
    implied: dict[str, Any] = {PARAMETERS[name].stage: PARAMETERS[name].method for name in named}
    chain = LabSettings(**implied | given)
    for name in named:
        if not chain.uses(name):
            raise UsageError(f"--{name} needs --{PARAMETERS[name].stage} {PARAMETERS[name].method}")
    return chain


def _given(options: Namespace, kind: Any) -> dict[str, Any]:
    values = {field.name: getattr(options, field.name, None) for field in fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


def _add_choice(
    group: Any, flag: str, choices: Mapping[str, Choice], default: str, **more: Any
) -> None:
    text = f"{_listed(choices)}\n(default: {default})"
    group.add_argument(flag, choices=choices, metavar="NAME", help=text, **more)


def _listed(choices: Mapping[str, Choice]) -> str:
    return "\n".join(f"{name:<12}{choice.summary}" for name, choice in choices.items())


def _add_data(parser: ArgumentParser, command: str | None) -> None:
    group = parser.add_argument_group("data")
    add = group.add_argument
    if command == "classify":
        add("test", nargs="+", metavar="FILE", help="pictures, grids or tables, or folders of them")
        parser.set_defaults(named_files=True)
    else:
        add(
            "data",
            nargs="?",
            metavar="DATA",
            help="book, mnist, points, or a folder, archive or file",
        )
        add("--test", action="append", metavar="PATH", help="the test set")
    add("--train", metavar="PATH", help="the training set (default: the bundled digits)")
    add("--labels", metavar="WHERE", help=_listed(LABEL_PLACES))
    add("--id", metavar="COLUMN", help="the column that names the rows, or none")
    for option, meaning in (
        ("--ignore", "columns to leave out, by heading or number, like notes,3"),
        ("--numbers", "columns to compare as numbers"),
        ("--categories", "columns to compare as categories"),
    ):
        add(option, action="append", metavar="COLUMNS", help=meaning)
    text = f"of files, for labels or a model's rows that do not name them:\n{_listed(ORDERS)}"
    add("--order", choices=ORDERS, metavar="NAME", help=text)
    add("--shape", metavar="WxH", help="the picture in a row of values, or flat for features")
    add("--cells", metavar="WxH", help="cut a regular sheet into samples of this size")
    add("--encoding", metavar="NAME", help="of text, and of names in archives (default: utf-8)")
    add("--transpose", action="store_true", help="swap rows and columns, as EMNIST needs")
    add(
        "--raw",
        action="store_true",
        help="pictures are pixels: no normalising or turning, and large ones are shrunk",
    )
    add("--writing", action="store_true", help="pictures are writing, and are normalised")
    add(
        "--texts", action="store_true", help="the training labels are texts, such as 12.5, to learn"
    )
    add("--classes", metavar="NAMES", help="for numbered classes: a file, or a list like cat,dog")
    if command != "classify":
        add("--split", type=float, metavar="SHARE", help="hold out a test set from the one set")
    if command not in ("classify", "convert", "describe", "edits"):
        add("--folds", type=int, metavar="N", help="cross-validate, in place of leave-one-out")
    add("--edits", metavar="FILE", help="keep edits in this file")
    add("--no-edits", action="store_true", help="ignore saved edits")


def _add_model(parser: ArgumentParser, command: str | None) -> None:
    add = parser.add_argument_group("your model").add_argument
    if command not in ("sweep", "classes", "lab", "map"):
        add(
            "--predictions",
            action="append",
            metavar="FILE",
            help="its labels or probabilities for the test set;\n"
            "given twice, the old model's and then the new one's",
        )
    if command != "lab":
        add("--features", metavar="FILE", help="its embeddings, to search in place of the pixels")


def _add_settings(parser: ArgumentParser, command: str | None) -> None:
    group, usual = parser.add_argument_group("classifier"), Settings()
    add = group.add_argument
    if command == "sweep":
        add(
            "--max-k",
            "-k",
            type=int,
            default=SWEEP_BOUND,
            metavar="N",
            help=f"the largest k (default: {SWEEP_BOUND})",
        )
        _add_choice(group, "--metric", METRICS, "each in turn", action="append", dest="metrics")
    else:
        add("-k", type=int, metavar="N", help=f"how many neighbours vote (default: {usual.k})")
        _add_choice(group, "--metric", METRICS, "elastic for pictures, euclidean for features")
    _add_choice(group, "--scale", SCALES, "minmax for categories or uneven ranges")
    _add_choice(group, "--vote", VOTES, "majority, or mean for a measured target")
    _add_choice(group, "--ties", TIES, usual.ties)
    add("--priors", type=parse_priors, metavar="LIST", help="for --vote balanced, like 0=0.5,1=0.2")
    if command not in ("sweep", "classes", "audit"):
        add(
            "--min-share", type=float, metavar="S", help="reject if the winner has less of the vote"
        )
        add("--max-distance", type=float, metavar="D", help="reject if the nearest is farther")
        _add_choice(group, "--prototypes", PROTOTYPES, usual.prototypes)
        add("--centres", type=int, metavar="N", help="centres for each class, with centroids")


def _add_own(parser: ArgumentParser, command: str | None) -> None:
    add = parser.add_argument
    match command:
        case None:
            add("--theme", metavar="NAME", help="ansi-dark, ansi-light, nord, gruvbox and more")
        case "classify":
            add("--show", action="store_true", help="draw each bitmap and its neighbours")
            add(
                "--readings",
                action="store_true",
                help="a row for each picture: text and confidence",
            )
        case "classes":
            add("--sample", metavar="NAME", help="add this test sample's distance to each class")
        case "audit":
            add("--top", type=int, default=10, metavar="N", help="findings of each kind in text")
            add(
                "--fail-on",
                metavar="KINDS",
                help="exit with 3 if there are any, like leaks,conflicts",
            )
        case "convert":
            kept = parser.add_argument_group("classifier, kept in an .npz as its defaults")
            kept.add_argument("-k", type=int, metavar="N", help="how many neighbours vote")
            _add_choice(kept, "--metric", METRICS, "as suits the data")
            _add_choice(kept, "--vote", VOTES, "as suits the data")
            add("out", metavar="OUT", help="the new folder or file")
            add(
                "--to",
                choices=("txt", "png", "npz", "csv", "parquet"),
                help="(default: as OUT ends, else txt)",
            )
        case "map":
            add("--columns", metavar="A,B", help="the two features of the plane, by name or number")
            add("--save", metavar="FILE", help="as a figure: FILE.svg or FILE.png")
        case "report":
            add("out", metavar="OUT", help="the new file: OUT.html or OUT.md")
            add("--figure", choices=FIGURES, help="write just this one, as OUT.svg or OUT.png")
        case "lab":
            _add_lab(parser)


def _add_lab(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("chain (with none of these, an example)").add_argument
    for stage, methods in STAGES.items():
        add(f"--{stage}", choices=methods)
        for name, parameter in PARAMETERS.items():
            if parameter.stage == stage:
                usual = shown(getattr(LabSettings(), name))
                add(
                    f"--{name}",
                    type=float,
                    metavar="X",
                    help=f"{parameter.summary} (default: {usual})",
                )
    add("--seed", type=int, metavar="N", help="of the noise (default: 0)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--picture", metavar="FILE", help="work on one picture, at its own size")
    add(
        "--checkerboard",
        nargs="?",
        const="8",
        metavar="N",
        help="work on a generated checkerboard, with squares of N pixels (default: 8)",
    )
    add("--sample", metavar="NAME", help="work on one sample of the test set")
    parser.add_argument("--vary", choices=PARAMETERS, help="the outcome as one parameter varies")
    parser.add_argument(
        "--save", metavar="OUT", help="the first image's stages: a new folder, or OUT.png or .svg"
    )
