// Serves one held-out case on $PORT: dotnet server.dll MODE [NUMBER...]
using System.Threading.RateLimiting;

var n = args.Skip(1).Select(int.Parse).ToArray();
Func<Task<int>> work = args[0] switch
{
    "calls" => Calls(n),
    "pool" => Pool(n[0], n[1]),
    "reload" => Reload(n[0], n[1], n[2]),
    "quota" => Quota(n[0], n[1]),
    _ => throw new ArgumentException(args[0]),
};

var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseSockets(options => options.Backlog = 4096);
var app = builder.Build();
app.MapGet("/work", async context =>
{
    context.Response.StatusCode = await work();
    context.Response.ContentLength = 2;
    await context.Response.WriteAsync("{}");
});
app.Run($"http://127.0.0.1:{Environment.GetEnvironmentVariable("PORT")}");

static Func<Task<int>> Calls(int[] waits) => async () =>
{
    foreach (var ms in waits) await Task.Delay(ms);
    return 200;
};

static Func<Task<int>> Pool(int size, int ms)
{
    var slots = new SemaphoreSlim(size);
    return async () =>
    {
        await slots.WaitAsync();
        await Task.Delay(ms);
        slots.Release();
        return 200;
    };
}

// Every request needs the catalogue, which is away while it reloads.
static Func<Task<int>> Reload(int ms, int gapMs, int reloadMs)
{
    var catalogue = Task.CompletedTask;
    _ = Task.Run(async () =>
    {
        while (true)
        {
            await Task.Delay(gapMs / 2 + Random.Shared.Next(gapMs));
            var reload = Task.Delay(reloadMs);
            Volatile.Write(ref catalogue, reload);
            await reload;
        }
    });
    return async () =>
    {
        await Volatile.Read(ref catalogue);
        await Task.Delay(ms);
        return 200;
    };
}

static Func<Task<int>> Quota(int perSecond, int ms)
{
    var limiter = new FixedWindowRateLimiter(new() { PermitLimit = perSecond, Window = TimeSpan.FromSeconds(1) });
    return async () =>
    {
        using var lease = limiter.AttemptAcquire();
        if (!lease.IsAcquired) return 429;
        await Task.Delay(ms);
        return 200;
    };
}
