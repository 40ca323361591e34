"""The book's plot style, its weight picture and its slider.

.. data:: COLORS

   Okabe and Ito's colours, which stay distinct under common forms of colour blindness, and a grey.

   >>> list(COLORS)
   ['blue', 'red', 'green', 'orange', 'purple', 'sky', 'black', 'grey']
"""

from dnflib.display.sliders import slider
from dnflib.display.style import COLORS, use_style
from dnflib.display.weights import weight_picture

__all__ = ["COLORS", "slider", "use_style", "weight_picture"]
