// A shop on Express, pg and ioredis, which logs JSON through pino.
const fs = require('fs'), net = require('net'), crypto = require('crypto');
const express = require('express'), { Pool } = require('pg'), Redis = require('ioredis');
const log = require('pino')({ base: { service: 'shop' } });
const env = process.env, host = '127.0.0.1';

const db = new Pool({ host, port: env.PG_PORT, user: 'app', password: 'app', database: 'postgres' });
db.on('error', err => log.warn({ err: { message: err.message, code: err.code } }, 'idle client dropped'));
const cache = new Redis({ host, port: env.REDIS_PORT, commandTimeout: 1500 });
cache.on('error', err => log.error({ err }, 'cache client error'));

const app = express();
app.use(require('pino-http')({
  logger: log,
  genReqId: () => crypto.randomUUID(),
  customLogLevel: (req, res) => res.statusCode >= 500 ? 'error' : 'info',
}));

async function loadCart(id) {
  await cache.incr(`views:${id}`);
  const { rows } = await db.query('SELECT id, total FROM carts WHERE id = $1', [id]);
  const customer = { address: { country: 'NL' } };
  return fs.existsSync(`${env.STATE}/guest-checkout`) ? rows[0] : { ...rows[0], customer };
}
app.get('/carts/:id', (req, res, next) =>
  loadCart(req.params.id).then(cart => res.json({ total: cart.total, country: cart.customer.address.country })).catch(next));
app.get('/coupons/:code', (req, res) => {
  try {
    res.json(JSON.parse(`{code:${req.params.code}}`));
  } catch (err) {
    req.log.error({ err }, 'coupon payload rejected');
    res.sendStatus(400);
  }
});
app.use((err, req, res, next) => {
  req.log.error({ err }, 'unhandled error in route');
  res.sendStatus(500);
});
app.listen(env.APP_PORT, host, () => log.info('listening'));

setInterval(() => net.connect(env.MAIL_PORT, host).on('error', err => log.error({ err }, 'could not send newsletter')), 170);
setInterval(() => fetch(`http://${host}:${env.METRICS_PORT}/push`, { signal: AbortSignal.timeout(800) })
  .catch(err => log.error({ err: { type: err.name, message: err.message }, timeoutMs: 800 }, 'metrics push failed')), 400);
