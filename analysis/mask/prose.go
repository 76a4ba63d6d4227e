package mask

import (
	"regexp"
	"slices"
	"strings"

	"perflab/analysis/result"
)

// Each has the credential in its last group.
var prosePatterns = []func() *regexp.Regexp{
	lazy(`(?i)\b(?:bearer\s+([\w.~+/=-]{6,})|basic\s+([A-Za-z0-9+/]{10,}={1,2}))`),
	lazy(`(?i)(?:authorization|cookie)["']?\s*[:=]\s*\[?["']?((?:[a-z]+ )?[^\s"',\]]+(?:; [^\s"',\]]+)*)`),
	lazy(`(?i)(?:password|passwd|pwd|passphrase|secret|token|api[_ -]?key|access[_ -]?key|credentials?|密码)["']?\s*(?:=>|[:=：]|\bis\b)\s*(?:'([^']+)|"([^"]+)|([^\s"',;&<]{4,}))`),
	lazy(`(?i)(?:\bpassword|\bidentified by|\btoken|\bsecret|\bapi[_ -]?key) (?:'([^']+)|"([^"]+)|([\w.~+/=-]*\d[\w.~+/=-]{6,}|[\w.~+/=-]{6,}\d[\w.~+/=-]*))`),
	lazy(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|github_pat_\w{22,}|npm_[A-Za-z0-9]{36}|gh[pousr]_\w{20,}|glpat-[\w-]{20,}|xox[abps]-[\w-]{10,}|[sr]k[_-](?:live|test|proj|ant)[_-][\w-]{8,})`),
	lazy(`-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[\w+/=\\]|\s)+)`),
	lazy(`\b[\w.-]+:([^\s:@/]+)@(?:tcp|unix)\(`), // a data source name of Go's MySQL driver
}

// stems has a part of every name and form that is masked.
var stems = []string{
	"key", "auth", "pass", "pwd", "sig", "session", "sid", "jwt", "otp", "token", "secret", "cookie", "credential", "bearer", "basic",
	"identified", "密码", "@", "eyj", "akia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "xox", "k_live", "k_test", "k-proj", "k-ant",
	"k-live", "k-test", "k_proj", "k_ant", "asia", "aiza", "github_pat_", "npm_", "glpat-",
}

// Prose masks the credentials in a line that a program has logged, where they also stand in sentences.
func Prose(text string) string {
	lower, suspect := strings.ToLower(text), false
	for _, stem := range stems {
		suspect = suspect || strings.Contains(lower, stem)
	}
	if !suspect {
		return text
	}
	hide := func(string) string { return result.Mask }
	for _, pattern := range prosePatterns {
		text = replaceGroups(text, pattern(), func([]int) bool { return true }, hide)
	}
	return replaceFields(text, hide)
}

// Mentions reports whether a remark holds a credential. Unlike Prose it takes no plain word for one, as in "token: what the login gives".
func Mentions(remark string) bool {
	const shortestWord = 8
	masked := Prose(remark)
	return masked != remark && slices.ContainsFunc(strings.Fields(remark), func(word string) bool {
		return len(word) >= shortestWord && strings.ContainsAny(word, "0123456789") && !strings.Contains(word, "${") && !strings.Contains(masked, word)
	})
}

// Name returns what may be quoted of a text that was given as a URL, a path or an id. A whole command or
// document may have been put there by mistake, whose credentials can stand anywhere, so only its start is left.
func Name(text string) string {
	if first, rest, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " "); rest != "" &&
		(first == "curl" || strings.ContainsAny(strings.TrimSpace(text), "\n\"") || strings.Contains(text, ": ")) {
		text = first + " …"
	}
	return new(Masker).Typed(text)
}
