"""Real database servers on loopback, and the fixtures that hand each test an empty database on one."""

import importlib.util
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

TOOLS = Path(__file__).parent.parent / ".tools"
_database_numbers = itertools.count(1)


def require(program, folder=None):
    """The program's path. Without it the test is skipped, or fails under CI, where everything must be installed."""
    # Debian keeps servers off an ordinary user's PATH.
    folders = (
        [folder]
        if folder
        else [os.environ.get("PATH", ""), "/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]]
    )
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


# Each process takes ports in turn from a stretch of its own. The system would hand one out twice before it is in use.
_PORTS = itertools.cycle(range(12_000 + os.getpid() % 39 * 500, 32_000))


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


def execute(url, *statements):
    """Runs each statement as it is written, and returns the rows of the last."""
    engine = sa.create_engine(url, poolclass=sa.NullPool, execution_options={"no_parameters": True})
    if engine.name == "postgresql":
        engine = engine.execution_options(isolation_level="AUTOCOMMIT")
    with engine.begin() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement)
            rows = result.all() if result.returns_rows else None
    return rows


class Server:
    """A server in a folder of its own. Use it in a `with` block; it keeps its data and port across a restart."""

    # The account to run as when the tests run as root, which PostgreSQL and MariaDB refuse to be.
    account = None
    first_database = ""
    create = "CREATE DATABASE"
    greeting = "SELECT 1"

    def __enter__(self):
        self.folder, self.port, self.process = Path(tempfile.mkdtemp(prefix="driftmon-")), free_port(), None
        self.user = self.account if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        try:
            if self.user:
                shutil.chown(self.folder, self.user)
            self.install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=output, stderr=output
            )
        give_up = time.monotonic() + 180
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > give_up:
                pytest.fail(f"{type(self).__name__} did not start:\n{log.read_text('utf-8', 'replace')[-3000:]}")
            time.sleep(0.1)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Drops every connection and keeps every committed row."""
        self.stop()
        self.start()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def new_database(self):
        name = f"test_{next(_database_numbers)}"
        execute(self.url(self.first_database), f"{self.create} {name}")
        return self.url(name)

    def answers(self):
        try:
            return bool(execute(self.url(self.first_database), self.greeting))
        except Exception:
            return False

    def call(self, *command):
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)


class Postgres(Server):
    """`postgres` needs no password, and any other role needs its own. The server's zone is not UTC, on purpose."""

    account = "postgres"
    first_database = "postgres"

    def __init__(self, **settings):
        self.settings = {"fsync": "off", "timezone": "Asia/Tokyo", **settings}

    def url(self, database):
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{database}"

    def install(self):
        self.call(require("initdb"), "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        rules = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (self.folder / "data" / "pg_hba.conf").write_text(rules, encoding="utf-8")

    def command(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [require("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *settings]

    def stop(self):
        self.call(require("pg_ctl"), "-D", "data", "-m", "fast", "stop")
        self.process.wait()


class MariaDb(Server):
    """`root` needs no password. The server's zone is not UTC, and its collation ignores case and accents."""

    account = "mysql"

    def url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def options(self):
        return ["--no-defaults", f"--datadir={self.folder / 'data'}", "--innodb-log-file-size=16M"]

    def install(self):
        self.call(
            require("mariadb-install-db"), *self.options(), "--auth-root-authentication-method=normal", "--skip-test-db"
        )

    def command(self):
        return [
            require("mariadbd"),
            *self.options(),
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder / 'socket'}",
            "--default-time-zone=+09:00",
            "--character-set-server=utf8mb4",
        ]


class MySql(Server):
    """MySQL itself, which `.ci/run` installs. `root` needs no password, and its settings are as MariaDB's."""

    def url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def program(self):
        account = ["--user=root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        options = ["--no-defaults", *account, f"--datadir={self.folder / 'data'}", "--innodb-redo-log-capacity=8M"]
        return [require("mysqld", TOOLS / "mysql" / "bin"), *options, "--innodb-flush-method=nosync"]

    def install(self):
        self.call(*self.program(), "--initialize-insecure")

    def command(self):
        return [
            *self.program(),
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder / 'socket'}",
            "--mysqlx=OFF",
            "--skip-log-bin",
            "--performance-schema=OFF",
            "--default-time-zone=+09:00",
            "--character-set-server=utf8mb4",
        ]


class Spark(Server):
    """Spark's Thrift server on one core. Its zone is not UTC."""

    first_database = "default"

    def url(self, database):
        return f"hive://tester@127.0.0.1:{self.port}/{database}?auth=NOSASL"

    def install(self):
        self.home = Path(importlib.util.find_spec("pyspark").origin).parent

    def command(self):
        settings = {
            "driver.host": "127.0.0.1",
            "driver.bindAddress": "127.0.0.1",
            # The optimising compiler would cost more than the tests' short queries gain.
            "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256M",
            "ui.enabled": "false",
            "sql.shuffle.partitions": "1",
            "sql.session.timeZone": "Asia/Tokyo",
        }
        server = {"thrift.bind.host": "127.0.0.1", "thrift.port": self.port, "authentication": "NOSASL"}
        return [
            *("env", f"SPARK_HOME={self.home}", "SPARK_LOCAL_IP=127.0.0.1", self.home / "bin" / "spark-submit"),
            *("--master=local[1]", "--driver-memory=2g"),
            *(f"--conf=spark.{name}={value}" for name, value in settings.items()),
            *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"),
            *(word for name, value in server.items() for word in ("--hiveconf", f"hive.server2.{name}={value}")),
        ]


class Trino(Server):
    """One node, with the catalogs `memory` and `tpch`. A database is a schema in `memory`."""

    first_database = "default"
    create = "CREATE SCHEMA"
    # A server answers `SELECT 1` before it has a node that can read a table.
    greeting = "SELECT count(*) FROM tpch.tiny.nation"

    def __init__(self, prefix):
        """`prefix` is the conda environment that holds `trino-server` and its Java."""
        self.prefix = Path(prefix).resolve()

    def url(self, database):
        return f"trino://tester@127.0.0.1:{self.port}/memory/{database}"

    def install(self):
        home = self.prefix / "opt" / "trino-server"
        files = {
            "config.properties": [
                "node.environment=test",
                "node.bind-ip=127.0.0.1",
                "node.internal-address=127.0.0.1",
                f"http-server.http.port={self.port}",
                f"discovery.uri=http://127.0.0.1:{self.port}",
                f"plugin.dir={self.folder / 'plugin'}",
            ],
            "catalog/memory.properties": ["connector.name=memory"],
            "catalog/tpch.properties": ["connector.name=tpch"],
        }
        (self.folder / "etc" / "catalog").mkdir(parents=True)
        for name, lines in files.items():
            (self.folder / "etc" / name).write_text("\n".join(lines), encoding="utf-8")
        # Loading only these two plugins starts the server in seconds rather than minutes.
        (self.folder / "plugin").mkdir()
        for plugin in ("memory", "tpch"):
            (self.folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)

    def command(self):
        libraries = self.prefix / "opt" / "trino-server" / "lib" / "*"
        # The optimising compiler would cost more than the tests' short queries gain.
        options = ["-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M"]
        options += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
        return [self.prefix / "bin" / "java", *options, "-cp", libraries, "io.trino.server.TrinoServer"]


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty PostgreSQL database."""
    return postgres_server.new_database()


@pytest.fixture(scope="session")
def mariadb_server():
    with MariaDb() as server:
        yield server


@pytest.fixture
def mariadb(mariadb_server):
    """The URL of an empty MariaDB database."""
    return mariadb_server.new_database()


@pytest.fixture(scope="session")
def mysql_server():
    with MySql() as server:
        yield server


@pytest.fixture
def mysql(mysql_server):
    """The URL of an empty MySQL database."""
    return mysql_server.new_database()


@pytest.fixture(scope="session")
def clickhouse_folder(tmp_path_factory):
    """ClickHouse's engine in this process, which can have only one folder open."""
    if not importlib.util.find_spec("chdb"):
        pytest.skip("ClickHouse is 0.5 GB, so it runs only under `make test-clickhouse`")
    folder = tmp_path_factory.mktemp("clickhouse")
    # The engine stops when its last connection closes.
    with sa.create_engine(f"chdb:///{folder}", poolclass=sa.NullPool).connect():
        yield folder


@pytest.fixture
def clickhouse(clickhouse_folder):
    """The URL of an empty ClickHouse database, by way of the driver that people use for a server."""
    name = f"test_{next(_database_numbers)}"
    execute(f"chdb:///{clickhouse_folder}", f"CREATE DATABASE {name}")
    return f"clickhousedb:///{name}?interface=chdb&path={clickhouse_folder}"


@pytest.fixture(scope="session")
def spark_server():
    if not importlib.util.find_spec("pyspark"):
        pytest.skip("Spark is slow to start, so it runs only under `make test-spark`")
    with Spark() as server:
        yield server


@pytest.fixture
def spark(spark_server):
    """The URL of an empty Spark database."""
    return spark_server.new_database()


@pytest.fixture(scope="session")
def trino_server():
    if not os.environ.get("TRINO_PREFIX"):
        pytest.skip("Trino is 1.4 GB, so it runs only under `make test-trino`")
    with Trino(os.environ["TRINO_PREFIX"]) as server:
        yield server


@pytest.fixture
def trino(trino_server):
    """The URL of an empty Trino schema."""
    return trino_server.new_database()
