"""Measured files, arrays and data frames as traces."""

from fitting.reading.settings import SETTING_NAMES
from fitting.reading.sources import read

OPTION_NAMES = ("volume", "pressure", "temperature", "time", "angle", "length", "travel", "sheet", "run")

__all__ = ["OPTION_NAMES", "SETTING_NAMES", "read"]
