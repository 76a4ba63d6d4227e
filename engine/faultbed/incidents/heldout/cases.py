"""The cases that the analyser is scored on. Model-labelled."""
import os
import resource
import threading
from signal import SIGCONT, SIGKILL, SIGSTOP

from stage import Case, jars, run

CLASSES = jars("mariadb-java-client", "log4j-api", "log4j-core")
DOTNET = os.environ.get("DOTNET", "dotnet")


def build(folder):
    run("npm", "install", "--prefix", ".", "winston@3", "ioredis@5", "pg@8", cwd=folder)
    run("javac", "-proc:none", "-cp", CLASSES, "Warehouse.java", cwd=folder)
    run("go", "mod", "init", "gateway", cwd=folder / "gateway")
    run("go", "build", cwd=folder / "gateway")
    run(DOTNET, "build", "booking", "-o", "booking/out", "--disable-build-servers", cwd=folder,
        env={**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1"})


def gateway(s, *args):
    s.partner()
    s.spawn("app", "gateway/gateway", *args, log="gateway.log", env={"SSL_CERT_FILE": str(s.dir / "ca.pem")})
    return {"/ship/{}": 4, "/track/JD{}": 6}


def gateway_json(s):
    return gateway(s, "-json")


def gateway_behind_nginx(s):
    routes = gateway(s)
    s.nginx(f"location /beacon {{ proxy_pass http://127.0.0.1:{s.port['mail']}; proxy_intercept_errors on;"
            " error_page 502 = @ignored; } location @ignored { return 204; }")
    return {**routes, "/beacon?v={}": 11}


def booking(s, *args):
    s.partner()
    s.spawn("app", DOTNET, "booking/out/booking.dll", *args, log="booking.log",
            env={"DOTNET_EnableDiagnostics": "0", "SSL_CERT_FILE": str(s.dir / "ca.pem")})
    return {"/rooms/{}": 3, "/vouchers/SUMMER{}": 7}


def booking_json(s):
    return booking(s, "json")


def warehouse(s):
    s.mariadb("CREATE TABLE bins (id int PRIMARY KEY, picked int) SELECT seq id, 0 picked FROM seq_1_to_500",
              "--innodb-lock-wait-timeout=2")
    s.spawn("app", "java", "-Xmx96m", "-XX:TieredStopAtLevel=1", "-cp", CLASSES, "Warehouse", log="warehouse.log")
    return {"/picks/{}": 3, "/slots/day{}": 7}


def feed(s, *args, pg_log=None):
    s.postgres("CREATE TABLE impressions (story int)", "max_connections=15", log=pg_log)
    s.redis()
    s.partner()
    s.spawn("app", "node", "--max-old-space-size=64", "feed.js", *args, log="feed.log",
            env={"NODE_EXTRA_CA_CERTS": str(s.dir / "ca.pem")})
    return {"/stories/{}": 3, "/share/post-{}": 7}


def feed_json(s):
    return feed(s, "json")


def feed_with_pg_log(s):
    return feed(s, pg_log="postgresql.log")


def feed_behind_nginx(s):
    routes = feed(s)
    s.nginx()
    return {**routes, "/static/{}.webp": 3}


def billing(s, *args):
    s.mariadb("CREATE TABLE invoices (id int, currency text) SELECT seq id, 'EUR' currency FROM seq_1_to_500")
    s.redis()
    s.spawn("app", "/usr/bin/python3", "billing.py", *args, log="billing.log")
    return {"/invoices/{}": 3, "/refunds/{}EUR": 7}


def billing_json(s):
    return billing(s, "json")


def in_background(job, *args):
    def attempt():
        try:
            job(*args)
        except RuntimeError:
            pass  # The server goes away at the end of the case.
    threading.Thread(target=attempt, daemon=True).start()


def crowd_postgres(s):
    for _ in range(16):
        in_background(s.psql, "SELECT pg_sleep(30)")


def leak_descriptors(s):
    resource.prlimit(s.process["app"].pid, resource.RLIMIT_NOFILE, (28, 28))
    s.flag("leak")


def limit_file_size(s):
    with open(s.dir / "journal", "ab") as journal:
        journal.truncate(1 << 26)
    resource.prlimit(s.process["app"].pid, resource.RLIMIT_FSIZE, (1 << 26, 1 << 26))


def require_redis_password(s):
    s.redis_cli("config", "set", "requirepass", "rotated")
    s.redis_cli("-a", "rotated", "client", "kill", "type", "normal")


CASES = [
    Case("case-01", "A Go handler panics on a nil map.", gateway, r"nil map", lambda s: s.flag("surcharges")),
    Case("case-02", "A .NET service's partner answers 503 for a while.", booking,
         r"not indicate success: 503|503 \(?Service Unavailable", lambda s: s.answer(503), lambda s: s.answer(200)),
    Case("case-03", "A Java service's bounded executor jams and rejects work.", warehouse,
         r"RejectedExecution|rejected from", lambda s: s.flag("jam")),
    Case("case-04", "A Node service has only its chronic errors.", feed_json),
    Case("case-05", "A connection leak empties a Python service's SQLAlchemy pool.", billing,
         r"QueuePool limit", lambda s: s.flag("reports")),
    Case("case-06", "A Go service runs out of file descriptors.", gateway_json, r"too many open files", leak_descriptors),
    Case("case-07", "Redis reaches its memory limit under a Node service for a while.", feed, r"maxmemory|OOM command",
         lambda s: s.redis_cli("config", "set", "maxmemory", "1"), lambda s: s.redis_cli("config", "set", "maxmemory", "0")),
    Case("case-08", "A .NET service has only its chronic errors.", booking),
    Case("case-09", "MariaDB is killed under a Java service.", warehouse,
         r"(port=|127\.0\.0\.1:)<mysql>|SQLNonTransientConnection", lambda s: s.signal("mysql", SIGKILL)),
    Case("case-10", "Redis begins to require a password of a Python service.", billing_json,
         r"Authentication ?(required|Error)|NOAUTH", require_redis_password),
    Case("case-11", "The Go service behind nginx is frozen, and then thawed.", gateway_behind_nginx,
         r"upstream timed out", lambda s: s.signal("app", SIGSTOP), lambda s: s.signal("app", SIGCONT)),
    Case("case-12", "The disk under a .NET service's file is full.", booking_json,
         r"No space left|disk.{0,10}full", lambda s: s.fill_disk("holds")),
    Case("case-13", "A Java service has only its chronic errors.", warehouse),
    Case("case-14", "A Node service's partner answers 429.", feed_json, r"429 Too Many|Too Many Requests", lambda s: s.answer(429)),
    Case("case-15", "A column becomes NULL, and a Python service uses None.", billing,
         r"NoneType", lambda s: s.mysql("UPDATE app.invoices SET currency = NULL WHERE id % 3")),
    Case("case-16", "A Go service's partner serves another host's certificate.", gateway,
         r"x509|verify certificate", lambda s: s.certify(name="DNS:other.example")),
    Case("case-17", "A table that a Node service writes is dropped.", feed_with_pg_log,
         r"42P01|impressions.{1,4}does not exist", lambda s: s.psql("DROP TABLE impressions")),
    Case("case-18", "A Go service behind nginx has only its chronic errors.", gateway_behind_nginx),
    Case("case-19", "A long transaction locks a Java service's rows.", warehouse, r"Lock wait timeout",
         lambda s: in_background(s.mysql, "BEGIN; UPDATE app.bins SET picked = 0; DO SLEEP(30)")),
    Case("case-20", "A Node service behind nginx exhausts its heap and dies.", feed_behind_nginx,
         r"out of memory|heap limit", lambda s: s.flag("prerender")),
    Case("case-21", "A Python service has only its chronic errors.", billing),
    Case("case-22", "A Go service's partner hangs for a while.", gateway_json,
         r"127\.0\.0\.1:<partner>", lambda s: s.answer(None), lambda s: s.answer(200)),
    Case("case-23", "A .NET service dereferences null.", booking,
         r"NullReferenceException|Object reference not set", lambda s: s.flag("new-wing")),
    Case("case-24", "Other clients take all of PostgreSQL's connections from a Node service.", feed_json,
         r"too many clients|connection slots", crowd_postgres),
    Case("case-25", "A Python service's journal reaches the file size limit.", billing_json, r"File too large", limit_file_size),
]
