"""The servers around a program under test, and the means to break them."""
import collections
import contextlib
import http.server
import os
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time

# In a cause, <pg> and the like stand for that server's port. A quiet case has no cause or fault.
Case = collections.namedtuple("Case", "name about start cause fault recover", defaults=("", None, None))

PG = "/usr/lib/postgresql/15/bin/"
UNPRIVILEGED = {"user": "nobody", "group": "nogroup"} if os.getuid() == 0 else {}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]}: {done.stdout}{done.stderr}")


def jars(*names):
    return ":".join(["."] + [f"/usr/share/java/{name}.jar" for name in names])


class Partner(http.server.BaseHTTPRequestHandler):
    """Another company's HTTPS API. A status of None makes it hang."""

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def setup(self):
        self.request = self.server.tls.wrap_socket(self.request, server_side=True, do_handshake_on_connect=False)
        super().setup()

    def do_GET(self):
        status = self.server.status
        if status is None:
            time.sleep(10)
            return
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


class Stage:
    """One case's processes. They find ports in PG_PORT and the like, and feature flags as files in STATE."""

    def __init__(self, build, folder, first_port):
        self.build, self.dir, self.logs = build, folder, folder / "logs"
        names = "app nginx pg mysql redis partner metrics mail".split()
        self.port = {name: first_port + i for i, name in enumerate(names)}
        self.front = self.port["app"]
        self.process, self.cleanup = {}, contextlib.ExitStack()
        self.logs.mkdir(parents=True)
        # The chronic noise: a collector that never answers, and a mail server that refuses.
        self.cleanup.enter_context(socket.create_server(("127.0.0.1", self.port["metrics"]), backlog=1024))
        self.cleanup.enter_context(socket.socket()).bind(("127.0.0.1", self.port["mail"]))

    def spawn(self, name, *command, log=None, env=(), **options):
        """Starts a server and waits for its port. Its output is part of the recording if log names a file."""
        with socket.create_server(("127.0.0.1", self.port[name])):
            pass  # Fails if the port belongs to someone else.
        env = {"PATH": os.environ["PATH"], "STATE": str(self.dir), "LANG": "C.UTF-8", **dict(env),
               **{key.upper() + "_PORT": str(port) for key, port in self.port.items()}}
        path = self.logs / log if log else self.dir / (name + ".out")
        with open(path, "ab") as out:
            self.process[name] = subprocess.Popen(command, cwd=self.build, env=env, stdin=subprocess.DEVNULL,
                                                  stdout=out, stderr=out, start_new_session=True, **options)
        for _ in range(300):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port[name])):
                return
            time.sleep(0.1)
        raise RuntimeError(f"{name} did not start: {path.read_text()[-2000:]}")

    def signal(self, name, number):
        os.killpg(self.process[name].pid, number)

    def flag(self, name):
        (self.dir / name).touch()

    def postgres(self, schema, *settings, log=None):
        data = self.dir / "pg"
        data.mkdir(0o700)
        if UNPRIVILEGED:
            shutil.chown(data, **UNPRIVILEGED)
        run(PG + "initdb", "-N", "-U", "postgres", "-E", "UTF8", "--locale=C", data, cwd=data, **UNPRIVILEGED)
        (data / "pg_hba.conf").write_text("host all postgres 127.0.0.1/32 trust\nhost all app 127.0.0.1/32 scram-sha-256\n")
        settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "shared_buffers=16MB",
                    f"port={self.port['pg']}", *settings)
        self.start_postgres = lambda: self.spawn("pg", PG + "postgres", "-D", data, *("--" + s for s in settings),
                                                 log=log, **UNPRIVILEGED)
        self.start_postgres()
        time.sleep(0.5)  # It listens a moment before it lets anyone in.
        self.psql("CREATE ROLE app LOGIN PASSWORD 'app'; GRANT ALL ON SCHEMA public TO app; SET ROLE app;" + schema)

    def psql(self, sql):
        run(PG + "psql", "-X", "-h", "127.0.0.1", "-p", str(self.port["pg"]), "-U", "postgres", "-c", sql)

    def disconnect_postgres_clients(self):
        self.psql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'")

    def stop_postgres(self):
        self.process["pg"].send_signal(signal.SIGINT)
        self.process["pg"].wait()

    def mariadb(self, schema, *settings):
        common = ["--no-defaults", f"--datadir={self.dir}/mysql", "--innodb-log-file-size=8M", "--skip-name-resolve"]
        common += ["--user=root"] if UNPRIVILEGED else []
        run("mariadb-install-db", *common, "--auth-root-authentication-method=normal", "--skip-test-db")
        self.spawn("mysql", "/usr/sbin/mariadbd", *common, "--bind-address=127.0.0.1", f"--port={self.port['mysql']}",
                   f"--socket={self.dir}/mysql.sock", *settings)
        self.mysql("CREATE DATABASE app; GRANT ALL ON app.* TO app@'127.0.0.1' IDENTIFIED BY 'app'; USE app;" + schema)

    def mysql(self, sql):
        run("mariadb", "--no-defaults", "-S", self.dir / "mysql.sock", "-u", "root", "-e", sql)

    def redis(self):
        self.spawn("redis", "redis-server", "--bind", "127.0.0.1", "--port", str(self.port["redis"]),
                   "--save", "", "--dir", self.dir)

    def redis_cli(self, *words):
        run("redis-cli", "-h", "127.0.0.1", "-p", str(self.port["redis"]), *words)

    def partner(self):
        """Starts the partner's API. Programs trust it through STATE/ca.pem."""
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", "/CN=Partner CA", "-keyout", "ca.key", "-out", "ca.pem", cwd=self.dir)
        self.api = http.server.ThreadingHTTPServer(("127.0.0.1", self.port["partner"]), Partner)
        self.answer(200)
        self.certify()
        threading.Thread(target=self.api.serve_forever, daemon=True).start()
        self.cleanup.callback(self.api.shutdown)

    def answer(self, status):
        self.api.status = status

    def certify(self, days=2, name="IP:127.0.0.1"):
        run("openssl", "req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=partner",
            "-addext", "subjectAltName=" + name, "-keyout", "api.key", "-out", "api.csr", cwd=self.dir)
        run("openssl", "x509", "-req", "-in", "api.csr", "-CA", "ca.pem", "-CAkey", "ca.key", "-days", str(days),
            "-copy_extensions", "copy", "-out", "api.pem", cwd=self.dir)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.dir / "api.pem", self.dir / "api.key")
        self.api.tls = tls

    def nginx(self, locations=""):
        temp = "".join(f"{kind}_temp_path {self.dir}/nginx;" for kind in "client_body proxy fastcgi uwsgi scgi".split())
        (self.dir / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid {self.dir}/nginx.pid; error_log {self.logs}/nginx-error.log warn;
            events {{}}
            http {{ {temp} access_log {self.logs}/nginx-access.log;
              server {{ listen 127.0.0.1:{self.port['nginx']}; root {self.dir}/www; {locations}
                location /static/ {{}}
                location / {{ proxy_pass http://127.0.0.1:{self.port['app']}; proxy_read_timeout 4s; }} }} }}""")
        self.spawn("nginx", "/usr/sbin/nginx", "-e", "stderr", "-c", self.dir / "nginx.conf")
        self.front = self.port["nginx"]

    def fill_disk(self, name):
        (self.dir / "full").symlink_to("/dev/full")
        (self.dir / "full").replace(self.dir / name)

    def read_logs(self):
        texts = {path.name: path.read_text(errors="replace") for path in self.logs.iterdir()}
        return {name: text[:text.rfind("\n") + 1] for name, text in texts.items()}

    def close(self):
        for name, process in reversed(self.process.items()):
            if process.poll() is None:
                self.signal(name, signal.SIGQUIT if name == "pg" else signal.SIGKILL)
                process.wait()
        self.cleanup.close()
