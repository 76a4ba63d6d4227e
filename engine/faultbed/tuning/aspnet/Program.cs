// An HTTP server with at most one deliberate fault, on 127.0.0.1:$PORT.
// Arguments: instant | gc DEPTH.
using System.Net;

Action work = args switch
{
    ["instant"] => () => { },
    ["gc", var depth] => Churn(int.Parse(depth)),
    _ => throw new ArgumentException("usage: Server instant | gc DEPTH"),
};
var port = int.Parse(Environment.GetEnvironmentVariable("PORT")!);

var builder = WebApplication.CreateSlimBuilder();
// A log line for each request would be a second fault.
builder.Logging.SetMinimumLevel(LogLevel.Error);
builder.WebHost.UseSockets(sockets => sockets.Backlog = 4096);
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, port));
var app = builder.Build();
app.MapGet("/work", () =>
{
    work();
    return Results.Text("{\"ok\":true}", "application/json");
});
app.Run();

static Action Churn(int depth)
{
    // Each tree outlives a few requests, so the collector has to promote it.
    var recent = new Tree?[8];
    long next = 0;
    return () => recent[Interlocked.Increment(ref next) % recent.Length] = Tree.Grow(depth);
}

sealed record Tree(Tree? Left, Tree? Right)
{
    public static Tree? Grow(int depth) => depth == 0 ? null : new Tree(Grow(depth - 1), Grow(depth - 1));
}
