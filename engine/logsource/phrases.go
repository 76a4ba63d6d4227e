package logsource

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"perflab/analysis/result"
)

// quoteForeign makes another program's words one short line of plain text.
func quoteForeign(text string) string {
	const longest = 300
	words := strings.FieldsFunc(text[:min(len(text), 8*longest)], func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return result.Clip(strings.ToValidUTF8(strings.Join(words, " "), "?"), longest)
}

// listAlike lists the first few of names, those most like want first.
func listAlike(want string, names []string) string {
	const shown = 8
	if len(names) == 0 {
		return "none"
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	likeness := make(map[string]float64, len(names))
	for _, name := range names {
		likeness[name] = sharedPairs(strings.ToLower(want), strings.ToLower(name))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	list := quoteForeign(result.Join(names[:min(len(names), shown)]))
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}

// sharedPairs scores by common pairs of letters, which forgives a typing error as well as a missing suffix.
func sharedPairs(a, b string) float64 {
	shared := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)+1)
}

// gapList collects the sentences on missing entries, each once and not without end.
type gapList []string

func (g *gapList) addf(format string, args ...any) {
	const most = 10
	sentence := fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(*g, sentence):
	case len(*g) < most:
		*g = append(*g, sentence)
	case len(*g) == most:
		*g = append(*g, "More is missing than is listed here.")
	}
}
