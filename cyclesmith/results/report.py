"""A result as one HTML page that needs no network and runs no script."""

import platform
import sys
from base64 import b64encode
from collections.abc import Mapping
from html import escape

from cycles.account import Account, Heading, Result
from cycles.account.blocks import opening_length
from cycles.account.style import STYLE
from cycles.account.web import to_html
from cyclesmith import __version__

_LIBRARIES = ("sympy", "numpy", "scipy", "numba", "gymnasium", "torch")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 64rem;
       margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }
figure { margin: 0.5rem 0 }
img { max-width: 100% }
pre { background: #f4f4f4; padding: 0.6rem; white-space: pre-wrap }
@media print { body { font-size: 10pt } }
"""


def page(result: Result, pictures: Mapping[str, bytes], command: str | None) -> str:
    """The account with its PNG `pictures` after the opening, and what is needed to repeat the run."""
    account = result.full_account()
    opening = opening_length(account.blocks)
    loaded = [f"{name} {sys.modules[name].__version__}" for name in _LIBRARIES if name in sys.modules]
    made_by = (
        f"Made by cyclesmith {__version__} on Python {platform.python_version()}, with {', '.join(loaded)}."
    )
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(account.title)}</title>\n<style>{_STYLE}{STYLE}</style>",
        to_html(Account(account.title, account.blocks[:opening])),
        *(_picture(name, content) for name, content in pictures.items()),
        to_html(Account("", [*account.blocks[opening:], Heading("To repeat this run"), made_by])),
        f"<pre>{escape(command)}</pre>" if command else "",
        "</html>\n",
    ]
    return "\n".join(parts)


def _picture(name: str, content: bytes) -> str:
    source = f"data:image/png;base64,{b64encode(content).decode()}"
    return f'<figure><img alt="{escape(name)}" src="{source}"></figure>'
