# NEO4J_PASSWORD=... docker compose -f deploy/neo4j/compose.yaml up --wait
name: kg-neo4j

services:
  neo4j:
    image: neo4j:2026.10.2-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more, with no slash}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-1g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_HEAP:-1g}
    ports:
      - 127.0.0.1:7474:7474 # Neo4j Browser
      - 127.0.0.1:${NEO4J_PORT:-7687}:7687
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 2s
      retries: 60

volumes:
  data:
