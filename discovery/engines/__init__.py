"""The heat engine: its settings, its compiled step and the loops that it runs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
