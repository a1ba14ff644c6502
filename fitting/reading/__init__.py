"""Measured files, arrays and data frames as traces."""

from fitting.reading.settings import SETTING_NAMES
from fitting.reading.sources import read

__all__ = ["SETTING_NAMES", "read"]
