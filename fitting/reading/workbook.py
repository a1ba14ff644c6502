"""A sheet of a workbook as a grid of cells."""

import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from cycles.errors import InputError, unknown_name
from fitting.reading.grid import Grid
from fitting.reading.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, check_limit


def read_sheets(path: Path, sheet: str | int | None) -> dict[str, Grid]:
    """The sheet with that name or number (from 1), or else every sheet."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("bytes in the unpacked workbook", unpacked, MAX_BYTES)
        with CalamineWorkbook.from_path(path) as workbook:
            return _grids(workbook, _chosen_names(workbook, sheet))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"This is no readable xlsx workbook: {error}.") from error


def _chosen_names(workbook: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    names = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return names
    by_key = {str(number): name for number, name in enumerate(names, 1)}
    by_key |= {name.casefold(): name for name in names}
    if str(sheet).casefold() not in by_key:
        raise unknown_name("sheet", str(sheet), names)
    return [by_key[str(sheet).casefold()]]


def _grids(workbook: CalamineWorkbook, names: list[str]) -> dict[str, Grid]:
    grids, cells = {}, 0
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        check_limit("cells in the workbook", cells, MAX_WORKBOOK_CELLS)
        rows = sheet.to_python(skip_empty_area=False)
        grids[name] = Grid(["\t".join(map(_as_text, row)) for row in rows], "\t")
    return grids


def _as_text(cell: object) -> str:
    """A stored number, written so that its point cannot be taken for a thousands mark."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.16e}"
    return " ".join(str(cell).replace('"', "").split())[:200]
