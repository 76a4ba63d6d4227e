package perflab;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns each invokeinterface of a JDBC method into an invokestatic of its hook and two nops. That has the same length and
 * the same effect on the stack, so jumps, exception tables and stack maps stay as they are. Only the constant pool grows.
 */
final class Rewriter {
    private static final int INVOKESTATIC = 0xb8, INVOKEINTERFACE = 0xb9, MOST_CONSTANTS = 0xffff;

    /** The descriptor of each hook, by the method that it stands for, as {@link ClassFile#member} spells it. */
    private final Map<String, String> hooks = new HashMap<>();

    Rewriter() {
        List<Class<?>> owners = List.of(Connection.class, Statement.class, PreparedStatement.class, CallableStatement.class, ResultSet.class);
        for (Method hook : Hooks.class.getDeclaredMethods()) {
            MethodType type = MethodType.methodType(hook.getReturnType(), hook.getParameterTypes());
            for (Class<?> owner : owners) {
                if (Modifier.isPublic(hook.getModifiers()) && type.parameterType(0).isAssignableFrom(owner)) {
                    String method = hook.getName() + type.dropParameterTypes(0, 1).toMethodDescriptorString();
                    hooks.put(owner.getName().replace('.', '/') + "." + method, type.toMethodDescriptorString());
                }
            }
        }
    }

    /** Gives the new class, or null if there is nothing to change. */
    byte[] rewrite(byte[] original) throws IOException {
        ClassFile file = new ClassFile(original);
        Additions pool = new Additions(file.constants());
        Map<Integer, Integer> hookOf = new HashMap<>();
        for (int i = 1; i < file.constants(); i++) {
            String descriptor = file.isInterfaceMethod(i, "java/sql/") ? hooks.get(file.member(i)) : null;
            if (descriptor != null) {
                hookOf.put(i, pool.hook(file.memberName(i), descriptor));
            }
        }
        if (hookOf.isEmpty() || pool.next > MOST_CONSTANTS) {
            return null;
        }
        int growth = pool.bytes.size();
        ByteBuffer out = ByteBuffer.allocate(original.length + growth);
        out.put(original, 0, file.poolEnd).put(pool.bytes.toByteArray()).put(original, file.poolEnd, original.length - file.poolEnd);
        out.putShort(ClassFile.POOL_COUNT_AT, (short) pool.next);
        for (int at : file.instructions(INVOKEINTERFACE)) {
            Integer hook = hookOf.get(file.u2(at + 1));
            if (hook != null) {
                out.position(at + growth);
                out.put((byte) INVOKESTATIC).putShort(hook.shortValue()).putShort((short) 0);
            }
        }
        return out.array();
    }

    /** The constants that follow a class's own. */
    private static final class Additions {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final DataOutputStream out = new DataOutputStream(bytes);
        int next;
        private int owner;

        Additions(int next) {
            this.next = next;
        }

        int hook(int name, String descriptor) throws IOException {
            if (owner == 0) {
                owner = add(ClassFile.CLASS, text("perflab/Hooks"));
            }
            return add(ClassFile.METHOD, owner, add(ClassFile.NAME_AND_TYPE, name, text(descriptor)));
        }

        private int text(String text) throws IOException {
            out.writeByte(ClassFile.UTF8);
            out.writeUTF(text);
            return next++;
        }

        private int add(int tag, int... references) throws IOException {
            out.writeByte(tag);
            for (int reference : references) {
                out.writeShort(reference);
            }
            return next++;
        }
    }
}
