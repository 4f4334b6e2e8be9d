"""Read a gallery that iriskit 0.3.0 made, and migrate it."""

from iriskit.recognition.gallery.database import PAGE, Damaged
from iriskit.recognition.gallery.rows import Facts, Row
from iriskit.recognition.gallery.storage import Storage, lay_out


class Version1(Storage):
    """Reads the first format, whose only index holds the names. Its table is the second witness."""

    _SELECT = "SELECT id, name, bits, x'', crc32 FROM templates"  # it knows no sides

    def count(self) -> int:
        self._require_count(self._one("SELECT count(id) FROM templates NOT INDEXED")[0])
        return super().count()

    def migrated(self) -> Storage:
        """Rewrite the file. Each old page is overwritten, with any names that removals had left."""
        self._overwrite_free_pages()
        self._connection.execute("DROP INDEX by_name")
        self._connection.execute("DROP TABLE facts")
        lay_out(self._connection, self.facts.encoder)
        new = Storage(self._connection)
        count = 0
        last_id = 0
        # One row at a time, so that the new rows take the old ones' pages.
        while found := self._connection.execute(f"{self._SELECT} ORDER BY id LIMIT 1").fetchall():
            row = Row(*found[0])
            self._connection.execute("DELETE FROM templates WHERE id = ?", [row.id])
            new.insert(row)
            count += 1
            last_id = row.id
        self._require_count(count)
        self._connection.execute("DROP TABLE templates")
        # Counting a removal makes every process read the templates afresh.
        new.write_facts(Facts(self.facts.encoder, count, last_id, self.facts.removals + 1))
        return new

    def _overwrite_free_pages(self) -> None:
        """A rollback does not restore free pages, so a killed migration leaves rows in them."""
        self._connection.execute("CREATE TABLE filler (zeros)")
        while self._one("PRAGMA freelist_count")[0]:
            self._connection.execute("INSERT INTO filler VALUES (zeroblob(?))", [PAGE])
        self._connection.execute("DROP TABLE filler")

    def _candidates(self, name: bytes) -> list[Row]:
        ways = [
            f"SELECT id FROM templates {way} WHERE name = ?"
            for way in ("INDEXED BY by_name", "NOT INDEXED")
        ]
        return self._found_both_ways(ways, [name])

    def _read_facts(self) -> Facts:
        encoder, removals = self._one("SELECT encoder, removals FROM facts")
        if not isinstance(encoder, str) or not isinstance(removals, int):
            raise Damaged("its encoder's name is unreadable")
        (templates,) = self._one("SELECT count(*) FROM templates INDEXED BY by_name")
        return Facts(encoder, templates, removals=removals)
