// A news feed on ioredis, pg and fetch, which logs through winston, as text or, given "json", as JSON.
const fs = require('fs'), http = require('http'), net = require('net');
const Redis = require('ioredis'), { Pool } = require('pg'), { createLogger, format, transports } = require('winston');
const env = process.env, host = '127.0.0.1';
const text = format.printf(r => `${r.timestamp} [${r.level}]: ${r.message}${r.stack ? '\n' + r.stack : ''}`);
const log = createLogger({
  format: format.combine(format.timestamp(), ...process.argv[2] === 'json' ? [format.json()] : [format.colorize(), text]),
  transports: [new transports.Console()],
});
const store = new Redis({ host, port: env.REDIS_PORT });
const db = new Pool({ host, port: env.PG_PORT, user: 'app', password: 'app', database: 'postgres', idleTimeoutMillis: 20 });
const rendered = [];

async function story(id) {
  if (fs.existsSync(`${env.STATE}/prerender`)) rendered.push(new Array(500_000).fill(id));
  await store.set(`seen:${id}`, Date.now());
  await db.query('INSERT INTO impressions VALUES ($1)', [id]);
  const res = await fetch(`https://${host}:${env.PARTNER_PORT}/translate`);
  await res.text();
  if (!res.ok) throw new Error(`translation API responded with ${res.status} ${res.statusText}`);
}

http.createServer(async (req, res) => {
  const start = Date.now(), [, route, id] = req.url.split('/');
  try {
    if (route === 'share') new URL(id);
    else await story(id);
  } catch (err) {
    res.statusCode = route === 'share' ? 400 : 500;
    log.error(`Cannot serve ${route}:`, err);
  }
  res.end();
  log.info(`HTTP GET ${req.url} - ${res.statusCode} ${Date.now() - start}ms`);
}).listen(env.APP_PORT, host);

setInterval(() => net.connect(env.MAIL_PORT, host).on('error', err => log.error('Mailer:', err)), 160);
setInterval(() => {
  const socket = net.connect(env.METRICS_PORT, host).on('error', err => log.warn(`statsd flush: ${err.message}`));
  socket.setTimeout(1000, () => socket.destroy(new Error('socket timed out after 1000 ms')));
}, 300);
