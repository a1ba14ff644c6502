"""A sheet of a workbook as a grid of cells."""

import zlib
from datetime import timedelta
from io import BytesIO
from math import prod
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cycles.errors import InputError, unknown_name
from fitting.reading import extents, xlsx
from fitting.reading.grid import Grid
from fitting.reading.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, check_limit
from fitting.reading.numerals import STORED_MARK, UNCALCULATED


def read_sheets(content: bytes, sheet: str | int | None) -> dict[str, Grid]:
    """The sheet with that name or number (from 1), or else every sheet that is not hidden."""
    try:
        archive = ZipFile(BytesIO(content)) if content.startswith(b"PK") else None
        unpacked = sum(member.file_size for member in archive.infolist()) if archive else 0
        check_limit("bytes in the unpacked workbook", unpacked, MAX_BYTES)
        # All the sheets of an ods or xls workbook are loaded as it is opened.
        if archive is None:
            _check_cells(extents.of_xls(content))
        elif "content.xml" in archive.namelist():
            _check_cells(extents.of_ods(archive.read("content.xml")))
        with CalamineWorkbook.from_filelike(BytesIO(content)) as workbook:
            return _grids(workbook, archive, _chosen_names(workbook, sheet))
    except (CalamineError, BadZipFile, KeyError, ParseError, zlib.error) as error:
        raise InputError(f"This is not a table, or a damaged workbook: {error}.") from error


def _chosen_names(workbook: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    """Sheets are numbered as the user sees them. A hidden one is read only by its name."""
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if sheet is None:
        return visible
    by_key = {str(number): name for number, name in enumerate(visible, 1)}
    by_key |= {each.name.casefold(): each.name for each in sheets}
    if str(sheet).casefold() not in by_key:
        raise unknown_name("sheet", str(sheet), [each.name for each in sheets])
    return [by_key[str(sheet).casefold()]]


def _grids(workbook: CalamineWorkbook, archive: ZipFile | None, names: list[str]) -> dict[str, Grid]:
    grids, loaded = {}, list[extents.Extent]()
    for name in names:
        xml = xlsx.sheet_xml(archive, name) if archive else b""
        _check_cells([*loaded, extents.of_xlsx(xml)])
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        loaded.append((last_row + 1, last_column + 1))
        _check_cells(loaded)
        rows = sheet.to_python(skip_empty_area=False)
        for row, column in xlsx.uncalculated(archive, xml) if archive else ():
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED
        grids[name] = Grid.of_rows(map(_as_text, row) for row in rows)
    return grids


def _check_cells(sheets: list[extents.Extent]) -> None:
    rows, columns = max(sheets, key=prod, default=(0, 0))
    reach = f"a sheet reaches row {rows:,} and column {columns:,}; delete any stray cell there"
    check_limit(f"cells in the workbook ({reach})", sum(map(prod, sheets)), MAX_WORKBOOK_CELLS)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", STORED_MARK)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return " ".join(str(cell).replace('"', "").split())[:200]
