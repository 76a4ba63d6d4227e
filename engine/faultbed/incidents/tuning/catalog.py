"""A catalogue on Flask, psycopg2 and requests, which logs through Python's logging."""
import contextlib
import datetime
import logging
import smtplib
import threading
import time
from os import environ as env

import flask
import psycopg2
import requests

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s [%(name)s] %(message)s")
app = flask.Flask("catalog")


@app.get("/products/<int:product>")
def show(product):
    with contextlib.closing(psycopg2.connect(f"host=127.0.0.1 port={env['PG_PORT']} user=app password=app dbname=postgres")) as db:
        cursor = db.cursor()
        cursor.execute("SELECT id, list_price FROM products WHERE id = %s", (product,))
        row = cursor.fetchone()
    requests.get(f"https://127.0.0.1:{env['PARTNER_PORT']}/stock/{product}", verify=env["STATE"] + "/ca.pem", timeout=3).raise_for_status()
    with open(env["STATE"] + "/views.csv", "a") as views:
        print(product, file=views)
    return {"price": row[1]}


@app.get("/releases/<day>")
def releases(day):
    try:
        return str(datetime.datetime.strptime(day, "%Y-%m-%d"))
    except ValueError:
        app.logger.exception("Bad release date")
        return "", 400


def repeat(name, pause, job):
    while True:
        try:
            job()
        except OSError:
            logging.getLogger("catalog.tasks").exception("Task %s failed", name)
        time.sleep(pause)


for task in (("send_digest", 0.2, lambda: smtplib.SMTP("127.0.0.1", int(env["MAIL_PORT"]), "localhost")),
             ("push_stats", 0.1, lambda: requests.post(f"http://127.0.0.1:{env['METRICS_PORT']}/stats", timeout=0.4))):
    threading.Thread(target=repeat, args=task, daemon=True).start()
