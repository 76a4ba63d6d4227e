package profile

import (
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Own code is whatever is neither the runtime's nor a library's.

var (
	jvmLibraries = strings.Fields(`java. javax. jakarta. jdk. sun. com.sun. kotlin. kotlinx. scala. groovy. clojure. perflab. reactor. akka. okhttp3. okio. feign. oracle.
		org.springframework. org.apache. org.eclipse. org.hibernate. org.h2. org.sqlite. org.postgresql. org.mariadb. org.jboss. org.glassfish. org.slf4j.
		org.junit. org.jooq. org.mybatis. org.xnio. org.bouncycastle. org.codehaus. org.gradle. org.yaml. org.aspectj. io.netty. io.undertow. io.vertx. io.grpc. io.micrometer.
		io.micronaut. io.quarkus. io.ktor. io.lettuce. io.opentelemetry. io.reactivex. com.fasterxml. com.google. com.zaxxer. com.mysql. com.mongodb. com.microsoft.
		com.amazonaws. com.github.benmanes. software.amazon. redis.clients. ch.qos. net.bytebuddy. net.sf.`)
	dotnetLibraries = strings.Fields("System. Microsoft. Newtonsoft. Npgsql Serilog Dapper StackExchange.")
	libraryFolders  = strings.Fields("/node_modules/ /site-packages/ /dist-packages/ /lib/python /pkg/mod/ /vendor/ node: <frozen /.cargo/ /rustc/")
	// pythonModules serve py-spy's raw format, which writes paths from the root of their package.
	pythonModules = strings.Fields(`asyncio base64 collections concurrent contextlib copy csv dataclasses datetime decimal encodings enum functools gzip hashlib http importlib
		inspect json logging multiprocessing os pathlib pickle queue random re runpy selectors socket socketserver sqlite3 ssl subprocess threading typing urllib uuid wsgiref xml
		aiohttp anyio celery django fastapi flask gunicorn httpx jinja2 numpy pandas psycopg psycopg2 pydantic redis requests sqlalchemy starlette urllib3 uvicorn werkzeug`)
	goPackages = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go hash html image index
		internal io iter log maps math mime net os path reflect regexp runtime slices sort strconv strings sync syscall testing text time unicode unique vendor weak golang.org google.golang.org`)
)

// IsOwn reports whether a frame is the user's own code. The runtime may be unknown.
func IsOwn(runtime result.Runtime, f result.Frame) bool {
	name, file := f.Function, strings.ReplaceAll(f.File, `\`, "/")
	leads := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	if name == "" || slices.ContainsFunc(libraryFolders, func(folder string) bool { return strings.Contains(file, folder) }) {
		return false
	}
	switch runtime {
	case result.Go:
		// A module of the cache has its version in its path, also in a build with -trimpath.
		root, _, nested := strings.Cut(name, "/")
		if !nested || strings.ContainsAny(root, "([") {
			root, _, _ = strings.Cut(name, ".")
		}
		return strings.Contains(name, ".") && !strings.Contains(file, "@v") && !slices.Contains(goPackages, root) && !leads("type:")
	case result.Node:
		return file != ""
	case result.Python:
		root, _, _ := strings.Cut(file, "/")
		return file != "" && !slices.Contains(pythonModules, strings.TrimSuffix(root, ".py"))
	case result.DotNet:
		return name[0] != '(' && !slices.ContainsFunc(dotnetLibraries, leads)
	case result.JVM:
		return strings.Contains(name, ".") && !strings.Contains(name, "$$Lambda") && !strings.Contains(name, "$Proxy") && !slices.ContainsFunc(jvmLibraries, leads)
	default:
		return name[0] != '(' && name[0] != '[' && name[0] != '_' && !strings.HasSuffix(name, "_[k]")
	}
}
