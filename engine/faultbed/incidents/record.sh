#!/bin/sh
# record.sh SET DIR [CASE...] causes incidents in real programs on loopback, and keeps their logs
# as DIR/CASE/*.log. DIR/cases.json says what each root cause is; the labels are model-labelled.
# SET is tuning or heldout. Reading heldout/ while working on the analyser spoils it as an exam.
#
# Needs Linux, Go, Node 20 with npm, JDK 17, the .NET 10 SDK (heldout only; DOTNET names its
# command), access to npm, and these Debian 12 packages:
#   postgresql-15 mariadb-server mariadb-client-core redis-server nginx openssl gunicorn
#   libpostgresql-jdbc-java libmariadb-java libhikaricp-java liblogback-java liblog4j2-java
#   python3-flask python3-psycopg2 python3-pymysql python3-redis python3-requests python3-sqlalchemy
#
# A case takes about 40 seconds, and JOBS (default 6) run at once, on ports from FIRST_PORT (21000).
set -eu
[ $# -ge 2 ] || { echo "usage: record.sh SET DIR [CASE...]" >&2; exit 2; }
exec /usr/bin/python3 -B "$(dirname "$0")/record.py" "$@"
