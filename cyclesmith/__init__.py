"""The command line and the report. It joins `cycles`, `discovery` and `fitting`, and holds no physics."""

from cycles.exports import lazy_exports

__version__ = "0.1.1"

_HOMES = {
    "Finding": "findings",
    "discover": "findings",
    "offerings": "listing",
    "reproduce": "reproducing",
    "save": "output",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
