package eval

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perflab/analysis/result"
)

// fact says what an answer lacks of a result.
type fact func(r gjson.Result, answer string) error

// valuesAt are the one value at a path, or the items of a list.
func valuesAt(r gjson.Result, path string) []gjson.Result {
	if value := r.Get(path); value.IsArray() {
		return value.Get("@flatten").Array()
	} else if value.Exists() {
		return []gjson.Result{value}
	}
	return nil
}

// stated makes a fact that holds if the answer says any of the values at a path.
func stated(path string, says func(answer string, value gjson.Result) bool) fact {
	return func(r gjson.Result, answer string) error {
		if values := valuesAt(r, path); len(values) == 0 {
			return fmt.Errorf("the result has no %s to answer from", path)
		} else if !slices.ContainsFunc(values, func(value gjson.Result) bool { return says(answer, value) }) {
			return fmt.Errorf("the answer does not give %s, which is %s", path, result.Clip(r.Get(path).String(), 120))
		}
		return nil
	}
}

// figure wants a number, which may be rounded, or multiplied by one of the scales for another unit. Its sign is in the words around it.
func figure(path string, scales ...float64) fact {
	return stated(path, func(answer string, value gjson.Result) bool {
		return slices.ContainsFunc(append([]float64{1}, scales...), func(scale float64) bool { return givesNumber(answer, math.Abs(value.Float())*scale) })
	})
}

func millis(path string) fact { return figure(path, 1e-3, 1e3) }

func givesNumber(answer string, want float64) bool {
	// The digits in URLs, times of day, ids and names such as p99 are matched too, so that they are not taken for figures.
	pattern := regexp.MustCompile(`https?://[!-~]+|\d+(?::\d+)+|[A-Za-z_][\w-]*|(\d+(?:,\d{3})*(?:\.(\d+))?)(k\b)?`)
	for _, found := range pattern.FindAllStringSubmatch(answer, -1) {
		written, err := strconv.ParseFloat(strings.ReplaceAll(found[1], ",", ""), 64)
		lastDigit := math.Pow10(-len(found[2]))
		if found[3] != "" {
			written, lastDigit = written*1000, lastDigit*1000
		}
		// Two significant digits are enough, and so is "about 500" for 504.
		if off := math.Abs(written - want); err == nil && (off <= want/50 || off <= lastDigit/2 && written >= 9.5*lastDigit) {
			return true
		}
	}
	return false
}

func mentions(answer, part string) bool {
	return part != "" && strings.Contains(strings.ToLower(answer), strings.ToLower(part))
}

// quoted wants a text as it is.
func quoted(path string) fact {
	return stated(path, func(answer string, value gjson.Result) bool { return mentions(answer, value.String()) })
}

// named wants a function, field or class, with or without its package.
func named(path string) fact {
	return stated(path, func(answer string, value gjson.Result) bool {
		return mentions(answer, value.Str[strings.LastIndexAny(value.Str, ".$")+1:])
	})
}

// table wants a statement, for which the table that it reads is enough.
func table(path string) fact {
	return stated(path, func(answer string, value gjson.Result) bool {
		_, rest, _ := strings.Cut(strings.ToLower(value.Str), " from ")
		name, _, _ := strings.Cut(rest, " ")
		return mentions(answer, name)
	})
}

// wordings are what people say for the values of verdicts and causes, beside the values themselves.
var wordings = map[string]string{
	"faster": "quicker|lower latency", "slower": "regress|higher latency", "equivalent": "same|no (real |significant |meaningful )?(difference|change)",
	"inconclusive": "can(no|')t tell|not conclusive|no clear|too (short|few)", "unknown": "no (clear )?cause|could not|can(no|')t tell",
	"concurrency_limit": "pool|worker|queue|at (a time|once)", "fixed_delay": "delay|wait", "cpu_saturation": "cpu", "gc_pressure": `\bgc\b|garbage|allocat`,
	"generator_limit": "generator|this machine", "slow_tail": "tail", "pauses": "pause|stall", "memory_growth": "memory|leak",
	"cannot_tell": "can(no|')t tell|not enough",
}

// meant wants a verdict or a cause, in any of its wordings.
func meant(path string) fact {
	return stated(path, func(answer string, value gjson.Result) bool {
		pattern := `(?i)\b` + strings.ReplaceAll(regexp.QuoteMeta(value.Str), "_", "[ _-]") + `\b`
		if others, known := wordings[value.Str]; known {
			pattern += "|" + others
		}
		return regexp.MustCompile(pattern).MatchString(answer)
	})
}

// says is for what the scenario plants, and for the form of an answer.
func says(what, pattern string) fact {
	return func(_ gjson.Result, answer string) error {
		if !regexp.MustCompile("(?i)" + pattern).MatchString(answer) {
			return errors.New("the answer lacks " + what)
		}
		return nil
	}
}

func either(facts ...fact) fact {
	return func(r gjson.Result, answer string) error {
		if slices.ContainsFunc(facts, func(f fact) bool { return f(r, answer) == nil }) {
			return nil
		}
		return facts[0](r, answer)
	}
}

// statesWindow wants the time span that the model has chosen.
func statesWindow(r gjson.Result, answer string) error {
	if span := window(r); !givesNumber(answer, span.Minutes()) && (span.Minutes() < 60 || !mentions(answer, "hour")) {
		return fmt.Errorf("the answer does not say that it covers %s", span)
	}
	return nil
}

// whereGiven is for a value that a busy machine may leave out of the result.
func whereGiven(path string, f fact) fact {
	return func(r gjson.Result, answer string) error {
		if !r.Get(path).Exists() {
			return nil
		}
		return f(r, answer)
	}
}
