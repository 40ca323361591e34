"""The JSON form of a fitted classifier."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from dnflib.rules.conditions import Condition
from dnflib.rules.ruleset import Rule, RuleSet

if TYPE_CHECKING:
    from dnflib.rules.classifier import DNFClassifier

FORMAT, VERSION = "dnflib-rules", 1


def dumps(model: DNFClassifier) -> str:
    """Write what a fitted ``model`` needs in order to predict, and its settings."""
    settings = model.get_params()
    if isinstance(model.class_weight, dict):  # JSON would turn the labels into text
        settings["class_weight"] = list(model.class_weight.items())
    if isinstance(model.random_state, np.random.RandomState):
        settings["random_state"] = None
    document = {
        "format": FORMAT,
        "version": VERSION,
        "classes": model.classes_.tolist(),
        "positive": model.positive_class_,
        "columns": model._names,
        "named": hasattr(model, "feature_names_in_"),
        "ignored": model.ignored_columns_,
        "settings": settings,
        **asdict(model._ruleset),
    }
    return json.dumps(document, indent=1, allow_nan=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise ValueError(f"JSON cannot hold {value!r}: use text, numbers or booleans as labels.")


def restore(model: DNFClassifier, text: str) -> None:
    """Make ``model`` the classifier that :func:`dumps` wrote as ``text``."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Expected the text that to_json returns, but it is not JSON: {error}"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'This JSON does not hold rules: it lacks "format": "{FORMAT}".')
    if document.get("version") != VERSION:
        raise ValueError(
            f"These rules are in format version {document.get('version')!r}, and this dnflib reads "
            f"version {VERSION}. Upgrade dnflib."
        )
    try:
        _restore(model, document)
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"The stored rules are damaged: {cause}") from None


def _restore(model: DNFClassifier, document: dict[str, Any]) -> None:
    settings = dict(document["settings"])
    if isinstance(settings.get("class_weight"), list):
        settings["class_weight"] = dict(settings["class_weight"])
    model.set_params(**settings)
    rules = tuple(
        Rule(**{**rule, "conditions": tuple(Condition(**c) for c in rule["conditions"])})
        for rule in document["rules"]
    )
    names, classes = list(document["columns"]), document["classes"]
    if unknown := {c.column for rule in rules for c in rule.conditions} - set(names):
        raise ValueError(f"a rule uses the unlisted column {min(unknown)!r}")
    if len(set(classes)) != 2 or document["positive"] not in classes:
        raise ValueError("there must be two classes, one of them the positive one")
    model.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    model.positive_class_ = document["positive"]
    model.ignored_columns_ = dict(document["ignored"])
    model.n_features_in_ = len(names)
    if document["named"]:
        model.feature_names_in_ = np.array(names, dtype=object)
    model._adopt(RuleSet(rules, document["otherwise"]), names)
