package statement

import "testing"

func TestEveryDialectsLiteralsAreDropped(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT 1 FROM f WHERE p='C:\' AND q='secret'`:                `SELECT ? FROM f WHERE p=? AND q=?`,
		`SELECT a FROM f WHERE p='C:\' AND q='secret' AND r='D:\'`:    `SELECT a FROM f WHERE p=? AND q=? AND r=?`,
		`SELECT a FROM f WHERE p='the dogs\' secret' AND q='it''s'`:   `SELECT a FROM f WHERE p=? AND q=?`,
		`SELECT $x$ secret $$ $x$, $$secret$$, $1, a$b$ FROM f`:       `SELECT ?, ?, ?, a$b$ FROM f`,
		`SELECT a FROM f WHERE p = "sec\"ret" AND q LIKE "secret%"`:   `SELECT a FROM f WHERE p = ? AND q LIKE ?`,
		`INSERT INTO "f" ("a", "b") VALUES ("secret", "x"), ("y", 2)`: `INSERT INTO "f" ("a", "b") VALUES (…)`,
		`SELECT "f"."a" FROM "f" JOIN "g" ON "f"."id" = "g"."id"`:     `SELECT "f"."a" FROM "f" JOIN "g" ON "f"."id" = "g"."id"`,
	} {
		if got := Normalise(sql); got != want {
			t.Errorf("%s\n gives %s\n  want %s", sql, got, want)
		}
	}
}
