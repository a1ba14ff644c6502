"""A sheet of a workbook as a grid of cells."""

import zlib
from datetime import timedelta
from io import BytesIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cycles.errors import InputError, shown, unknown_name
from fitting.reading import xlsx
from fitting.reading.grid import Grid
from fitting.reading.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, check_limit
from fitting.reading.lines import TextLines
from fitting.reading.numerals import UNCALCULATED


def read_sheets(content: bytes, sheet: str | int | None) -> dict[str, Grid]:
    """The sheet with that name or number (from 1), or else every sheet that is not hidden."""
    try:
        archive = ZipFile(BytesIO(content)) if content.startswith(b"PK") else None
        unpacked = sum(member.file_size for member in archive.infolist()) if archive else 0
        check_limit("bytes in the unpacked workbook", unpacked, MAX_BYTES)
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
    grids, cells = {}, 0
    for name in names:
        xml = xlsx.sheet_xml(archive, name) if archive else b""
        # Calamine fills in the whole range of a sheet, so the range is checked before it is loaded too.
        _counted(cells, name, *xlsx.extent(xml))
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        cells = _counted(cells, name, *(last + 1 for last in sheet.end or (0, 0)))
        rows = sheet.to_python(skip_empty_area=False)
        for row, column in xlsx.uncalculated(archive, xml) if archive else ():
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED
        lines = TextLines("\n".join(["\t".join(map(_as_text, row)) for row in rows]))
        grids[name] = Grid(lines, "\t", range(len(lines)))
    return grids


def _counted(earlier: int, name: str, rows: int, columns: int) -> int:
    """The cells of the sheets so far, with this one's."""
    reach = f"sheet {shown(name)} reaches row {rows:,} and column {columns:,}; delete any stray cell there"
    check_limit(f"cells in the workbook ({reach})", earlier + rows * columns, MAX_WORKBOOK_CELLS)
    return earlier + rows * columns


def _as_text(cell: object) -> str:
    """A stored number is written so that it has no decimal mark, which only cells of text can show."""
    if isinstance(cell, float):
        mantissa, _, power = repr(cell).removesuffix(".0").partition("e")
        whole, _, fraction = mantissa.partition(".")
        return f"{whole}{fraction}e{int(power or 0) - len(fraction)}".removesuffix("e0")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return " ".join(str(cell).replace('"', "").split())[:200]
