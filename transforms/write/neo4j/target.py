"""Where a Neo4j database is, and how to hold a conversation with it that survives outages."""

import logging
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kg_pipeline.models.errors import KgError

if TYPE_CHECKING:
    from neo4j import Session

_URI = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?/?(\?policy=[\w-]+)?")
_LONGEST_PAUSE_SECONDS = 4.0
_PASSING_CODES = (
    "Neo.ClientError.Transaction.Terminated",  # The server is shutting down.
    "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists",  # Another load won a race for IF NOT EXISTS.
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Neo4jTarget:
    """A database. It holds no credentials: each process that connects looks them up for itself."""

    uri: str
    database: str | None = None
    """By default NEO4J_DATABASE, or else the user's home database."""
    secret: str | None = None
    """A Beam secret reference. The secret is the password, or the lines of an Aura credentials file."""
    patience_seconds: float = 120
    """How long a transaction is tried again, through deadlocks and restarts of the server."""

    def __post_init__(self) -> None:
        # Neither value is repeated in a message, since a mistyped one may hold the password.
        if not _URI.fullmatch(self.uri):
            raise KgError(
                "The Neo4j URI must be a scheme, a host and a port, as in bolt://localhost:7687 or "
                "neo4j+s://HOST. Credentials go in NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if self.secret is not None:
            _parse_secret(self.secret)
        object.__setattr__(self, "database", self.database or os.environ.get("NEO4J_DATABASE") or None)

    def check(self) -> None:
        """Raise `KgError` at once unless the database answers and is recent enough."""
        with self.session() as session:
            [version, *_] = session.run("CALL dbms.components() YIELD versions RETURN versions[0]").value()
        if [int(number) for number in re.findall(r"\d+", version)] < [5, 26]:
            raise KgError(f"{self.uri} runs Neo4j {version}. Upgrade it to 5.26 or later.")

    @contextmanager
    def session(self, *, read_only: bool = False) -> Iterator[Session]:
        """Open a session, in which the driver's errors become `KgError`."""
        import neo4j

        settings = self._credentials()
        password = settings.get("NEO4J_PASSWORD")
        try:
            with (
                neo4j.GraphDatabase.driver(
                    self.uri,
                    auth=(settings.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
                    connection_timeout=10,
                    telemetry_disabled=True,
                    notifications_min_severity="OFF",
                ) as driver,
                driver.session(
                    database=self.database, default_access_mode="READ" if read_only else "WRITE"
                ) as session,
            ):
                yield session
        except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
            raise KgError(f"{self.uri}: {self._explain(error)}") from error

    def transact[Result](self, session: Session, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run `work(transaction, *arguments)` until it commits. It must be safe to run again after that.

        The driver's own retries give up when the connection is lost during the commit.
        """
        from neo4j.exceptions import DriverError, IncompleteCommit, Neo4jError

        deadline, pause = None, 0.05
        while True:
            try:
                with session.begin_transaction() as transaction:
                    return work(transaction, *arguments)
            except (Neo4jError, DriverError) as error:
                deadline = deadline or time.monotonic() + self.patience_seconds
                known = getattr(error, "code", "") in _PASSING_CODES
                passing = error.is_retryable() or isinstance(error, IncompleteCommit) or known
                if not passing or time.monotonic() > deadline:
                    raise
                _log.debug("Trying a Neo4j transaction again after %s", type(error).__name__)
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _credentials(self) -> dict[str, str]:
        if self.secret is None:
            return dict(os.environ)
        try:
            text: str = _parse_secret(self.secret).get_str().strip()
        except RuntimeError as error:
            raise KgError(f"--neo4j-secret could not be read: {_one_line(error)}") from error
        lines = dict(re.findall(r"^(NEO4J_USERNAME|NEO4J_PASSWORD)=(.*?)\r?$", text, re.MULTILINE))
        return {**os.environ, "NEO4J_PASSWORD": text, **lines}

    def _explain(self, error: Exception) -> str:
        from neo4j import exceptions

        code = getattr(error, "code", "")
        if code.endswith("AuthenticationRateLimit") or isinstance(error, exceptions.AuthError):
            return "Neo4j refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD."
        if code.endswith("DatabaseNotFound"):
            return f"there is no database {self.database!r}. Choose one with --database."
        if code.endswith("AccessMode"):
            return "kg query only reads, and this query writes."
        if isinstance(error, exceptions.ServiceUnavailable | exceptions.SessionExpired):
            advice = "Neo4j does not answer. Check that it runs, and that this is its Bolt port."
            if "+s:" in self.uri:
                # With routing, the driver does not say that the handshake failed.
                return f"{advice} If its certificate is not trusted, name its CA in SSL_CERT_FILE."
            return advice if "+ssc:" in self.uri else f"{advice} If it needs TLS, add +s to the scheme."
        return _one_line(getattr(error, "message", None) or error)


def _parse_secret(reference: str) -> Any:
    from apache_beam.utils.secret import Secret

    try:
        return Secret.parse_secret_option(reference)
    except ValueError:
        raise KgError(
            "--neo4j-secret takes a reference, not the secret: 'type:AwsSecret;name:NAME' or "
            "'type:GcpSecret;version_name:projects/PROJECT/secrets/NAME/versions/latest'."
        ) from None


def _one_line(text: object) -> str:
    return " ".join(str(text).split())
