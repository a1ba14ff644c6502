"""How far the sheets of a workbook reach, found before calamine fills in the whole range of each."""

import re
import struct

Extent = tuple[int, int]  # rows and columns
_XLSX_CELL = re.compile(rb'<c r="([A-Z]{1,3})\d+"[^>]*+(?<!/)>')
# The DIMENSIONS record of BIFF8: its number and length, then the first and last rows and columns.
_XLS_RECORD = re.compile(rb"\x00\x02\x0e\x00(..\0\0..[\0\1]\0.\0.[\0\1])\0\0", re.DOTALL)
_ODS_ROWS = re.compile(rb'[^>]*?number-rows-repeated="(\d{1,9})"')
_ODS_COLUMNS = re.compile(rb'number-columns-repeated="(\d{1,9})"')


def of_xlsx(xml: bytes) -> Extent:
    """From a sheet's XML, up to the farthest cells that hold something."""
    start = xml.rfind(b'<c r="', 0, max(xml.rfind(b"</c>"), 0))
    last = re.match(rb'<c r="[A-Z]+(\d+)', xml[start : start + 30])
    return int(last[1]) if last else 0, max(map(column_number, set(_XLSX_CELL.findall(xml))), default=0)


def of_xls(content: bytes) -> list[Extent]:
    """As each sheet states it."""
    return [struct.unpack("<4xI2xH", record) for record in _XLS_RECORD.findall(content)]


def of_ods(xml: bytes) -> list[Extent]:
    """From `content.xml`, for each sheet, up to the farthest cells that hold something."""
    return [_of_ods_sheet(sheet) for sheet in xml.split(b"<table:table ")[1:]]


def column_number(letters: bytes) -> int:
    """1 for `A`, and 27 for `AA`."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def _of_ods_sheet(xml: bytes) -> Extent:
    """A row or a cell may stand for a million like it, as the empty ones around the data do."""
    count = rows = columns = 0
    for row in xml.split(b"<table:table-row")[1:]:
        count += int(match[1]) if (match := _ODS_ROWS.match(row)) else 1
        if (last := row.rfind(b"office:value-type")) >= 0:
            filled = row[: row.find(b">", last)]
            repeats = sum(int(each) - 1 for each in _ODS_COLUMNS.findall(filled))
            rows, columns = count, max(columns, filled.count(b"<table:table-cell") + repeats)
    return rows, columns
