"""Every stored table and column, declared once. The Arrow schemas and the data dictionary derive from this.

A new table, or a new column that may be null, needs only its declaration: older files read as null there.
"""

from mining.lake.schema import corrections, documents, failures, pulls, results, signatures
from mining.lake.schema.spec import Columns

FORMAT_VERSION = 3

# In the order of writing, as are each area's tables: a row is written after whatever it refers to.
_AREAS = (documents, signatures, results, failures, corrections, pulls)

COLUMNS: Columns = {name: column for area in _AREAS for name, column in area.COLUMNS.items()}
TABLES = tuple(table for area in _AREAS for table in area.TABLES)
