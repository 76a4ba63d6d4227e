#!/bin/sh
# Serves one held-out case on $PORT: sh nginx.sh static | limit RATE BURST | tls | proxy COMMAND...
set -eu
dir=$(mktemp -d "$WORK/nginx.XXXXXX")
http='' server='' ssl='' location='empty_gif;' keepalive=120
case $1 in
static) ;;
limit)
    http="limit_req_zone \$server_port zone=all:1m rate=$2r/s;"
    location="limit_req zone=all burst=$3 nodelay; limit_req_status 429; empty_gif;"
    ;;
tls)
    ssl=ssl keepalive=0
    server="ssl_certificate $WORK/cert.pem; ssl_certificate_key $WORK/key.pem;
        ssl_protocols TLSv1.2 TLSv1.3; ssl_session_cache off; ssl_session_tickets off;"
    ;;
proxy)
    shift
    env PORT="$PORT2" "$@" &
    # An open $PORT means ready, so the upstream has to answer first.
    until curl -s --noproxy '*' -o /dev/null "http://127.0.0.1:$PORT2/"; do
        kill -0 $!
        sleep 0.1
    done
    http="upstream app { server 127.0.0.1:$PORT2; keepalive 1024; keepalive_requests 100000000; keepalive_timeout 25; }"
    location='proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection "";'
    ;;
*) echo "unknown mode $1" >&2; exit 2 ;;
esac
cat > "$dir/nginx.conf" <<CONF
daemon off;
# One process, so the process that is watched is the one that serves.
master_process off;
pid nginx.pid;
error_log stderr crit;
events { worker_connections 8192; }
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    keepalive_timeout $keepalive;
    keepalive_requests 100000000;
    $http
    server {
        listen 127.0.0.1:$PORT $ssl backlog=4096;
        $server
        location /work { $location }
        location / { return 404; }
    }
}
CONF
exec nginx -e stderr -p "$dir/" -c nginx.conf
