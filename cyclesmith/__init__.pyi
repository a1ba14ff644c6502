from .findings import Finding as Finding
from .findings import discover as discover
from .listing import offerings as offerings
from .reproducing import reproduce as reproduce
from .results.files import save as save
from .results.saved import Saved as Saved
from .results.saved import load as load
from .sweeps import Sweep as Sweep
from .sweeps import sweep as sweep

__version__: str
