package perflab;

import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Each public method stands in for the JDBC method of its name, with the receiver first. {@link Rewriter} finds them by that. */
public final class Hooks {
    private Hooks() {}

    public static PreparedStatement prepareStatement(Connection connection, String sql) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql), sql);
    }

    public static PreparedStatement prepareStatement(Connection connection, String sql, int keys) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql, keys), sql);
    }

    public static PreparedStatement prepareStatement(Connection connection, String sql, int[] columns) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql, columns), sql);
    }

    public static PreparedStatement prepareStatement(Connection connection, String sql, String[] columns) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql, columns), sql);
    }

    public static PreparedStatement prepareStatement(Connection connection, String sql, int type, int concurrency) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql, type, concurrency), sql);
    }

    public static PreparedStatement prepareStatement(Connection connection, String sql, int type, int concurrency, int holdability) throws SQLException {
        return Texts.prepared(connection.prepareStatement(sql, type, concurrency, holdability), sql);
    }

    public static CallableStatement prepareCall(Connection connection, String sql) throws SQLException {
        return Texts.prepared(connection.prepareCall(sql), sql);
    }

    public static CallableStatement prepareCall(Connection connection, String sql, int type, int concurrency) throws SQLException {
        return Texts.prepared(connection.prepareCall(sql, type, concurrency), sql);
    }

    public static CallableStatement prepareCall(Connection connection, String sql, int type, int concurrency, int holdability) throws SQLException {
        return Texts.prepared(connection.prepareCall(sql, type, concurrency, holdability), sql);
    }

    public static ResultSet executeQuery(PreparedStatement statement) throws SQLException {
        try (Execution execution = Execution.of(statement)) {
            return execution.follow(statement.executeQuery());
        }
    }

    public static ResultSet executeQuery(Statement statement, String sql) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return execution.follow(statement.executeQuery(sql));
        }
    }

    public static boolean execute(PreparedStatement statement) throws SQLException {
        try (Execution execution = Execution.of(statement)) {
            return execution.follow(statement, statement.execute());
        }
    }

    public static boolean execute(Statement statement, String sql) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return execution.follow(statement, statement.execute(sql));
        }
    }

    public static boolean execute(Statement statement, String sql, int keys) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return execution.follow(statement, statement.execute(sql, keys));
        }
    }

    public static boolean execute(Statement statement, String sql, int[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return execution.follow(statement, statement.execute(sql, columns));
        }
    }

    public static boolean execute(Statement statement, String sql, String[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return execution.follow(statement, statement.execute(sql, columns));
        }
    }

    public static int executeUpdate(PreparedStatement statement) throws SQLException {
        try (Execution execution = Execution.of(statement)) {
            return statement.executeUpdate();
        }
    }

    public static int executeUpdate(Statement statement, String sql) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeUpdate(sql);
        }
    }

    public static int executeUpdate(Statement statement, String sql, int keys) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeUpdate(sql, keys);
        }
    }

    public static int executeUpdate(Statement statement, String sql, int[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeUpdate(sql, columns);
        }
    }

    public static int executeUpdate(Statement statement, String sql, String[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeUpdate(sql, columns);
        }
    }

    public static long executeLargeUpdate(PreparedStatement statement) throws SQLException {
        try (Execution execution = Execution.of(statement)) {
            return statement.executeLargeUpdate();
        }
    }

    public static long executeLargeUpdate(Statement statement, String sql) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeLargeUpdate(sql);
        }
    }

    public static long executeLargeUpdate(Statement statement, String sql, int keys) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeLargeUpdate(sql, keys);
        }
    }

    public static long executeLargeUpdate(Statement statement, String sql, int[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeLargeUpdate(sql, columns);
        }
    }

    public static long executeLargeUpdate(Statement statement, String sql, String[] columns) throws SQLException {
        try (Execution execution = Execution.of(sql)) {
            return statement.executeLargeUpdate(sql, columns);
        }
    }

    public static void addBatch(Statement statement, String sql) throws SQLException {
        statement.addBatch(sql);
        Texts.batched(statement, sql);
    }

    public static void clearBatch(Statement statement) throws SQLException {
        statement.clearBatch();
        Texts.takeBatch(statement);
    }

    public static int[] executeBatch(Statement statement) throws SQLException {
        try (Execution execution = Execution.ofBatch(statement)) {
            return statement.executeBatch();
        }
    }

    public static long[] executeLargeBatch(Statement statement) throws SQLException {
        try (Execution execution = Execution.ofBatch(statement)) {
            return statement.executeLargeBatch();
        }
    }

    public static ResultSet getResultSet(Statement statement) throws SQLException {
        return Execution.handOver(statement, statement.getResultSet());
    }

    public static boolean next(ResultSet rows) throws SQLException {
        Execution execution = Execution.behind(rows);
        if (execution == null) {
            return rows.next();
        }
        long start = System.nanoTime();
        boolean more = false;
        try {
            more = rows.next();
            return more;
        } finally {
            execution.fetched(System.nanoTime() - start, more);
        }
    }
}
