"""What calamine does not tell about a sheet of an xlsx workbook, read from the sheet's XML."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

from fitting.reading.extents import column_number

_BOOK = "xl/workbook.xml"
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"(?P<kind>[^>]*+)><f(?:[^>]*/>|[^>]*+>[^<]*+</f>)(?:<v>(?P<value>[^<]*+))?'
)


def sheet_xml(archive: ZipFile, name: str) -> bytes:
    """Empty for a workbook of another format."""
    if _BOOK not in archive.namelist():
        return b""
    sheets = ElementTree.fromstring(archive.read(_BOOK)).iterfind(".//{*}sheet")
    keys = {value for sheet in sheets if sheet.get("name") == name for value in sheet.attrib.values()}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next((link.get("Target", "") for link in links if link.get("Id") in keys), "")
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def uncalculated(archive: ZipFile, xml: bytes) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula that the program that wrote it left without a value.

    Such a program stores nothing, or else stores 0 for every formula and asks for them to be calculated.
    """
    cells = list(_FORMULA.finditer(xml)) if b"</f>" in xml else []
    all_zero = bool(cells) and all(cell["value"] in (None, b"", b"0") for cell in cells)
    if not (all_zero and b"fullCalcOnLoad" in archive.read(_BOOK)):
        cells = [cell for cell in cells if not cell["value"] and b't="str"' not in cell["kind"]]
    return [(int(cell[2]) - 1, column_number(cell[1]) - 1) for cell in cells]
