from .findings import Finding as Finding
from .findings import discover as discover
from .listing import offerings as offerings
from .reproducing import reproduce as reproduce
from .results.files import save as save

__version__: str
