#!/usr/bin/env bash
# Neo4j Community with no Docker. Needs Java 25, and Maven 3.10 for the first run.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
Usage: neo4j.sh run DIR           Serve the database in DIR on 127.0.0.1 until Ctrl-C
       neo4j.sh admin DIR ARG...  Run neo4j-admin on the stopped database in DIR
       neo4j.sh fetch             Only download the server, and print where it is

NEO4J_PASSWORD  Password of the user neo4j: 8 characters or more, set at the first run in DIR
NEO4J_PORT      Bolt port (7687)
NEO4J_HEAP      Java heap, and the size of the page cache (1g)
TEXT
  exit 2
}

fail() {
  echo "Error: $1" >&2
  exit 1
}

pom="$(dirname "${BASH_SOURCE[0]}")/pom.xml"
version=$(sed -n '/<dependency>/,/<\/dependency>/s:.*<version>\(.*\)</version>.*:\1:p' "$pom")
jars="${XDG_CACHE_HOME:-$HOME/.cache}/kg-pipeline/neo4j-$version"

fetch() {
  command -v java >/dev/null || fail "java is not on the PATH. Install Java 25."
  local release
  release=$(java -version 2>&1 | sed -n 's/^[a-z]* version "\([0-9]*\).*/\1/p') || true
  [ "${release:-0}" -ge 25 ] || fail "The java on the PATH is not Java 25 or later. Install Java 25."
  [ -d "$jars" ] && return
  command -v mvn >/dev/null || fail "mvn is not on the PATH. Install Maven 3.10, which downloads Neo4j once."
  echo "Downloading Neo4j $version from Maven Central into $jars" >&2
  mkdir -p "$(dirname "$jars")"
  local partial
  partial=$(mktemp -d "$jars.XXXXXX")
  if ! mvn --batch-mode --quiet --file "$pom" enforcer:enforce dependency:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$partial" >&2; then
    rm -r "$partial"
    fail "Maven could not resolve Neo4j $version. Check that it is 3.10 or later, and can reach Maven Central."
  fi
  # Another run may have filled the cache meanwhile.
  if [ -d "$jars" ]; then rm -r "$partial"; else mv "$partial" "$jars"; fi
}

prepare() {
  fetch
  mkdir -p "$1/conf"
  home=$(cd "$1" && pwd)
  # Written at each run. Settings of your own go in DIR/conf/extra.conf.
  # By default the server reports its usage, offers itself to Aura and broadcasts to the local network.
  cat >"$home/conf/neo4j.conf" <<TEXT
server.default_listen_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:${NEO4J_PORT:-7687}
server.bolt.advertised_address=127.0.0.1:${NEO4J_PORT:-7687}
server.http.enabled=false
server.memory.pagecache.size=${NEO4J_HEAP:-1g}
db.query.default_language=CYPHER_25
dbms.usage_report.enabled=false
dbms.fleet_manager.enabled=false
server.fleet_discovery.enabled=false
client.allow_telemetry=false
TEXT
  [ ! -f "$home/conf/extra.conf" ] || cat "$home/conf/extra.conf" >>"$home/conf/neo4j.conf"
  export NEO4J_HOME="$home" NEO4J_CONF="$home/conf"
  java=(java "-Xmx${NEO4J_HEAP:-1g}" -XX:+UseParallelGC -cp "$jars/*")
  java+=(--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)
  for package in java.nio java.io sun.nio.ch; do
    java+=("--add-opens=java.base/$package=ALL-UNNAMED")
  done
}

set_password() {
  local password=${NEO4J_PASSWORD:-}
  [ ${#password} -ge 8 ] || fail "Set NEO4J_PASSWORD to 8 characters or more. There is no default password."
  # Through an argument file on a pipe, so that the password is not in the process list.
  password=${password//\\/\\\\}
  "${java[@]}" @<(printf 'org.neo4j.cli.AdminTool dbms set-initial-password -- "%s"' "${password//\"/\\\"}") >&2
}

case "${1:-}:$#" in
  fetch:1)
    fetch
    echo "$jars"
    ;;
  run:2)
    prepare "$2"
    [ -f "$home/data/dbms/auth.ini" ] || set_password
    exec "${java[@]}" org.neo4j.server.Neo4jCommunity --home-dir="$home" --config-dir="$home/conf" --console-mode
    ;;
  admin:*)
    [ $# -ge 3 ] || usage
    prepare "$2"
    exec "${java[@]}" org.neo4j.cli.AdminTool "${@:3}"
    ;;
  *) usage ;;
esac
