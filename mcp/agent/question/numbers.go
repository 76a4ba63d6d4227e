package question

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	smallNumbers = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
	tens         = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
	numberWord   = `(?:` + smallNumbers + `|` + tens + `|hundred|thousand|million|dozen)\b`
	number       = `(\d+(?:\.\d+)?)`
	timeUnit     = `((?:milliseconds?|millis|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?)\b|毫秒|秒钟?|分钟|分|小时|钟头|天|周|星期)`
)

// inDigits rewrites numbers and idioms of time, so that the patterns need to know digits only.
func inDigits(text string) string {
	for _, idiom := range [][2]string{
		{`\b(?:an? )?half(?: an)?[ -]hour\b`, "30 minutes"}, {`\bhalf a minute\b`, "30 seconds"}, {`\bhalf a second\b`, "500 ms"}, {`\bhalf a day\b`, "12 hours"},
		{`\b(?:a )?quarter(?: of an)?[ -]hour\b|一刻钟`, "15 minutes"}, {`\b(?:an? )?(hour|minute) and a half\b`, "1.5 $1"},
		{`\b(?:a )?couple(?: of)?\b`, "2"}, {`\ba (hundred|thousand|million|dozen)\b`, "one $1"}, {`\ban? single\b`, "1"},
		{`\b(for|under|below|within|than|over|in|since) an? (second|minute|hour|day|week)\b|^an? (hour|minute)`, "$1 1 $2$3"}, {`\ban? (minute|hour|day) ago`, "1 $1 ago"},
		{`\b(last|past|previous) (minute|hour|day|week)\b`, "$1 1 $2"}, {`(\d),(\d{3})\b`, "$1$2"}, {`(\d),(\d{3})\b`, "$1$2"}, {`(\d[hm])(\d)`, "$1 $2"},
	} {
		text = pattern(idiom[0]).ReplaceAllString(text, idiom[1])
	}
	text = pattern(`\b(?:last|latest|this|that|which|new|old|first) one\b|\b`+numberWord+`(?:[ -]`+numberWord+`)*`).ReplaceAllStringFunc(text, englishNumber)
	// A numeral counts only before a unit: 一直 and 一下 hold none.
	text = replace(text, `([零一二两三四五六七八九十百千万]+)(\s*(?:个|次|秒|毫秒|分钟|小时|天|周|名|位|条|并发|用户|请求|qps|rps))`, func(m []string) string { return chineseNumber(m[1]) + m[2] })
	text = replace(text, number+`(?:k\b|\s*千|(\s*万))`, func(m []string) string {
		if m[2] != "" {
			return format(parse(m[1]) * 10000)
		}
		return format(parse(m[1]) * 1000)
	})
	text = pattern(`(\d+)(?:\s*个半| and a half)`).ReplaceAllString(text, "$1.5")
	return pattern(`半个?(小时|钟头|分钟|天)`).ReplaceAllString(text, "0.5$1")
}

func englishNumber(words string) string {
	var total, group int
	for word := range strings.FieldsSeq(spaced(words)) {
		small, ten := slices.Index(strings.Split(smallNumbers, "|"), word), slices.Index(strings.Split(tens, "|"), word)
		switch factor := map[string]int{"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6}[word]; {
		case small >= 0:
			group += small
		case ten >= 0:
			group += 10 * (ten + 2)
		case factor >= 1000:
			total, group = total+max(group, 1)*factor, 0
		case factor > 0:
			group = max(group, 1) * factor
		default: // "the last one" is no number
			return words
		}
	}
	return strconv.Itoa(total + group)
}

func chineseNumber(numerals string) string {
	total, digit, place := 0, 0, 1
	for _, r := range strings.ReplaceAll(numerals, "两", "二") {
		switch factor := map[rune]int{'十': 10, '百': 100, '千': 1000}[r]; {
		case r == '万':
			total, digit, place = max(total+digit, 1)*10000, 0, 1000
		case factor > 0:
			total, digit, place = total+max(digit, 1)*factor, 0, factor/10
		case r == '零':
			place = 1
		default:
			digit = slices.Index([]rune("零一二三四五六七八九"), r)
		}
	}
	return strconv.Itoa(total + digit*place) // 一百五 is 150
}

