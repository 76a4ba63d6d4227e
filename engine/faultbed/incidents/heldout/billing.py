"""A billing service on SQLAlchemy, PyMySQL and redis-py, which logs in Gunicorn's style or, given "json", as JSON."""
import decimal
import http.server
import json
import logging
import os
import socket
import sys
import threading
import time
import urllib.request

import redis
import sqlalchemy

env = os.environ


class Json(logging.Formatter):
    def format(self, record):
        fields = {"ts": record.created, "severity": record.levelname, "logger": record.name, "event": record.getMessage()}
        if record.exc_info:
            fields["exc_info"] = self.formatException(record.exc_info)
        return json.dumps(fields)


logging.basicConfig(level=logging.INFO, format="[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s", datefmt="%Y-%m-%d %H:%M:%S %z")
if "json" in sys.argv:
    logging.root.handlers[0].setFormatter(Json())
log = logging.getLogger("billing")
engine = sqlalchemy.create_engine(f"mysql+pymysql://app:app@127.0.0.1:{env['MYSQL_PORT']}/app", pool_size=4, max_overflow=2, pool_timeout=2)
sessions = redis.Redis("127.0.0.1", int(env["REDIS_PORT"]))
leaked = []


class InvoiceError(Exception):
    pass


def invoice(number):
    try:
        sessions.get(f"session:{number}")
        if os.path.exists(env["STATE"] + "/reports"):
            leaked.append(engine.connect())
        with engine.connect() as db:
            row = db.execute(sqlalchemy.text("SELECT currency FROM invoices WHERE id = :id"), {"id": number}).one()
        with open(env["STATE"] + "/journal", "ab") as journal:
            journal.write(row.currency.encode())
    except Exception as error:
        raise InvoiceError(f"invoice {number} could not be issued") from error


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        _, route, value = self.path.split("/")
        status = 200
        try:
            (invoice if route == "invoices" else decimal.Decimal)(value)
        except decimal.InvalidOperation:
            log.exception("Refund amount %r is malformed", value)
            status = 400
        except InvoiceError:
            log.exception("Internal Server Error: %s", self.path)
            status = 500
        self.send_response(status)
        self.end_headers()

    def log_message(self, text, *args):
        log.info(text, *args)


def repeat(failure, job):
    while True:
        try:
            job()
        except OSError:
            log.exception(failure)
        time.sleep(0.18)


for task in (("Dunning letter postponed", lambda: socket.create_connection(("127.0.0.1", int(env["MAIL_PORT"])))),
             ("Pushgateway unreachable", lambda: urllib.request.urlopen(f"http://127.0.0.1:{env['METRICS_PORT']}", timeout=0.3))):
    threading.Thread(target=repeat, args=task, daemon=True).start()
http.server.ThreadingHTTPServer(("127.0.0.1", int(env["APP_PORT"])), Handler).serve_forever()
