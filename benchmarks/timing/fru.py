"""Run boruta-fru at its defaults, on one thread. Usage: fru.py DESIGN.npz

It runs in an environment of its own, because it needs Python 3.12 and numpy 2.
"""

import sys

import numpy as np
import pyarrow as pa
from boruta_fru import Boruta

design = np.load(sys.argv[1])
columns = design["x"].T.astype(float)
table = pa.table({str(i): pa.array(x, from_pandas=True) for i, x in enumerate(columns)})
Boruta(seed=1, threads=1).fit(table, pa.chunked_array([design["y"].astype(float)]))
