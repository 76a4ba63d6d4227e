// An HTTP server with at most one deliberate fault: node server.js FAULT [NUMBER...]
// It listens on 127.0.0.1:$PORT. Times are in milliseconds.
'use strict';
const http = require('node:http');
const net = require('node:net');

const BODY = '{"ok":true}';
// Leaves room for the runtime below 2 GB.
const LEAK_LIMIT_BYTES = 1.5e9;

// Node 20 accepts one connection for each turn of its event loop. Running one
// blocking job a turn keeps new connections from starving, a second fault.
function blocking(job) {
  const waiting = [];
  function turn() {
    job();
    waiting.shift()();
    if (waiting.length > 0) setImmediate(turn);
  }
  return (reply) => {
    if (waiting.push(reply) === 1) setImmediate(turn);
  };
}

function cpuMillis() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function tree(depth) {
  return depth === 0 ? null : { left: tree(depth - 1), right: tree(depth - 1) };
}

const faults = {
  instant: () => (reply) => reply(),

  block(wait) {
    const cell = new Int32Array(new SharedArrayBuffer(4));
    return blocking(() => Atomics.wait(cell, 0, 0, wait));
  },

  cpu(cost) {
    const state = Int32Array.of(1);
    return blocking(() => {
      // CPU time, unlike the wall clock, costs the same on a busy machine.
      const end = cpuMillis() + cost;
      while (cpuMillis() < end) {
        for (let i = 0; i < 50000; i++) state[0] = Math.imul(state[0], 1664525) ^ i;
      }
    });
  },

  gc(depth) {
    // Each tree outlives a few requests, so the collector has to copy it.
    const recent = new Array(8).fill(null);
    let next = 0;
    return blocking(() => {
      recent[next++ % recent.length] = tree(depth);
    });
  },

  leak(bytes, wait) {
    const kept = [];
    return (reply) => {
      // Filling the buffer makes its pages resident.
      if (kept.length * bytes < LEAK_LIMIT_BYTES) kept.push(Buffer.alloc(bytes, 1));
      setTimeout(reply, wait);
    };
  },

  tail: (percent, slow, fast) => (reply) => setTimeout(reply, Math.random() * 100 < percent ? slow : fast),

  // The fault is in the listener below.
  'slow-accept': () => (reply) => reply(),
};

const name = process.argv[2];
const numbers = process.argv.slice(3).map(Number);
if (!Object.hasOwn(faults, name)) {
  console.error(`usage: node server.js ${Object.keys(faults).join('|')} [NUMBER...]`);
  process.exit(2);
}
const work = faults[name](...numbers);

const server = http.createServer((request, response) => {
  work(() => {
    if (name === 'slow-accept') response.setHeader('Connection', 'close');
    response.writeHead(200, { 'Content-Type': 'application/json', 'Content-Length': BODY.length });
    response.end(BODY);
  });
});
// The default of 5 s closes connections that idle between phases of a test.
server.keepAliveTimeout = 300000;

let listener = server;
if (name === 'slow-accept') {
  listener = net.createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    setTimeout(() => {
      if (socket.destroyed) return;
      server.emit('connection', socket);
      socket.resume();
    }, numbers[0]);
  });
}
listener.listen({ host: '127.0.0.1', port: Number(process.env.PORT), backlog: 4096 });
