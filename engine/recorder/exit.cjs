// Node writes its profile when it exits, which a signal's default action skips.
for (const [signal, number] of [['SIGHUP', 1], ['SIGINT', 2], ['SIGTERM', 15]]) {
	process.on(signal, () => {
		if (process.listenerCount(signal) === 1) process.exit(128 + number);
	});
}
