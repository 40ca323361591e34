import numpy as np

from dnflib.data import load_tic_tac_toe


def test_boards_are_the_ends_of_legal_games():
    X, y = load_tic_tac_toe()
    magic = np.array([2, 7, 6, 9, 5, 1, 4, 3, 8])  # three squares form a line iff they sum to 15

    def has_line(marks):
        own = magic[marks]
        return any(15 - a - b in set(own) - {a, b} for a in own for b in own if a != b)

    x, o = (X == "x").to_numpy(), (X == "o").to_numpy()
    o_wins = np.array([has_line(row) for row in o])
    assert y.tolist() == [has_line(row) for row in x]
    assert not X.duplicated().any()
    assert (y.sum(), o_wins.sum(), (~y & ~o_wins).sum()) == (626, 316, 16)
    assert ((x.sum(1) - o.sum(1)) == ~o_wins).all()
