"""The one reader and writer of tables."""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from gardenpath.core import delimited, files
from gardenpath.core.columns import WORD_NAMES, find_columns, with_numbers
from gardenpath.core.errors import InputError, listing, log
from gardenpath.core.files import PathLike
from gardenpath.core.version import FORMAT_VERSION, check_format

TABLE_EXTENSIONS = (".tsv", ".csv", ".parquet", ".xlsx")
_SHEET_ROWS = 1_048_575
_SHEET_CELL_LENGTH = 32_767


def read_table(path: PathLike, *, text: Collection[str] = ()) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file, gzipped or not.

    Words, ``stimulus_id`` and the columns named in ``text`` stay strings; other columns
    become numbers where that loses nothing. In a workbook, the first sheet that has the
    ``text`` columns is read. ``attrs["provenance"]`` is restored if it was saved.
    """
    table = read_numbered(path, text=text)
    return table.reset_index(drop=True)


def read_numbered(path: PathLike, *, text: Collection[str] = ()) -> pd.DataFrame:
    """As `read_table`, but indexed by the file's row numbers, for error messages."""
    path, kind = Path(path), files.extension(path)
    if kind == ".parquet":
        table = _read_parquet(path)
        stamp = table.attrs
    else:
        if kind == ".xlsx":
            cells = _read_workbook(path, text)
        else:
            cells = delimited.split_cells(files.read_text(path), str(path), tabs=kind != ".csv")
        stamp = files.read_json(_sidecar(path)) if _sidecar(path).exists() else {}
        keep = [*text, *WORD_NAMES, "stimulus_id", *stamp.get("text_columns", [])]
        table = with_numbers(cells, text=find_columns(cells, keep))
    check_format(stamp.get("format_version", FORMAT_VERSION), path)
    recorded = stamp.get("provenance", {})
    table.attrs = {
        "source": str(path),
        "provenance": {name: recorded[name] for name in table.columns if name in recorded},
    }
    return table


def check_output(path: PathLike) -> None:
    """Refuse an output name early, before any work is spent on it."""
    if files.extension(path) not in TABLE_EXTENSIONS or (
        Path(path).suffix.lower() == ".gz" and files.extension(path) in (".xlsx", ".parquet")
    ):
        raise InputError(f"{path}: end the name in one of {listing(TABLE_EXTENSIONS)}.")


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table in the format of its extension, with its provenance.

    Parquet holds the provenance itself; the others get it in ``<name>.json``.
    """
    path = Path(path)
    check_output(path)
    stamp: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "provenance": table.attrs.get("provenance", {}),
    }
    with files.staged(path.parent) as scratch:
        target = scratch / path.name
        if files.extension(path) == ".parquet":
            stamped = table.reset_index(drop=True)
            stamped.attrs = stamp
            stamped.to_parquet(target)
            return
        if files.extension(path) == ".xlsx":
            _write_workbook(table, target)
        else:
            write_delimited(table, target)
        files.write_json(stamp | {"text_columns": text_columns(table)}, _sidecar(target))


def write_delimited(table: pd.DataFrame, path: Path) -> None:
    separator = "," if files.extension(path) == ".csv" else "\t"
    table.to_csv(path, sep=separator, index=False, lineterminator="\n")


def text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, kind in table.dtypes.items() if isinstance(kind, pd.StringDtype)]


def _sidecar(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_parquet(io.BytesIO(files.read_bytes(path)))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error
    table = table.reset_index(drop=not any(table.index.names))
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _read_workbook(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    data = io.BytesIO(files.read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > files.MAX_BYTES:
            raise InputError(f"{path} unpacks to more than 1 GiB. Save it as CSV or Parquet.")
        sheets = pd.read_excel(
            data, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from error
    tables, faults = {}, []
    for name, sheet in sheets.items():
        try:
            tables[name] = delimited.with_header(sheet.fillna("").to_numpy().tolist(), str(path))
        except InputError as fault:
            faults.append(fault)
    if not tables:
        raise faults[0]
    chosen = max(tables, key=lambda name: len(find_columns(tables[name], wanted or WORD_NAMES)))
    if len(sheets) > 1:
        log.warning("%s has %d sheets; reading %r.", path, len(sheets), chosen)
    return tables[chosen]


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    too_long = any(table[name].str.len().max() > _SHEET_CELL_LENGTH for name in text_columns(table))
    if len(table) > _SHEET_ROWS or too_long:
        raise InputError(f"{path.name}: the table is too large for a workbook. Use .tsv.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    table.to_excel(path, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
