// A server with planted faults. It prints its address and that of its inspector, if that is open, and ends with its input.
const discounts = process.argv.includes('regress') ? 4e6 : 5e4;
const sessions = [];

function hashPrices(sum) {
	for (let i = 0; i < 2e6; i++) sum = (Math.imul(sum, 31) + i) ^ (sum >> 7);
	return sum;
}

function applyDiscounts(sum) {
	for (let i = 0; i < discounts; i++) sum = (Math.imul(sum, 33) + i) ^ (sum >> 5);
	return sum;
}

function checkout() {
	return applyDiscounts(hashPrices(1));
}

function remember() {
	return sessions.push(new Array(1024).fill(sessions.length));
}

function render() {
	const rows = [];
	for (let i = 0; i < 1e5; i++) rows.push({ id: i, cells: [i, i, i] });
	return rows.length;
}

const routes = { '/checkout': checkout, '/remember': remember, '/render': render };
const server = require('node:http').createServer((request, reply) => reply.end(String(routes[request.url]?.())));
server.listen(0, '127.0.0.1', () => console.log(`127.0.0.1:${server.address().port}\n${require('node:inspector').url()}`));
process.stdin.on('end', () => process.exit()).resume();
