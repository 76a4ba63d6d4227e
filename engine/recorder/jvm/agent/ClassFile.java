package perflab;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Finds the constants and instructions of a class, after chapter 4 of the JVM specification. It throws on anything unknown. */
final class ClassFile {
    static final int POOL_COUNT_AT = 8;
    static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, INTERFACE_METHOD = 11, NAME_AND_TYPE = 12;
    private static final int IINC = 0x84, TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, WIDE = 0xc4;

    /** The length of a constant by its tag, and of an instruction by its opcode. It is 0 where it varies or there is none. */
    private static final String CONSTANT_LENGTHS = "000559933555500435533";
    private static final String INSTRUCTION_LENGTHS = "1111111111111111232332222211111111111111111111111111112222211111"
        + "1111111111111111111111111111111111111111111111111111111111111111"
        + "1111311111111111111111111333333333333333320011111133333335532311"
        + "3311043355";

    final int poolEnd;
    private final ByteBuffer bytes;
    private final int[] places;

    ClassFile(byte[] file) {
        bytes = ByteBuffer.wrap(file);
        places = new int[u2(POOL_COUNT_AT)];
        int at = POOL_COUNT_AT + 2;
        for (int i = 1; i < places.length; i++) {
            int tag = u1(at);
            places[i] = at;
            at += tag == UTF8 ? 3 + u2(at + 1) : positive(CONSTANT_LENGTHS.charAt(tag) - '0');
            if (tag == LONG || tag == DOUBLE) {
                i++;
            }
        }
        poolEnd = at;
    }

    int constants() {
        return places.length;
    }

    boolean isInterfaceMethod(int constant, String ownerPrefix) {
        return places[constant] != 0 && u1(places[constant]) == INTERFACE_METHOD && text(first(first(constant))).startsWith(ownerPrefix);
    }

    /** Spells a method like java/sql/ResultSet.next()Z. */
    String member(int constant) {
        return text(first(first(constant))) + "." + text(memberName(constant)) + text(second(second(constant)));
    }

    int memberName(int constant) {
        return first(second(constant));
    }

    /** Gives the place of each instruction with an opcode. */
    List<Integer> instructions(int opcode) {
        List<Integer> found = new ArrayList<>();
        int interfaces = poolEnd + 6;
        int fields = interfaces + 2 + 2 * u2(interfaces);
        int methods = searchMembers(fields, opcode, new ArrayList<>());
        searchMembers(methods, opcode, found);
        return found;
    }

    /** Searches the code in a table of fields or methods, and gives where the table ends. */
    private int searchMembers(int table, int opcode, List<Integer> found) {
        int at = table + 2;
        for (int members = u2(table); members > 0; members--) {
            int attributes = u2(at + 6);
            for (at += 8; attributes > 0; attributes--) {
                if (text(u2(at)).equals("Code")) {
                    searchCode(at + 14, bytes.getInt(at + 10), opcode, found);
                }
                at += positive(6 + bytes.getInt(at + 2));
            }
        }
        return at;
    }

    private void searchCode(int start, int length, int opcode, List<Integer> found) {
        for (int at = start; at < start + length; at += positive(instructionLength(start, at))) {
            if (u1(at) == opcode) {
                found.add(at);
            }
        }
    }

    private int instructionLength(int start, int at) {
        int padded = 4 - (at - start) % 4;
        switch (u1(at)) {
            case TABLESWITCH:
                return padded + 12 + 4 * (bytes.getInt(at + padded + 8) - bytes.getInt(at + padded + 4) + 1);
            case LOOKUPSWITCH:
                return padded + 8 + 8 * bytes.getInt(at + padded + 4);
            case WIDE:
                return u1(at + 1) == IINC ? 6 : 4;
            default:
                return INSTRUCTION_LENGTHS.charAt(u1(at)) - '0';
        }
    }

    private static int positive(int length) {
        if (length <= 0) {
            throw new IllegalArgumentException("unknown class format");
        }
        return length;
    }

    private int first(int constant) {
        return u2(places[constant] + 1);
    }

    private int second(int constant) {
        return u2(places[constant] + 3);
    }

    private String text(int constant) {
        return new String(bytes.array(), places[constant] + 3, first(constant), StandardCharsets.ISO_8859_1);
    }

    private int u1(int at) {
        return bytes.get(at) & 0xff;
    }

    int u2(int at) {
        return bytes.getChar(at);
    }
}