func secondsIn(unit string) float64 {
	unit = strings.ToLower(unit)
	for _, known := range []struct {
		starts  string
		seconds float64
	}{{"ms milli 毫", 0.001}, {"m 分", 60}, {"h 小 钟", 3600}, {"d 天", 86400}, {"w 周 星", 7 * 86400}} {
		if slices.ContainsFunc(strings.Fields(known.starts), func(start string) bool { return strings.HasPrefix(unit, start) }) {
			return known.seconds
		}
	}
	return 1
}

// readSpans tells a span that reaches into the past from one that says how long to work.
func (q *Question) readSpans() {
	const span = number + `\s*-?个?\s*` + timeUnit
	q.take(`(\b(?:last|past|previous|recent|since)\s+|(?:过去|最近|近|前)的?\s*)?((?:`+span+`(?:\s*(?:and\s+)?))+)(ago\b|back\b|以?前|以来)?`, func(m []string) {
		var seconds float64
		for _, part := range pattern(span).FindAllStringSubmatch(m[2], -1) {
			seconds += parse(part[1]) * secondsIn(part[2])
		}
		if m[1]+m[5] != "" {
			q.Past = seconds
		} else {
			q.Durations = append(q.Durations, seconds)
		}
	})
}

// readMoments reads the ends of a window. A time of day is the latest one that has passed, or yesterday's if that is said.
func (q *Question) readMoments(now time.Time) {
	q.take(`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)`, func(m []string) { q.Moments = append(q.Moments, m[0]) })
	day, dated := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location()), false
	q.take(`\b(?:today|this morning|(yesterday|last night))\b|今天|今早|(昨天|昨晚)`, func(m []string) {
		if dated = true; m[1]+m[2] != "" {
			day = day.AddDate(0, 0, -1)
		}
	})
	q.take(`\b(\d\d?):(\d\d)\s*(am\b|pm\b)?|\b(\d\d?)\s*(am|pm)\b`, func(m []string) {
		hour := int(parse(m[1] + m[4]))
		if half := strings.ToLower(m[3] + m[5]); half != "" {
			hour = hour%12 + map[string]int{"pm": 12}[half]
		}
		moment := time.Date(day.Year(), day.Month(), day.Day(), hour, int(parse(m[2])), 0, 0, day.Location())
		if moment.After(now) && len(q.Moments) == 0 {
			day, moment = day.AddDate(0, 0, -1), moment.AddDate(0, 0, -1)
		}
		q.Moments = append(q.Moments, moment.Format(time.RFC3339))
	})
	if dated && len(q.Moments) == 0 {
		q.Moments = []string{day.Format(time.RFC3339)}
	}
}

// readObjectives gives each in the form p99<200ms.
func (q *Question) readObjectives() {
	const (
		filler = `(?:\s|[a-z]+\b|延迟|响应时间|保持|控制|在|要|需|的){0,8}?`
		below  = `(?:<=?|≤|\b(?:under|below|within|less than|lower than|at most|of|over|above|exceed\w*)\b|超过|小于|低于|不超过|少于|在)\s*`
	)
	q.rest = pattern(`\b(\d\d)(?:th)?[ -]percentile\b`).ReplaceAllString(q.rest, "p$1")
	q.take(`(\bp\d\d(?:\.?9)?|\bmean|\baverage|\bmedian|平均)`+filler+below+number+`\s*`+timeUnit+`(?:以内|以下|内)?`, func(m []string) {
		metric := strings.NewReplacer("average", "mean", "平均", "mean", "median", "p50", ".", "").Replace(strings.ToLower(m[1]))
		if secondsIn(m[3]) == 1 {
			q.Objectives = append(q.Objectives, metric+"<"+m[2]+"s")
		} else {
			q.Objectives = append(q.Objectives, metric+"<"+format(parse(m[2])*(secondsIn(m[3])*1000))+"ms")
		}
	})
	q.take(`(?:\berrors?|错误率|失败率)`+filler+below+number+`\s*(?:%|per ?cent)|`+below+number+`\s*% errors`, func(m []string) {
		q.Objectives = append(q.Objectives, "errors<"+m[1]+m[2]+"%")
	})
	q.take(number+`\s*(?:ms\b|milliseconds?\b|毫秒)(?:\s*(?:at |for )?(p\d\d)\b)?`, func(m []string) {
		if m[2] != "" {
			q.Objectives = append(q.Objectives, strings.ToLower(m[2])+"<"+m[1]+"ms")
		} else {
			q.Millis = parse(m[1])
		}
	})
}

func parse(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64) // a pattern has matched it, or it is empty and counts as zero
	return n
}

func format(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
