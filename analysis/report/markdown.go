package report

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"perflab/analysis/result"
)

// markdown is the page of a pull request.
type markdown struct{ text strings.Builder }

func renderMarkdown(records []result.Record) string {
	var p markdown
	describeAll(&p, records)
	return strings.TrimSuffix(p.text.String(), "\n")
}

// markdownSpecial finds, in this order: a command in backticks, a plain URL,
// and whatever else Markdown or a forge would act on.
var markdownSpecial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`perflab[\\w -]*`" + `|\bhttps?://[\w./:?=&%+~-]*[\w/]|://|(?i:www\.|\bgh-)|[\\*_\[\]<>|~&$@#` + "`]")
})

// escapeMarkdown leaves no structure, link, mention or HTML.
func escapeMarkdown(text string) string {
	const joiner = "&#8288;" // a forge finds mentions and references in rendered text, whatever was escaped
	text = Safe(text)
	var out strings.Builder
	done := 0
	for _, at := range markdownSpecial().FindAllStringIndex(text, -1) {
		match := text[at[0]:at[1]]
		// Backticks that touch others would form a different fence.
		alone := !strings.HasSuffix(text[:at[0]], "`") && !strings.HasPrefix(text[at[1]:], "`") && (at[0] == 0 || at[0] > done)
		switch {
		case match == "<" || match == ">" || match == "&":
			match = map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;"}[match]
		case match == "@" || match == "#":
			match = `\` + match + joiner
		case strings.EqualFold(match, "gh-"):
			match += joiner
		case match == "_" && at[0] > 0 && at[1] < len(text) && withinWord(text[at[0]-1]) && withinWord(text[at[1]]):
		case strings.HasPrefix(match, "http") && alone:
			match = "`" + match + "`"
		case len(match) > 1 && match[0] == '`' && alone:
		default:
			match = escapePunctuation(match)
		}
		out.WriteString(text[done:at[0]] + match)
		done = at[1]
	}
	return out.String() + text[done:]
}

// withinWord holds for a letter that leaves an underscore beside it without effect.
func withinWord(c byte) bool { return 'a' <= c && c <= 'z' }

func escapePunctuation(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\*_[]|~&$`:.", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func (p *markdown) printf(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = escapeMarkdown(text)
	}
	fmt.Fprintf(&p.text, format, escaped...)
}

func (p *markdown) heading(title, subtitle string) { p.printf("## %s\n\n%s\n\n", title, subtitle) }

func (p *markdown) section(title string, t Table) {
	if len(t.Rows) == 0 {
		return
	}
	if title != "" {
		p.printf("### %s\n\n", title)
	}
	row := "|" + strings.Repeat(" %s |", len(t.Align)) + "\n"
	p.printf(row, append(t.Head, make([]string, len(t.Align)-len(t.Head))...)...)
	p.printf("|" + strings.NewReplacer("l", "---|", "r", "--:|").Replace(t.Align) + "\n")
	for _, cells := range t.Rows {
		p.printf(row, cells...)
	}
	p.printf("\n")
}

func (p *markdown) conclusion(_ result.Verdict, text string) { p.printf("**%s**\n\n", text) }

func (p *markdown) finding(f result.Finding) {
	p.printf("**%s:** %s\n\n", findingTitle(f), f.Summary)
	for _, evidence := range f.Evidence {
		p.printf("- Evidence: %s\n", evidence)
	}
	for _, advice := range f.Advice {
		p.printf("- Advice: %s\n", advice)
	}
	if f.Gain != "" {
		p.printf("- Gain: %s\n", f.Gain)
	}
	p.printf("\n")
}

func (p *markdown) paragraph(lines ...string) {
	for _, line := range lines {
		p.printf("%s\n\n", line)
	}
}

func (*markdown) detail(result.Record) {}

func (*markdown) flameGraphs(result.Packed) {}
