"""The cases that the analyser may be developed on. Model-labelled."""
from signal import SIGCONT, SIGKILL, SIGSTOP

from stage import Case, jars, run

CLASSES = jars("HikariCP", "postgresql", "slf4j-api", "logback-classic", "logback-core")


def build(folder):
    run("npm", "install", "--prefix", ".", "express@4", "pg@8", "ioredis@5", "pino@9", "pino-http@10", cwd=folder)
    run("javac", "-cp", CLASSES, "Ledger.java", cwd=folder)


def shop(s):
    s.postgres("CREATE TABLE carts AS SELECT id, id * 3 AS total FROM generate_series(1, 500) id")
    s.redis()
    s.spawn("app", "node", "shop.js", log="shop.log")
    return {"/carts/{}": 4, "/coupons/SAVE{}": 6}


def shop_behind_nginx(s):
    routes = shop(s)
    s.nginx()
    return {**routes, "/static/error-icon-{}.png": 10}


def ledger(s, pg_log=None):
    s.postgres("CREATE TABLE accounts AS SELECT id, 0 AS balance FROM generate_series(1, 500) id",
               "deadlock_timeout=200ms", log=pg_log)
    s.spawn("app", "java", "-Xmx64m", "-XX:TieredStopAtLevel=1", "-cp", CLASSES, "Ledger", log="ledger.log")
    return {"/transfers/{}": 4, "/quotes/{},50": 6}


def ledger_with_pg_log(s):
    return ledger(s, "postgresql.log")


def catalog(s):
    s.postgres("CREATE TABLE products AS SELECT id, id * 2 AS list_price FROM generate_series(1, 500) id")
    s.partner()
    s.spawn("app", "gunicorn", "--threads", "12", "--bind", f"127.0.0.1:{s.port['app']}",
            "--access-logfile", s.logs / "access.log", "catalog:app", log="catalog.log")
    return {"/products/{}": 3, "/releases/{}-13": 7}


def change_password(s):
    s.psql("ALTER ROLE app PASSWORD 'rotated'")
    s.disconnect_postgres_clients()


CASES = [
    Case("shop-postgres-stopped", "PostgreSQL is stopped under a Node service.", shop,
         r"127\.0\.0\.1:<pg>|terminating connection due to administrator", lambda s: s.stop_postgres()),
    Case("ledger-pool-exhausted", "A connection leak empties a Java service's Hikari pool.", ledger,
         r"Connection is not available|pool.{0,20}exhausted", lambda s: s.flag("audit")),
    Case("catalog-column-dropped", "A column that a Flask service reads is dropped.", catalog,
         r"UndefinedColumn|list_price.{1,3}does not exist", lambda s: s.psql("ALTER TABLE products DROP list_price")),
    Case("shop-quiet", "A Node service behind nginx has only its chronic errors.", shop_behind_nginx),
    Case("shop-redis-frozen", "Redis is frozen under a Node service, and then thawed.", shop,
         r"Command timed out", lambda s: s.signal("redis", SIGSTOP), lambda s: s.signal("redis", SIGCONT)),
    Case("ledger-deadlock", "Transfers begin to lock two rows in opposite orders.", ledger_with_pg_log,
         r"deadlock", lambda s: s.flag("netting")),
    Case("catalog-disk-full", "The disk under a Flask service's file is full for a while.", catalog,
         r"No space left|disk.{0,10}full", lambda s: s.fill_disk("views.csv"), lambda s: (s.dir / "views.csv").unlink()),
    Case("ledger-quiet", "A Java service and PostgreSQL have only their chronic errors.", ledger_with_pg_log),
    Case("shop-undefined", "A feature flag makes a Node service read a property of undefined.", shop,
         r"Cannot read properties of undefined", lambda s: s.flag("guest-checkout")),
    Case("ledger-heap", "A cache fills a Java service's heap.", ledger,
         r"OutOfMemoryError|heap space", lambda s: s.flag("statement-cache")),
    Case("catalog-certificate-expired", "A Flask service's partner serves an expired certificate.", catalog,
         r"certificate has expired|CERTIFICATE_VERIFY_FAILED", lambda s: s.certify(days=-1)),
    Case("catalog-quiet", "A Flask service has only its chronic errors.", catalog),
    Case("shop-upstream-killed", "The Node service behind nginx is killed.", shop_behind_nginx,
         r"connecting to upstream|upstream prematurely closed", lambda s: s.signal("app", SIGKILL)),
    Case("ledger-password-changed", "A Java service's database password is changed and its connections are ended.",
         ledger_with_pg_log, r"password authentication failed", change_password),
    Case("catalog-partner-503", "A Flask service's partner answers 503 for a while.", catalog,
         r"503 Server Error|127\.0\.0\.1:<partner>", lambda s: s.answer(503), lambda s: s.answer(200)),
]
