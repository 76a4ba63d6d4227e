package testbed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// NginxOptions vary the server.
type NginxOptions struct {
	// Launcher goes before the command, as in "taskset -c 1".
	Launcher  []string
	AccessLog bool
	// RequestsPerConnection is nginx's keepalive_requests. Zero gives its default, 1,000.
	RequestsPerConnection int
}

// Nginx serves a short JSON body at / and 100 kB at /100k, in one process.
type Nginx struct {
	// Plain and H2C are http:// origins. TLS is an https:// one that offers both protocols.
	Plain, H2C, TLS string
	Certificate     Certificate
	dir             string
	process         *exec.Cmd
}

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log error.log; worker_rlimit_nofile 20000;
events { worker_connections 16384; }
http {
	access_log %[1]s; keepalive_requests %[2]d; sendfile on; tcp_nopush on; open_file_cache max=10;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %[3]s backlog=16384; listen %[4]s http2 backlog=16384; listen %[5]s ssl http2 backlog=16384;
		ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.3;
		ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
		root .; default_type application/json;
		location = /100k {}
		location / { return 200 '{"status":"ok","id":12345,"name":"perflab"}'; }
	}
}`

// StartNginx keeps its files in dir, and returns once it listens.
func StartNginx(dir string, options NginxOptions) (*Nginx, error) {
	addresses, err := FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	n := &Nginx{Plain: "http://" + addresses[0], H2C: "http://" + addresses[1], TLS: "https://" + addresses[2], dir: dir}
	accessLog := "off"
	if options.AccessLog {
		accessLog = "access.log"
	}
	config := fmt.Sprintf(nginxConfig, accessLog, cmp.Or(options.RequestsPerConnection, 1000), addresses[0], addresses[1], addresses[2])
	n.Certificate, err = NewCertificate(dir)
	if err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(dir, "100k"), bytes.Repeat([]byte("0123456789"), 10_000), 0o600)); err != nil {
		return nil, err
	}
	command := append(options.Launcher, "nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log") //nolint:gocritic // options is a copy
	n.process = exec.Command(command[0], command[1:]...)                                           //nolint:gosec // fixed but for dir
	if err := n.process.Start(); err != nil {
		return nil, err
	}
	if err := AwaitListener(addresses[2]); err != nil {
		n.Close()
		log, _ := os.ReadFile(filepath.Join(dir, "error.log"))
		return nil, fmt.Errorf("nginx did not start: %w\n%s", err, log)
	}
	return n, nil
}

// Requests counts the lines of the access log.
func (n *Nginx) Requests() (int64, error) {
	log, err := os.ReadFile(filepath.Join(n.dir, "access.log"))
	return int64(bytes.Count(log, []byte{'\n'})), err
}

// Close ends the server.
func (n *Nginx) Close() {
	_ = n.process.Process.Kill()
	_ = n.process.Wait() // it reports the kill
}

// FreeAddresses finds n loopback addresses that nothing listens on.
func FreeAddresses(n int) ([]string, error) {
	if n == 0 {
		return nil, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	others, err := FreeAddresses(n - 1) // while this one is still taken
	return append(others, listener.Addr().String()), errors.Join(err, listener.Close())
}

// AwaitListener waits up to ten seconds for a server to listen.
func AwaitListener(address string) (err error) {
	for range 500 {
		var conn net.Conn
		if conn, err = net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
