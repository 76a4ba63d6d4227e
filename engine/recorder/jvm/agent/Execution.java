package perflab;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import jdk.jfr.Category;
import jdk.jfr.Enabled;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** One run of a statement, and then the reading of its rows, which is where drivers such as SQLite do the work. */
final class Execution implements AutoCloseable {
    // The events are off unless asked for, so that no SQL gets into the program's own recordings later.

    @Name("perflab.Execution") @Label("SQL Execution") @Category("perflab") @Enabled(false)
    static final class Executed extends Event {
        @Label("SQL") String sql;
    }

    @Name("perflab.Fetch") @Label("SQL Fetch") @Category("perflab") @Enabled(false) @StackTrace(false)
    static final class Fetched extends Event {
        @Label("SQL") String sql;
        @Label("Time in ResultSet.next") @Timespan long fetching;
        @Label("Time of the Execution so Far") @Timespan long soFar;
    }

    /** Time in next is reported in steps, since a program need not read to the end. Less than a trifle is not worth an event. */
    private static final long STEP_NANOS = 1_000_000, TRIFLE_NANOS = 10_000;

    /** Stands for an execution that is not recorded. */
    private static final Execution NONE = new Execution(null);
    /** Is set while a thread is in an execution, so that one which passes through a pool's wrappers counts once. */
    private static final ThreadLocal<Boolean> INSIDE = new ThreadLocal<>();
    /** The executions that have rows to read, by result set or by the statement that has yet to give it. */
    private static final WeakTable<Execution> OPEN = new WeakTable<>();

    private final Executed event;
    private long start, soFar, unreported;

    private Execution(Executed event) {
        this.event = event;
    }

    static Execution of(String sql) {
        return wanted() ? begin(sql) : NONE;
    }

    static Execution of(PreparedStatement statement) {
        return wanted() ? begin(Texts.of(statement)) : NONE;
    }

    static Execution ofBatch(Statement statement) {
        String first = Texts.takeBatch(statement);
        if (first != null) {
            return of(first);
        }
        return statement instanceof PreparedStatement ? of((PreparedStatement) statement) : NONE;
    }

    private static boolean wanted() {
        return new Executed().isEnabled() && INSIDE.get() == null;
    }

    private static Execution begin(String sql) {
        if (sql == null) {
            return NONE;
        }
        Execution execution = new Execution(new Executed());
        execution.event.sql = Texts.clip(sql);
        execution.start = System.nanoTime();
        execution.event.begin();
        INSIDE.set(Boolean.TRUE);
        return execution;
    }

    @Override
    public void close() {
        if (this != NONE) {
            INSIDE.set(null);
            soFar = System.nanoTime() - start;
            event.commit();
        }
    }

    ResultSet follow(ResultSet rows) {
        if (this != NONE) {
            OPEN.put(rows, this);
        }
        return rows;
    }

    boolean follow(Statement statement, boolean hasRows) {
        if (this != NONE && hasRows) {
            OPEN.put(statement, this);
        }
        return hasRows;
    }

    static ResultSet handOver(Statement statement, ResultSet rows) {
        Execution execution = OPEN.remove(statement);
        return execution == null ? rows : execution.follow(rows);
    }

    /** Gives the execution that rows came from, or null. */
    static Execution behind(ResultSet rows) {
        return new Fetched().isEnabled() ? OPEN.get(rows) : null;
    }

    void fetched(long nanos, boolean more) {
        soFar += nanos;
        unreported += nanos;
        if (unreported >= (more ? STEP_NANOS : TRIFLE_NANOS)) {
            Fetched fetched = new Fetched();
            fetched.sql = event.sql;
            fetched.fetching = unreported;
            fetched.soFar = soFar;
            fetched.commit();
            unreported = 0;
        }
    }
}
