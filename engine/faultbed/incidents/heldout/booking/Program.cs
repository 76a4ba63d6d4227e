// A booking service on ASP.NET Core, which logs to the .NET console.
using System.Net.Mail;

string Env(string name) => Environment.GetEnvironmentVariable(name);
bool Enabled(string name) => File.Exists(Path.Combine(Env("STATE"), name));

var builder = WebApplication.CreateBuilder();
builder.Logging.AddFilter("Microsoft.AspNetCore", LogLevel.Warning).AddFilter("Microsoft.AspNetCore.Hosting", LogLevel.Information);
if (args.Contains("json"))
    builder.Logging.AddJsonConsole(o => o.TimestampFormat = "O");
else
    builder.Logging.AddSimpleConsole(o => o.TimestampFormat = "yyyy-MM-dd HH:mm:ss.fff ");
var app = builder.Build();
var rates = new HttpClient { Timeout = TimeSpan.FromSeconds(3) };

app.MapGet("/rooms/{id}", async (int id) =>
{
    try
    {
        await rates.GetStringAsync($"https://127.0.0.1:{Env("PARTNER_PORT")}/rates/{id}");
        using var holds = new FileStream(Path.Combine(Env("STATE"), "holds"), FileMode.Append, FileAccess.Write, FileShare.ReadWrite);
        holds.WriteByte(1);
    }
    catch (Exception e)
    {
        throw new InvalidOperationException($"Room {id} could not be held.", e);
    }
    var name = Enabled("new-wing") && id % 3 > 0 ? null : $"Room {id}";
    return name.ToUpperInvariant();
});
app.MapGet("/vouchers/{code}", (string code) =>
{
    try
    {
        return Results.Ok(Guid.Parse(code));
    }
    catch (FormatException e)
    {
        app.Logger.LogError(e, "Voucher {Code} is not valid", code);
        return Results.BadRequest();
    }
});

async Task Repeat(string failure, Func<Task> job)
{
    for (; ; await Task.Delay(250))
    {
        try { await job(); }
        catch (Exception e) { app.Logger.LogError(e, failure); }
    }
}
var telemetry = new HttpClient { Timeout = TimeSpan.FromSeconds(0.5) };
_ = Repeat("Telemetry upload failed", () => telemetry.GetAsync($"http://127.0.0.1:{Env("METRICS_PORT")}/track"));
_ = Repeat("Reminder could not be delivered", async () =>
{
    using var mail = new SmtpClient("127.0.0.1", int.Parse(Env("MAIL_PORT")));
    await mail.SendMailAsync("desk@example.com", "guest@example.com", "Reminder", "");
});
app.Run($"http://127.0.0.1:{Env("APP_PORT")}");
