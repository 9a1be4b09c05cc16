"""Reading CSV, TSV and workbook files as columns of text, and writing spreadsheet-safe CSV.

Cells are not converted on reading: `NA`, `no` and `007` stay text until a caller requests numbers.
"""

from praxeme.core.tables.reader import read_table
from praxeme.core.tables.table import Table
from praxeme.core.tables.writer import write_table

__all__ = ["Table", "read_table", "write_table"]
