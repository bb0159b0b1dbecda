"""Delta and Iceberg tables, written by their own libraries and partitioned by `shop`."""

import json
import struct
import zlib

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyroaring import BitMap64


class Delta:
    def __init__(self, folder, configuration=None):
        self.path = folder / "sales"
        self._configuration = configuration

    def append(self, frame):
        options = {"schema_mode": "merge"} if self.path.exists() else {"configuration": self._configuration}
        deltalake.write_deltalake(self.path, pa.table(frame), mode="append", partition_by=["shop"], **options)

    def delete(self, where):
        deltalake.DeltaTable(self.path).delete(where)

    def rename(self, old, new):
        """Rename a column in the log, as Spark does."""
        (action,) = self._actions("metaData")
        action["schemaString"] = action["schemaString"].replace(f'"name":"{old}"', f'"name":"{new}"')
        self._commit({"metaData": action})

    def delete_rows(self, rows):
        """Give the one file a deletion vector, as the protocol lays it out. deltalake writes none."""
        added = self._actions("add")[-1]
        bitmap = struct.pack("<i", 1681511377) + BitMap64(rows).serialize()
        path = self.path / f"deletion_vector_{len(rows)}.bin"
        path.write_bytes(b"\1" + struct.pack(">i", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
        vector = {"storageType": "p", "pathOrInlineDv": path.as_uri(), "offset": 1}
        vector |= {"sizeInBytes": len(bitmap), "cardinality": len(rows)}
        self._commit({"remove": added}, {"add": {**added, "deletionVector": vector}})

    def _actions(self, kind):
        lines = [line for log in sorted(self.path.glob("_delta_log/*.json")) for line in log.read_text().splitlines()]
        return [action[kind] for action in map(json.loads, lines) if kind in action]

    def _commit(self, *actions):
        version = deltalake.DeltaTable(self.path).version() + 1
        (self.path / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


class Iceberg:
    def __init__(self, folder, configuration=None):
        self.path = folder / "sales"
        self._catalog = SqlCatalog("lake", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())
        self._catalog.create_namespace("shop")
        self._table = None

    def append(self, frame):
        rows = pa.table(frame)
        if self._table is None:
            self._table = self._catalog.create_table("shop.sales", rows.schema, location=self.path.as_uri())
            self._table.update_spec().add_identity("shop").commit()
        self._table.update_schema().union_by_name(rows.schema).commit()
        self._table.append(rows)

    def delete(self, where):
        self._table.delete(where)

    def rename(self, old, new):
        self._table.update_schema().rename_column(old, new).commit()

    def delete_rows(self, rows, content=DataFileContent.POSITION_DELETES):
        """Give the one file a delete file, as the specification lays it out. pyiceberg writes none."""
        (task,) = self._table.scan().plan_files()
        path = self.path / f"data/deletes_{len(rows)}.parquet"
        pq.write_table(pa.table({"file_path": [task.file.file_path] * len(rows), "pos": rows}), path)
        deletes = DataFile.from_args(
            content=content,
            file_path=path.as_uri(),
            file_format=FileFormat.PARQUET,
            partition=task.file.partition,
            record_count=len(rows),
            file_size_in_bytes=path.stat().st_size,
        )
        deletes.spec_id = task.file.spec_id
        with self._table.transaction() as change, change.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(deletes)


LAKES = [Delta, Iceberg]
