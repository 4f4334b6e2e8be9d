"""Write a corpus's index again, so that some sets (SET) or people (SET:SUBJECT) are only tested on.

leave_out.py CORPUS OUT.csv NAME...
"""

import csv
import sys
from pathlib import Path

from iriskit.io.table_writer import write_table


def main(corpus, out, names):
    with (corpus / "index.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    mask_columns = [name for name in rows[0] if name.endswith("_mask")]
    for row in rows:
        for column in ("image", *mask_columns):
            if row[column]:  # the new index lies elsewhere, so its paths are absolute
                row[column] = str(corpus.resolve() / row[column])
        if f"{row['set']}:{row['subject']}" in names:
            row["split"] = "test"
    kept = [row for row in rows if row["set"] not in names or row["split"] == "test"]
    columns = [name for name in rows[0] if "_lid_" not in name]
    write_table(out, columns, ({name: row[name] for name in columns} for row in kept))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
