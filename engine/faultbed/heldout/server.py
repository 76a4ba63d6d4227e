"""Serves one held-out case on $PORT: python3 server.py MODE [NUMBER...]"""
import asyncio
import os
import random
import sys


def wait(ms):
    async def work():
        await asyncio.sleep(ms / 1000)
    return work


def lock(ms):
    held = asyncio.Lock()

    async def work():
        async with held:
            await asyncio.sleep(ms / 1000)
    return work


def primes(limit):
    async def work():
        for n in range(3, limit, 2):
            d = 3
            while d * d <= n and n % d:
                d += 2
    return work


def retain(ms, kib):
    kept = []

    async def work():
        # The cap keeps the process under 2 GB at any load.
        if len(kept) * kib < 1400 * 1024:
            kept.append(b"x" * (kib * 1024))
        await asyncio.sleep(ms / 1000)
    return work


def shards(ms, count):
    async def work():
        await asyncio.sleep(ms / 1000)
        if random.randrange(count) == 0:
            raise LookupError("one shard is offline")
    return work


async def main():
    modes = {f.__name__: f for f in (wait, lock, primes, retain, shards)}
    work = modes[sys.argv[1]](*map(int, sys.argv[2:]))

    async def serve(reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                status, body = b"404 Not Found", b"{}"
                if head.startswith(b"GET /work"):
                    try:
                        await work()
                        status, body = b"200 OK", b'{"ok":true}'
                    except LookupError:
                        status, body = b"500 Internal Server Error", b'{"ok":false}'
                writer.write(b"HTTP/1.1 %s\r\nContent-Type: application/json\r\n"
                             b"Content-Length: %d\r\n\r\n%s" % (status, len(body), body))
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()

    # asyncio sets TCP_NODELAY on every connection that it accepts.
    server = await asyncio.start_server(serve, "127.0.0.1", int(os.environ["PORT"]), backlog=4096)
    await server.serve_forever()


asyncio.run(main())
