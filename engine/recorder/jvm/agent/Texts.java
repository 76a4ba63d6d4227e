package perflab;

import java.lang.reflect.Field;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.List;

/** Knows the SQL of statements. It never asks toString, in which drivers show the values of parameters. */
final class Texts {
    private static final int LONGEST = 4000, DEEPEST = 5;
    private static final String UNKNOWN = "(a statement that was prepared unseen)";
    /** The fields in which drivers keep the SQL, and those that lead there from a statement or a pool's wrapper. */
    private static final List<String> SQL_FIELDS = List.of("sql", "originalSql", "nativeSql", "sqlStatement", "userSQL");
    private static final List<String> LINK_FIELDS = List.of("delegate", "statement", "inner", "command", "preparedQuery", "query", "nativeQuery");

    private static final WeakTable<String> PREPARED = new WeakTable<>(), BATCHES = new WeakTable<>();

    private Texts() {}

    static <S extends PreparedStatement> S prepared(S statement, String sql) {
        PREPARED.put(statement, clip(sql));
        return statement;
    }

    /** A batch of plain statements goes by its first. */
    static void batched(Statement statement, String sql) {
        if (BATCHES.get(statement) == null) {
            BATCHES.put(statement, clip(sql));
        }
    }

    static String takeBatch(Statement statement) {
        return BATCHES.remove(statement);
    }

    static String of(PreparedStatement statement) {
        String sql = PREPARED.get(statement);
        if (sql == null && statement != null) {
            // It was prepared before the agent came.
            String found = search(statement, DEEPEST);
            sql = found == null ? UNKNOWN : clip(found);
            PREPARED.put(statement, sql);
        }
        return sql;
    }

    static String clip(String sql) {
        return sql == null || sql.length() <= LONGEST ? sql : sql.substring(0, LONGEST);
    }

    private static String search(Object holder, int depth) {
        if (holder == null || depth == 0) {
            return null;
        }
        for (String name : SQL_FIELDS) {
            Object sql = read(holder, name);
            if (sql instanceof String) {
                return (String) sql;
            }
        }
        for (String name : LINK_FIELDS) {
            String sql = search(read(holder, name), depth - 1);
            if (sql != null) {
                return sql;
            }
        }
        return null;
    }

    private static Object read(Object holder, String name) {
        try {
            // Opening a field of the JDK's would print a warning.
            for (Class<?> type = holder.getClass(); type.getClassLoader() != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (field.getName().equals(name) && field.trySetAccessible()) {
                        return field.get(holder);
                    }
                }
            }
            return null;
        } catch (IllegalAccessException | RuntimeException | LinkageError closed) {
            return null;
        }
    }
}
