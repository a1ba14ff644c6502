"""The theory of thermodynamic cycles: substances, processes, and the formulas of closed loops."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
