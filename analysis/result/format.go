package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FormatCount groups digits in thousands.
func FormatCount(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// FormatNumber gives three significant digits, and every digit before the point.
func FormatNumber(x float64) string {
	switch size := math.Abs(x); {
	case size >= 99.95 || size == 0:
		return FormatCount(int64(math.Round(x)))
	case size >= 9.995:
		return fmt.Sprintf("%.1f", x)
	case size >= 0.1:
		return fmt.Sprintf("%.2f", x)
	default:
		return strconv.FormatFloat(x, 'f', 1-int(math.Floor(math.Log10(size))), 64)
	}
}

// FormatMillis writes a time in the unit that suits it.
func FormatMillis(ms float64) string {
	switch {
	case ms >= 999.5:
		return FormatNumber(ms/1000) + " s"
	case ms >= 0.9995:
		return FormatNumber(ms) + " ms"
	default:
		return FormatNumber(ms*1000) + " µs"
	}
}

// FormatSeconds writes a duration that someone chose, without needless zeros.
func FormatSeconds(s Seconds) string {
	return strconv.FormatFloat(Round(float64(s)), 'f', -1, 64) + " s"
}

// FormatBytes uses decimal units.
func FormatBytes(n float64) string {
	for _, unit := range []string{"B", "kB", "MB", "GB"} {
		if n < 999.5 {
			if unit == "B" {
				return fmt.Sprintf("%.0f B", n)
			}
			return FormatNumber(n) + " " + unit
		}
		n /= 1000
	}
	return FormatNumber(n) + " TB"
}

// FormatPct writes a share, and never rounds one to none or to all.
func FormatPct(pct float64) string {
	if pct > 0 && pct < 0.01 {
		return "<0.01%"
	}
	if pct >= 99.95 && pct < 100 {
		return ">99.9%"
	}
	return FormatNumber(pct) + "%"
}

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatCount(int64(n)) + " " + noun
}

// Clip shortens text to at most limit characters.
func Clip(text string, limit int) string {
	if limit < 1 {
		return ""
	}
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return text
}
