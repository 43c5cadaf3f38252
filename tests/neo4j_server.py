"""Fixtures for a real Neo4j server: one for the whole test run, on loopback, with a login."""

import ipaddress
import json
import os
import secrets
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

SCRIPT = Path(__file__).parents[1] / "deploy" / "neo4j" / "neo4j.sh"
START_SECONDS = 180


class Server:
    """A server that `deploy/neo4j/neo4j.sh` runs. It also takes TLS, under the self-signed `certificate`."""

    def __init__(self, home, heap="512m", java_options=""):
        self.home = Path(home)
        self.password = f'{secrets.token_hex(8)} "@\\/#'
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.certificate = self.home / "certificates" / "bolt" / "public.crt"
        settings = {"NEO4J_PASSWORD": self.password, "NEO4J_PORT": str(self.port), "NEO4J_HEAP": heap}
        self._environment = os.environ | settings | {"JDK_JAVA_OPTIONS": java_options}
        self._process = self._driver = None
        _sign(self.certificate)
        (self.home / "conf").mkdir()
        (self.home / "conf" / "extra.conf").write_text(
            "server.bolt.tls_level=OPTIONAL\n"
            "dbms.ssl.policy.bolt.enabled=true\n"
            "dbms.ssl.policy.bolt.client_auth=NONE\n"
            "db.tx_log.preallocate=false\n"
        )

    def start(self):
        log = self.home / "console.log"
        with log.open("ab") as output:
            command = [SCRIPT, "run", self.home]
            self._process = subprocess.Popen(command, env=self._environment, stdout=output, stderr=output)
        self._driver = GraphDatabase.driver(
            self.uri, auth=("neo4j", self.password), notifications_min_severity="OFF"
        )
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.rows("RETURN 1")
                return
            except DriverError, Neo4jError:
                time.sleep(0.2)
        self.kill()
        raise RuntimeError(f"Neo4j did not start:\n{log.read_text()}")

    def kill(self):
        """End the server as a power cut would."""
        self._process.kill()
        self._process.wait()
        self._driver.close()

    def admin(self, *arguments):
        """Run neo4j-admin. The server must not be running."""
        command = [SCRIPT, "admin", self.home, *arguments]
        result = subprocess.run(command, env=self._environment, cwd=self.home, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    def rows(self, cypher, **parameters):
        with self._driver.session(database="neo4j") as session:
            return session.run(cypher, parameters).data()

    def counts(self):
        """The numbers of entities and of triples."""
        [row] = self.rows("RETURN COUNT { (:Entity) } AS nodes, COUNT { (:Entity)-[]->(:Entity) } AS edges")
        return row["nodes"], row["edges"]

    def contents(self):
        """Every node and edge, in a form that two databases can be compared by."""
        nodes = self.rows("MATCH (n) RETURN labels(n) AS labels, properties(n) AS properties")
        edges = self.rows("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, properties(r)")
        rows = [*(node | {"labels": sorted(node["labels"])} for node in nodes), *edges]
        return sorted(json.dumps(row, sort_keys=True) for row in rows)

    def wipe(self):
        self.rows("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 10000 ROWS")
        self.rows("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 10000 ROWS")


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    fetched = subprocess.run([SCRIPT, "fetch"], capture_output=True, text=True)
    if fetched.returncode:
        reason = f"No Neo4j server can be had. {fetched.stderr.strip().splitlines()[-1]}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    # Tests end before the optimising compiler would repay its work.
    server = Server(tmp_path_factory.mktemp("neo4j"), java_options="-XX:TieredStopAtLevel=1")
    server.start()
    yield server
    server.kill()


@pytest.fixture
def neo4j(neo4j_server, monkeypatch):
    """The server, emptied, with its login in the environment."""
    neo4j_server.wipe()
    monkeypatch.setenv("NEO4J_USERNAME", "neo4j")
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_server.password)
    monkeypatch.delenv("NEO4J_URI", raising=False)
    monkeypatch.delenv("NEO4J_DATABASE", raising=False)
    return neo4j_server


def _sign(certificate):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now = datetime.now(UTC)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate.parent.mkdir(parents=True)
    certificate.write_bytes(signed.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    certificate.with_name("private.key").write_bytes(private)
