// Package names finds what was meant by a name that is spelt loosely.
package names

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Bare drops case and separators, so that "payment service" is PaymentService.
func Bare(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Stem is Bare without the words that any service's name may have, and without a plural.
func Stem(name string) string {
	stem := Bare(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "the "))
	for _, ending := range []string{"service", "svc", "服务", "s"} {
		stem = cmp.Or(strings.TrimSuffix(stem, ending), stem)
	}
	return stem
}

// Match gives the items that have the name: exactly if any does, or else bare, or else by its stem.
func Match[T any](name string, items []T, namesOf func(T) []string) (found []T) {
	for _, form := range []func(string) string{strings.TrimSpace, Bare, Stem} {
		for _, item := range items {
			if form(name) != "" && slices.ContainsFunc(namesOf(item), func(other string) bool { return form(other) == form(name) }) {
				found = append(found, item)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// Nearest gives up to most items, those with the likest name first.
func Nearest[T any](name string, items []T, namesOf func(T) []string, most int) []T {
	remoteness := func(item T) float64 {
		least := 2.0
		for _, other := range namesOf(item) {
			least = min(least, Distance(Stem(name), Stem(other)))
		}
		return least
	}
	sorted := slices.Clone(items)
	slices.SortStableFunc(sorted, func(a, b T) int { return cmp.Compare(remoteness(a), remoteness(b)) })
	return sorted[:min(len(sorted), most)]
}

// Distance is the share of letters that must change to make one name the other, and half that if one holds the other.
func Distance(x, y string) float64 {
	const longest = 100
	a, b := []rune(x), []rune(y)
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	distance := float64(row[len(b)]) / float64(max(len(a), len(b), 1))
	if strings.Contains(x, y) || strings.Contains(y, x) {
		return distance / 2
	}
	return distance
}
