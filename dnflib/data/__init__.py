"""Your own tables, and the data sets that the book uses."""

from dnflib.data.files import DataNotFoundError
from dnflib.data.images import Images, load_images, read_idx
from dnflib.data.reading import TableWarning, read_table
from dnflib.data.tic_tac_toe import load_tic_tac_toe
from dnflib.data.uci import load_diabetes, load_kr_vs_kp, load_mushroom, load_splice

__all__ = [
    "DataNotFoundError",
    "Images",
    "TableWarning",
    "load_diabetes",
    "load_images",
    "load_kr_vs_kp",
    "load_mushroom",
    "load_splice",
    "load_tic_tac_toe",
    "read_idx",
    "read_table",
]
