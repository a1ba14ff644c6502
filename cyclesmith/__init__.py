"""The command line and the report. It joins `cycles`, `discovery` and `fitting`, and holds no physics."""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
