"""Every kind of column gives the rule that a person would write, in every export."""

import itertools
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

DAYS = pd.to_datetime(["2024-02-27 10:00", "2024-02-28 23:59", "2024-02-29 00:00", None])
CASES = {
    "negation": ([0, 1], [1, 0], "v = 0"),
    "two categories": (["F", "M"], [1, 0], "v = F"),
    "all but one": (["a", "b", "c", "d", None], [0, 1, 1, 1, 0], "v != a"),
    "booleans": ([True, False], [0, 1], "v = False"),
    "booleans and None": ([True, False, None], [1, 0, 0], "v = True"),
    "nullable booleans": (pd.array([True, False, None]), [0, 1, 0], "v = False"),
    "nullable text": (pd.array([*"abc", None], dtype="string"), [0, 1, 1, 0], "v != a"),
    "categorical": (pd.Categorical(["x", "y", "z", None]), [0, 1, 0, 0], "v = y"),
    "NaN": ([0, 1, np.nan], [0, 0, 1], "v is missing"),
    "None": (pd.array([0, 1, None], dtype=object), [0, 0, 1], "v is missing"),
    "NA": (pd.array([0, 1, pd.NA], dtype="Int64"), [0, 0, 1], "v is missing"),
    "NA among objects": (pd.array([0, 5, pd.NA], dtype=object), [0, 1, 0], "v > 0"),
    "present": ([3.5, np.nan], [1, 0], "v is not missing"),
    "whole numbers": ([49, 50, 51, 52], [0, 0, 1, 1], "v > 50"),
    "codes": ([1, 2, 3], [0, 1, 0], "v = 2"),
    "band": ([0.1, 0.4, 0.6, 0.9], [0, 1, 1, 0], "v > 0.2 and v <= 0.8"),
    "tiny": ([1.2e-9, 4.1e-9], [1, 0], "v <= 3e-09"),
    "infinite": ([-np.inf, -3, 4, np.inf], [0, 0, 0, 1], "v > 4"),
    "dates": (DAYS, [0, 0, 1, 0], "v >= 2024-02-29"),
}


def repeated(values, labels):
    rows = np.tile(np.arange(len(labels)), 20)
    return pd.DataFrame({"v": values}).iloc[rows], np.array(labels)[rows]


@pytest.mark.parametrize(("values", "labels", "rule"), CASES.values(), ids=CASES)
def test_one_column(fit, agree, values, labels, rule):
    X, y = repeated(values, labels)
    model = fit(X, y)
    assert list(model.rules_["rule"]) == [rule]
    assert model.score(X, y) == 1
    agree(model, X)


@pytest.mark.parametrize(
    "values",
    [pd.cut([1, 2, 3, np.nan], 3), DAYS.tz_localize("Asia/Tokyo"), [1, "1", True, None], DAYS.date],
    ids=["intervals", "time zone", "mixed", "date objects"],
)
def test_columns_that_a_database_would_not_keep(fit, agree, values):
    X, y = repeated(values, [0, 1, 0, 0] if values[1] == "1" else [0, 0, 1, 0])
    model = fit(X, y)
    assert model.score(X, y) == 1
    agree(model, X, printed=False, sql=False)


def test_decimals_are_numbers(fit):
    assert fit(*repeated([Decimal("1.2"), Decimal("3.1")], [0, 1])).conditions_ == [[("v", ">", 2)]]


def test_single_precision_means_the_same_to_pandas_and_to_sql(fit, agree):
    model = fit(*repeated(np.float32([0.04, 0.16]), [0, 1]))
    cut = np.float32(model.conditions_[0][0][2])
    agree(model, pd.DataFrame({"v": np.float32([0.1, cut, np.nextafter(cut, 1)])}))


def test_unseen_categories_and_new_missing_values(fit, agree):
    new = pd.DataFrame({"v": ["new", None, "b"]})
    for labels, expected in ([0, 1, 1, 1], [1, 0, 1]), ([0, 1, 0, 0], [0, 0, 1]):
        model = fit(*repeated(list("abcd"), labels))
        assert model.predict(new).tolist() == expected
        agree(model, new)


def test_a_column_that_changes_kind_is_refused(fit):
    for before, after in itertools.permutations([[1.5, 2.5], ["1.5", "2.5"]]):
        with pytest.raises(ValueError, match="Column 'v' held"):
            fit(*repeated(before, [0, 1])).predict(pd.DataFrame({"v": after}))


def test_identifiers_make_no_rules_even_when_they_leak_the_label(fit):
    rng = np.random.default_rng(0)
    y = np.arange(300) >= 150
    X = pd.DataFrame(
        {
            "serial": np.arange(1000, 1300),
            "CustomerID": np.sort(rng.choice(10**8, 300, replace=False)),
            "name": [f"person {i}" for i in range(300)],
            "empty": np.nan,
            "salary": rng.choice(10**6, 300, replace=False),
            "sign": y ^ (rng.random(300) < 0.1),
        }
    )
    model = fit(X, y)
    assert list(model.rules_["rule"]) == ["sign = True"]
    identifiers = dict.fromkeys(["serial", "CustomerID", "name"], "identifier")
    assert model.ignored_columns_ == identifiers | {"empty": "constant"}
    assert fit(X[["serial", "name"]], y).n_literals_ == 0


def test_a_list_of_mixed_rows_keeps_its_numbers(fit):
    rows = [[age, sex] for age in (20, 40, 60, 80) for sex in "FM"] * 10
    model = fit(rows, [age > 50 and sex == "F" for age, sex in rows])
    assert list(model.rules_["rule"]) == ["x0 > 50 and x1 = F"]
