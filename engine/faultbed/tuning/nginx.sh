#!/bin/sh
# Runs nginx on 127.0.0.1:$PORT.
# Arguments: limit RATE BURST | tls-close | proxy UPSTREAM_COMMAND...
set -eu
dir=$(mktemp -d "$WORK/nginx.XXXXXX")
shared='' tls='' keepalive=300
# Unlike "return", empty_gif answers after limit_req has run, and it reads no file.
location='empty_gif;'

case ${1-} in
limit)
	shared="limit_req_zone \$server_port zone=everyone:1m rate=$2r/s;"
	location="limit_req zone=everyone burst=$3 nodelay; empty_gif;"
	;;
tls-close)
	openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost \
		-keyout "$dir/key.pem" -out "$dir/cert.pem" 2>"$dir/openssl.log" ||
		{ cat "$dir/openssl.log" >&2; exit 1; }
	shared='ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.2 TLSv1.3;'
	tls=ssl keepalive=0
	;;
proxy)
	shift
	PORT=$PORT2 "$@" &
	# An open $PORT means ready, so the upstream has to answer first.
	tries=0
	until curl -s --noproxy '*' --max-time 2 -o /dev/null "http://127.0.0.1:$PORT2/"; do
		tries=$((tries + 1))
		[ "$tries" -lt 200 ] || { echo "the upstream does not answer" >&2; exit 1; }
		sleep 0.1
	done
	shared="upstream app { server 127.0.0.1:$PORT2; keepalive 1024; keepalive_requests 1000000000; }"
	location='proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection "";'
	;;
*)
	echo "usage: nginx.sh limit RATE BURST | tls-close | proxy UPSTREAM_COMMAND..." >&2
	exit 2
	;;
esac

cat >"$dir/nginx.conf" <<EOF
daemon off;
worker_processes 1;
worker_rlimit_nofile 4096;
pid nginx.pid;
# At the default level every limited request writes a line.
error_log stderr crit;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	scgi_temp_path scgi;
	uwsgi_temp_path uwsgi;
	keepalive_timeout $keepalive;
	# The default closes a connection after 1000 requests.
	keepalive_requests 1000000000;
	$shared
	server {
		listen 127.0.0.1:$PORT $tls backlog=4096;
		location / { $location }
	}
}
EOF
exec nginx -p "$dir/" -c "$dir/nginx.conf" -e stderr
