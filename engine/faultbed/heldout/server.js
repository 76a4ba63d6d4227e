// Serves one held-out case on $PORT: node server.js MODE [NUMBER...]
'use strict';
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

const modes = {
  wait: (ms) => () => sleep(ms),
  pool(free, ms) {
    const waiting = [];
    return async () => {
      if (free > 0) free--;
      else await new Promise((resolve) => waiting.push(resolve));
      await sleep(ms);
      if (waiting.length) waiting.shift()();
      else free++;
    };
  },
  // A synchronous driver call holds the event loop without using the CPU.
  sync: (ms) => () => block(ms),
  snapshot(ms, everyMs, stallMs) {
    setInterval(() => block(stallMs), everyMs);
    return () => sleep(ms);
  },
  retain(ms, kib) {
    const kept = [];
    return () => {
      // The cap keeps the process under 2 GB at any load.
      if (kept.length * kib < 1400 * 1024) kept.push(Buffer.alloc(kib * 1024, 1));
      return sleep(ms);
    };
  },
  // Each request rereads a log that each request extends; the log stays tiny in memory.
  audit(ms) {
    const log = [];
    return () => {
      const id = log.length;
      if (!log.some((line) => JSON.parse(line).id === id)) {
        const items = Array.from({ length: 10 }, (_, i) => ({ sku: i, price: i + 0.25 }));
        log.push(JSON.stringify({ id, at: Date.now(), items }));
      }
      return sleep(ms);
    };
  },
};

const work = modes[process.argv[2]](...process.argv.slice(3).map(Number));

function metrics() {
  const memory = process.memoryUsage();
  const cpu = process.cpuUsage();
  return [
    ['process_cpu_seconds_total', 'counter', (cpu.user + cpu.system) / 1e6],
    ['process_resident_memory_bytes', 'gauge', memory.rss],
    ['nodejs_heap_size_used_bytes', 'gauge', memory.heapUsed],
    ['nodejs_heap_size_total_bytes', 'gauge', memory.heapTotal],
    ['nodejs_external_memory_bytes', 'gauge', memory.external],
  ].map(([name, kind, value]) => `# TYPE ${name} ${kind}\n${name} ${value}\n`).join('');
}

http.createServer({ keepAliveTimeout: 120000 }, async (req, res) => {
  if (req.url === '/metrics' && process.env.METRICS) {
    res.setHeader('Content-Type', 'text/plain; version=0.0.4');
    res.end(metrics());
  } else if (req.url.startsWith('/work')) {
    await work();
    res.setHeader('Content-Type', 'application/json');
    res.end('{"ok":true}');
  } else {
    res.statusCode = 404;
    res.end();
  }
}).listen({ host: '127.0.0.1', port: Number(process.env.PORT), backlog: 4096 });
