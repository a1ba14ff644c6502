"""From a trace, an agent's or a laboratory's, to labelled equations."""

from cycles.exports import lazy_exports

_HOMES = {
    "Fit": "result",
    "FittedLeg": "legs",
    "fit": "fitter",
    "read": "reading",
    "validate": "validating",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
