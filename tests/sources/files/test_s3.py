from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from moto.server import ThreadedMotoServer

from driftmon.errors import SourceChanged, SourceError
from driftmon.histograms.grids import Labels
from driftmon.sources.base import CountRequest
from driftmon.sources.files import s3
from driftmon.sources.files.s3 import S3Bucket
from tests.sources.files.lakes import LAKES
from tests.sources.kit import DAILY, StoredNotes, by_label, counted, day, files, on_days, rows_by_window

SECRET = "not-to-be-shown"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    absent = str(tmp_path_factory.mktemp("aws") / "absent")
    variables = {
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": absent,
        "AWS_SHARED_CREDENTIALS_FILE": absent,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        client = boto3.client("s3", "us-east-1", endpoint_url=endpoint)
        client.create_bucket(Bucket="lake")
        yield client
    server.stop()


@pytest.fixture
def put(client):
    return lambda key, body: client.put_object(Bucket="lake", Key=key, Body=body)


def test_objects_are_counted_and_only_a_new_one_is_read_next_time(put, opened):
    put("plain/a.parquet", on_days(1, 2, x="a").to_parquet())
    put("plain/_SUCCESS", b"")
    notes = StoredNotes()
    assert by_label(counted(files("s3://lake/plain", notes=notes), "x", Labels())[day(2)]) == {"a": 1}
    put("plain/deep/b b.csv", on_days(3, x="b").to_csv(index=False))
    opened.clear()
    assert rows_by_window(files("s3://lake/plain/", notes=notes).index()) == {day(1): 1, day(2): 1, day(3): 1}
    assert opened == ["b b.csv"]
    assert set(counted(files("s3://lake/plain/a.parquet"), "x", Labels())) == {day(1), day(2)}


def test_many_hive_folders_take_few_listings_and_those_out_of_scope_none(put, monkeypatch):
    for land in ("NO", "SE"):
        for number in range(1, 13):
            put(f"hive/land={land}/at=2024-01-{number:02}/deep/part.csv", "x\n1\n")
    asked, listing = [], S3Bucket._list
    monkeypatch.setattr(S3Bucket, "_list", lambda *given, **named: asked.append(given[1]) or listing(*given, **named))
    index = files("s3://lake/hive/**/*.csv", replace(DAILY, start=day(3)), where={"land": ["NO"]}).index()
    assert rows_by_window(index) == {day(number): 1 for number in range(3, 13)}
    assert asked == ["lake/hive/", "lake/hive/land=NO/", "lake/hive/land=NO/"]


def test_an_object_that_is_replaced_must_be_read_again(put):
    put("replaced/a.csv", "at,x\n2024-01-01,a\n")
    source = files("s3://lake/replaced/*.csv")
    source.index()
    put("replaced/a.csv", "at,x\n2024-01-01,a\n2024-01-01,b\n")
    with pytest.raises(SourceChanged):
        source.count([CountRequest("x", (("x",),), Labels(), frozenset([day(1)]))], [])


def test_a_partition_of_a_delta_table_is_refused(put):
    put("delta/_delta_log/0.json", "{}")
    put("delta/at=2024-01-01/a.csv", "x\n1\n")
    with pytest.raises(SourceError, match="Delta"):
        files("s3://lake/delta/at=2024-01-01").index()


@pytest.mark.parametrize("path", ["s3://lake/nothing/*.csv", "s3://no-such-bucket/a.csv", "s3://no-such-bucket"])
def test_a_wrong_path_is_named_and_no_secret_is(client, path):
    with pytest.raises(SourceError, match=path.removesuffix("*.csv")) as raised:
        files(path).index()
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("lake", LAKES)
def test_a_lake_table_that_was_copied_to_a_bucket_is_read(put, tmp_path, lake):
    table = lake(tmp_path)
    table.append(on_days(1, 2, shop="a b", x=["kept", "gone"]))
    table.delete("x = 'gone'")
    for path in filter(Path.is_file, table.path.rglob("*")):
        put(f"{lake.__name__}/{path.relative_to(table.path).as_posix()}", path.read_bytes())
    found = counted(files(f"s3://lake/{lake.__name__}"), "x", Labels())
    assert {start: by_label(each) for start, each in found.items()} == {day(1): {"kept": 1}}


def test_each_bucket_has_its_own_region_and_the_variable_serves_where_none_is_told(client, monkeypatch):
    def resolve(bucket):
        if bucket == "unreachable":
            raise OSError("no answer")
        return "eu-north-1"

    # Neither stand-in makes a request.
    monkeypatch.setattr(s3.fs, "resolve_s3_region", resolve)
    monkeypatch.setattr(s3.fs, "S3FileSystem", SimpleNamespace)
    assert S3Bucket("nordic").filesystem.region == "us-east-1"
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    assert [S3Bucket(name).filesystem.region for name in ("nordic", "unreachable")] == ["eu-north-1", "us-east-1"]
