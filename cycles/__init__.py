"""The theory of thermodynamic cycles: substances, processes, and the formulas of closed loops."""

from cycles.exports import lazy_exports

_HOMES = {
    "Cycle": "cycle",
    "Derivation": "derivation",
    "InputError": "errors",
    "Leg": "legs",
    "Regenerator": "legs",
    "Substance": "substances",
    "Trace": "trace",
    "as_latex": "notation",
    "as_text": "notation",
    "crossing": "optimising",
    "derive": "derivation",
    "limit": "optimising",
    "load": "cycle_files",
    "named": "catalogue",
    "recognise": "catalogue",
    "substance": "substances",
    "symbol": "symbols",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
