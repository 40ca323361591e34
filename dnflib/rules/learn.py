"""The whole method: propose, polish, select at several prices, keep the shortest description."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import betaln

from dnflib.rules.literals import Vocabulary
from dnflib.rules.propose import Proposer
from dnflib.rules.rows import Packed, Sample, Term
from dnflib.rules.selection import Limits, Pool, Selector
from dnflib.rules.terms import Judge
from dnflib.rules.thresholds import refine

PRICES = (2.4, 1.2, 0.6, 0.3, 0.15, 0.075)  # errors per bit
KAPPA = 0.7
MAX_ROUNDS = 5
PROPOSAL_ROWS = 4096
MAX_POLISHED = 96
SLACK = 0.1
DEBUG = False


def label_bits(packed: Packed, rules: list[Term]) -> float:
    """Return the bits needed for the labels by someone who has the table and the rules."""
    rest = packed.uncovered(rules)
    groups = packed.count(rest), packed.count(packed.everything & ~rest)
    return -sum(betaln(p + 0.5, n + 0.5) - math.log(math.pi) for p, n in groups) / math.log(2)


def candidates(judge: Judge, rankings: list[tuple[int, ...]], max_length: int) -> list[Term]:
    """Cut each neuron's ranking where it gains most, and polish the most promising cuts."""
    rows, strict = judge.packed.everything, judge.stricter(3)
    starts: dict[Term, float] = {}
    for ranking in rankings:
        cuts = [tuple(sorted(ranking[:k])) for k in range(1, min(len(ranking), max_length) + 1)]
        gains = [judge.gain(cut, rows) for cut in cuts]
        starts[cuts[int(np.argmax(gains))]] = max(gains)
    found: list[Term] = []
    budget = int(np.clip(2e7 / judge.packed.truth.size, 32, 256))
    for start in sorted(starts, key=lambda term: -starts[term])[:budget]:
        term = judge.polish(start, rows, max_length)
        found += [start, term, strict.polish(term, rows, max_length)]
    return found


def learn(
    vocabulary: Vocabulary,
    sample: Sample,
    worth: tuple[float, float],
    limits: Limits,
    simplicity: float,
    proposer: Proposer,
    rng: np.random.Generator,
) -> list[Term]:
    """Return the rules with the shortest description that the search finds."""
    packed = Packed(vocabulary, sample)
    scale = KAPPA * simplicity
    judges = [Judge(packed, scale * price, worth) for price in PRICES]
    pool = Pool(judges[0])
    pool.add([()])

    def length(rules: list[Term]) -> float:
        return scale * sum(map(judges[0].bits, rules)) + label_bits(packed, rules)

    best = Selector(judges[0], pool, Limits(1, 0, 0)).settle([])
    working: list[Term] = []
    price = judges[3].price
    level = 0
    for round_ in range(MAX_ROUNDS):
        rest = packed.unpack(packed.uncovered(working))
        if not vocabulary.literals or len(np.unique(rest.positive)) < 2:
            break
        rest = rest.at_most(PROPOSAL_ROWS, rng)
        judge = Judge(Packed(vocabulary, rest), price, worth)
        pool.add(candidates(judge, proposer(vocabulary, rest, rng), limits.length))
        before = length(best), judges[level].total(working)
        old_level = level
        rules: list[Term] = []
        for k, judge in enumerate(judges):
            selector = Selector(judge, pool, limits)
            rules = max([rules, best, working], key=judge.total)
            rules = selector.improve(selector.restart(rules))
            rules = selector.settle(refine(judge, rules))
            if DEBUG:
                print(
                    round_,
                    k,
                    len(pool.terms),
                    len(rules),
                    sum(map(len, rules)),
                    round(length(rules)),
                    packed.count(packed.uncovered(rules)),
                )
            if length(rules) < length(best):
                best = rules
            if length(rules) > length(best) + SLACK * min(length(best), 1000):
                break
            last, level = rules, k
        else:
            pass
        working = last if "last" in locals() else best
        if (
            length(best) > before[0] - 1
            and judges[old_level].total(working) <= before[1]
            and round_
        ):
            break
    return best
