"""Records the cases of SET/cases.py and checks each label against its recording. See record.sh."""
import concurrent.futures
import contextlib
import http.client
import importlib
import json
import os
import random
import re
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

from stage import Stage

starting = threading.Lock()  # Programs that start together on two cores stall the others.


def request(port, path):
    with contextlib.suppress(OSError, http.client.HTTPException):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=8)) as conn:
            conn.request("GET", path, headers={"User-Agent": "storefront/4.2"})
            conn.getresponse().read()


def traffic(stage, routes, done):
    """Sends 14 requests a second, whether or not they are answered."""
    while not done.wait(random.expovariate(14)):
        route = random.choices(list(routes), list(routes.values()))[0]
        path = route.format(random.randint(1, 500))
        threading.Thread(target=request, args=(stage.front, path), daemon=True).start()


def record(case, stage, out):
    """Returns the case's entry for cases.json, and what is wrong with the recording, if anything."""
    dice, done = random.Random(case.name), threading.Event()
    try:
        with starting:
            routes = case.start(stage)
        threading.Thread(target=traffic, args=(stage, routes, done)).start()
        time.sleep(dice.uniform(18, 28))
        before = stage.read_logs()
        if case.fault:
            case.fault(stage)
        time.sleep(dice.uniform(10, 15))
        if case.recover:
            case.recover(stage)
            time.sleep(6)
        logs = stage.read_logs()  # Before the shutdown, which would look like an incident.
    finally:
        done.set()
        stage.close()
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    for name, text in logs.items():
        if text:
            (out / name).write_text(text)
    cause = re.sub(r"<(\w+)>", lambda m: str(stage.port[m[1]]), case.cause)
    problem = None
    if any(re.search(r'(" |status\w*"?[=:] ?| - )5\d\d\b', text, re.I) for text in before.values()):
        problem = "requests failed before the fault"
    elif cause and any(re.search(cause, text, re.I) for text in before.values()):
        problem = "the cause matches before the fault"
    elif cause and not any(re.search(cause, text, re.I) for text in logs.values()):
        problem = "the cause matches nothing"
    print(case.name, problem or "ok", flush=True)
    return {"name": case.name, "about": case.about, "cause": cause}, problem


def main(name, out, *only):
    suite, out = importlib.import_module(name + ".cases"), Path(out)
    index = out / "cases.json"
    entries = {e["name"]: e for e in json.loads(index.read_text())} if only and index.exists() else {}
    first_port = int(os.environ.get("FIRST_PORT", 21000))
    failed = False
    with tempfile.TemporaryDirectory(prefix="incidents") as scratch:
        os.chmod(scratch, 0o755)
        build = shutil.copytree(Path(__file__).parent / name, Path(scratch, "app"))
        suite.build(build)
        with concurrent.futures.ThreadPoolExecutor(int(os.environ.get("JOBS", 6))) as pool:
            jobs = {
                c.name: pool.submit(record, c, Stage(build, Path(scratch, str(i)), first_port + 10 * i), out / c.name)
                for i, c in enumerate(suite.CASES) if not only or c.name in only
            }
        for case, job in jobs.items():
            if job.exception():
                print(case, "was not recorded:", job.exception(), file=sys.stderr)
                failed = True
                continue
            entries[case], problem = job.result()
            failed |= bool(problem)
    out.mkdir(parents=True, exist_ok=True)
    index.write_text(json.dumps([entries[c.name] for c in suite.CASES if c.name in entries], indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
