"""``dnflib rules``: learn rules from a table, and say how well they hold on unseen rows."""

from __future__ import annotations

import argparse
import difflib
import io
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from dnflib.rules import DNFClassifier


def _whole(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 4294967295")
    return int(text)


def add_parser(subparsers: Any) -> None:
    """Add the ``rules`` command."""
    parser = subparsers.add_parser(
        "rules",
        help="learn rules from a CSV, TSV or xlsx file",
        description="Learn rules that predict one column of a table from the others.",
        epilog="A file may have up to 250 MB, 20 million cells and 10,000 columns.",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("--target", required=True, metavar="COLUMN", help="its name, or its position from 1")
    many = {"action": "append", "default": []}
    add("--positive", metavar="VALUE", help="the value to find rules for (repeatable)", **many)
    add("--drop", metavar="COLUMN", help="a column not to use (repeatable)", **many)
    add("--sql", action="store_true", help="also print the rules as a SQL expression")
    add("--save", type=Path, metavar="JSON", help="write the rules for DNFClassifier.from_json")

    add = parser.add_argument_group("learning").add_argument
    add("--simplicity", type=float, default=1.0, metavar="X", help="2 or 4 gives fewer literals")
    add("--max-rules", type=_whole, metavar="N", help="the most rules")
    add("--max-rule-length", type=_whole, metavar="N", help="the most literals in one rule")
    add("--balanced", action="store_true", help="let both classes weigh the same")
    add("--holdout", type=float, default=0.2, metavar="SHARE", help="rows kept for testing (0.2)")
    add("--seed", type=_whole, default=0, metavar="N", help="for the split and the network (0)")
    add("--device", help="a torch device, such as cpu or cuda")

    add = parser.add_argument_group("reading (detected unless given)").add_argument
    add("--header", choices=["yes", "no"], help="whether the table starts with column names")
    add("--skip", type=_whole, default=0, metavar="N", help="lines to ignore at the top")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--separator", metavar="CHAR", help=r"the character between fields; \t for a tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--dates", choices=["dmy", "mdy"], help="whether 01/02/2024 has the day or month first")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1251")
    add("--text", metavar="COLUMN", help="a column to keep as typed (repeatable)", **many)


def run(arguments: argparse.Namespace) -> None:
    """Read the table, learn on most of its rows, and report on the rest."""
    if not 0 <= arguments.holdout < 1:
        raise ValueError(f"--holdout must be at least 0 and below 1, got {arguments.holdout}")
    if arguments.save and arguments.save.exists() and arguments.save.samefile(arguments.file):
        raise ValueError(f"--save would overwrite the table {arguments.file}")
    table, notes = _read(arguments)
    target = _find_column(arguments.target, list(table.columns))
    X = table.drop(columns=[target, *arguments.drop])
    if X.columns.empty:
        raise ValueError(f"the table has no column besides {target!r} to learn from")
    labelled = table[target].notna()
    if not labelled.all():
        notes.append(f"left out {(~labelled).sum():,} row(s) with no value of {target!r}")
    X, (y, positive) = X[labelled], _labels(table[target][labelled], arguments.positive)
    held_out = _hold_out(y, positive, arguments.holdout, arguments.seed)
    for note in notes:  # only now, so that a mistake above gets its one line and no more
        warnings.warn(note, stacklevel=1)

    from dnflib.rules import DNFClassifier

    model = DNFClassifier(
        simplicity=arguments.simplicity,
        max_rule_length=arguments.max_rule_length,
        positive=positive,
        class_weight="balanced" if arguments.balanced else None,
        random_state=arguments.seed,
        device=arguments.device,
        **({} if arguments.max_rules is None else {"max_rules": arguments.max_rules}),
    ).fit(X[~held_out], y[~held_out])

    lines = _describe(model, target, int((~held_out).sum()))
    if held_out.any():
        lines += ["", *_assess(model, X, y, held_out)]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print("\n".join(map(_printable, lines)))
    if arguments.sql:
        print(f"\n{model.to_sql()}")
    if arguments.save:
        arguments.save.write_text(model.to_json(), encoding="utf-8")


def _read(arguments: argparse.Namespace) -> tuple[pd.DataFrame, list[str]]:
    from dnflib.data import read_table

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            table = read_table(
                arguments.file,
                header="infer" if arguments.header is None else arguments.header == "yes",
                skip=arguments.skip,
                sheet=arguments.sheet,
                separator="\t" if arguments.separator == r"\t" else arguments.separator,
                decimal=arguments.decimal,
                dates=arguments.dates,
                encoding=arguments.encoding,
                text=arguments.text + arguments.drop,
            )
        except ValueError as error:
            raise ValueError(_with_flags(str(error))) from None
    return table, [_with_flags(str(warning.message)) for warning in caught]


def _with_flags(message: str) -> str:
    """Turn advice such as ``pass decimal=","`` into ``pass --decimal ","``."""
    start, found, advice = message.rpartition(" pass ")
    if not found:
        return message
    advice = advice.replace("header=True", "header=yes").replace("header=False", "header=no")
    return start + found + re.sub(r"(^| or )([a-z]+)=", r"\1--\2 ", advice)


def _fold(text: object) -> str:
    words = unicodedata.normalize("NFKC", str(text)).casefold().replace("_", " ").replace("-", " ")
    return " ".join(words.split())


def _some(values: Iterable[object], most: int = 8) -> str:
    shown = [repr(value) for value in values]
    if len(shown) > most:
        shown = [*shown[: most - 2], "...", shown[-1]]
    return ", ".join(shown)


def _find_column(wanted: str, names: list[str]) -> str:
    """Find a column by its name, by its name in another letter case, or by its position."""
    alike = [name for name in names if _fold(name) == _fold(wanted)]
    if wanted in names:
        return wanted
    if len(alike) == 1:
        return alike[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if close := alike or difflib.get_close_matches(wanted, names, n=1):
        raise ValueError(f"there is no column {wanted!r}; did you mean {_some(close)}?")
    raise ValueError(f"there is no column {wanted!r}; the {len(names)} columns are {_some(names)}")


def _labels(column: pd.Series[Any], wanted: list[str]) -> tuple[pd.Series[Any], Any]:
    """Return two-valued labels, and the label that the rules should describe."""
    import pandas as pd

    if pd.api.types.is_datetime64_any_dtype(column):
        column = column.astype(str)
    elif pd.api.types.is_float_dtype(column) and (column % 1 == 0).all():
        column = column.map(int)  # whole numbers that a missing value had made floats
    elif pd.api.types.is_float_dtype(column):
        column = column.map("{:.15g}".format)
    classes = sorted(set(column.tolist()))
    has = f"the column {column.name!r} has"
    if len(classes) < 2:
        only = f"only one class, {classes[0]!r}" if classes else "no values"
        raise ValueError(f"{has} {only}; rules need examples of two classes")
    if len(classes) > 2 and not wanted:
        raise ValueError(
            f"{has} {len(classes):,} classes ({_some(classes)}); "
            "name one against the rest with --positive"
        )

    def find(text: str) -> Any:
        spelled = re.sub(r"(?<=\d)\.0+$", "", text.strip()).casefold()
        matches = [c for c in classes if str(c) == text]
        matches = matches or [c for c in classes if str(c).casefold() == spelled]
        if len(matches) != 1:
            raise ValueError(f"{has} no value {text!r}; its values are {_some(classes)}")
        return matches[0]

    chosen = list(dict.fromkeys(map(find, wanted))) or classes[1:]
    if len(chosen) == len(classes):
        raise ValueError(f"--positive names every value of {column.name!r}")
    if len(classes) == 2:
        return column, chosen[0]
    name = " or ".join(map(str, chosen))
    return column.isin(chosen).map({True: name, False: f"not {name}"}), name


def _hold_out(y: pd.Series[Any], positive: Any, share: float, seed: int) -> pd.Series[bool]:
    """Choose the same share of each class, leaving some of both on both sides."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    held_out = np.zeros(len(y), dtype=bool)
    for _, labels in y.reset_index(drop=True).groupby(y.to_numpy() == positive) if share else ():
        if len(labels) < 2:
            raise ValueError(
                f"only one row has {y.name} = {labels.iloc[0]}, so none can be held out for "
                "testing; pass --holdout 0 to learn from every row"
            )
        count = min(max(round(share * len(labels)), 1), len(labels) - 1)
        held_out[rng.choice(labels.index, count, replace=False)] = True
    return pd.Series(held_out, index=y.index)


def _describe(model: DNFClassifier, target: str, n_rows: int) -> list[str]:
    goal = f"{target} = {model.positive_class_}"
    if model.n_literals_ == 0:  # no rule at all, or the rule that always holds
        lines = [
            f"No rule for {goal} is worth its length on {n_rows:,} rows.",
            "Try --balanced for a rare class, or --simplicity 0.5 for a small table.",
        ]
    else:
        lines = [f"{goal} if any of these rules holds:", "", "  covers  precision  rule"]
        lines += [
            f"  {rule.coverage:6.1%}  {rule.precision:9.1%}  {rule.rule}"
            for rule in model.rules_.itertuples()
        ]
        rules, literals = len(model.rules_), model.n_literals_
        lines += [
            "",
            f"{rules} rule{'s' * (rules != 1)} with {literals} literal{'s' * (literals != 1)}, "
            f"learned from {n_rows:,} rows.",
        ]
    if names := [name for name, why in model.ignored_columns_.items() if why == "identifier"]:
        lines.append(f"Not used, because they look like identifiers: {_some(names)}.")
    return lines


def _assess(
    model: DNFClassifier, X: pd.DataFrame, y: pd.Series[Any], held_out: pd.Series[bool]
) -> list[str]:
    import pandas as pd

    truth, predicted = y[held_out].to_numpy(), model.predict(X[held_out])
    majority = y[~held_out].mode()[0]
    real, flagged = truth == model.positive_class_, predicted == model.positive_class_
    lines = [
        f"Held-out accuracy: {(real == flagged).mean():.1%} on {len(truth):,} rows",
        f"Majority baseline: {(truth == majority).mean():.1%} (always {majority})",
        f"The rules find {(real & flagged).sum():,} of the {real.sum():,} positive rows, "
        f"with {(flagged & ~real).sum():,} false alarm(s).",
    ]
    used = X.drop(columns=list(model.ignored_columns_))
    if not used.columns.empty:
        rows = pd.util.hash_pandas_object(used, index=False)
        if (seen := rows[held_out].isin(rows[~held_out]).sum()) > len(truth) / 10:
            lines.append(f"{seen:,} held-out rows repeat a training row; new cases may be harder.")
    return lines


def _printable(line: str) -> str:
    """Show control characters as escapes, so that a table's text cannot drive the terminal."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in line)
