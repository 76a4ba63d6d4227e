package logs

import (
	"strings"
	"time"
)

// stamp is a time as it was written.
type stamp struct {
	// A year of zero was left out. So was the whole date if month is zero.
	year, month, day, hour, minute, second, nanos int
	// offset is in seconds east of UTC, and counts if zoned.
	offset int
	zoned  bool
	// swappable says that day and month may be the other way round.
	swappable bool
	epoch     Instant
}

// cursor reads a text from left to right. Its methods leave it in place when they fail.
type cursor struct {
	s string
	i int
}

func (c *cursor) peek(ahead int) byte {
	if i := c.i + ahead; i < len(c.s) {
		return c.s[i]
	}
	return 0
}

func (c *cursor) skip(b byte) bool {
	if c.peek(0) != b {
		return false
	}
	c.i++
	return true
}

// digits reads up to most of them, and says how many there were.
func (c *cursor) digits(most int) (value, n int) {
	for ; n < most && c.i < len(c.s) && isDigit(c.s[c.i]); n++ {
		value = value*10 + int(c.s[c.i]-'0')
		c.i++
	}
	return value, n
}

// named reads one of the three-letter names, and gives its number from 1.
func (c *cursor) named(names string) int {
	if c.i+3 > len(c.s) || !isUpper(c.s[c.i]) || isLetter(c.peek(3)) {
		return 0
	}
	at := strings.Index(names, c.s[c.i:c.i+3])
	if at < 0 {
		return 0
	}
	c.i += 3
	return at/3 + 1
}

const (
	monthNames = "JanFebMarAprMayJunJulAugSepOctNovDec"
	dayNames   = "MonTueWedThuFriSatSun"
)

// readStamp reads the time that s starts with, and gives its length, or zero.
func readStamp(s string, t *stamp) int {
	*t = stamp{}
	c := cursor{s: s}
	if c.named(dayNames) > 0 {
		if c.skip(','); !c.skip(' ') {
			return 0
		}
	}
	var ok bool
	if isDigit(c.peek(0)) {
		ok = t.readNumeric(&c)
	} else if t.month = c.named(monthNames); t.month > 0 {
		ok = t.readAfterMonth(&c)
	}
	if !ok || t.month > 12 || t.day > 31 || t.month > 0 && t.day == 0 || t.hour > 23 || t.minute > 59 || t.second > 60 || t.year > 2200 {
		return 0
	}
	return c.i
}

// readAfterMonth reads " 4 05:33:52", perhaps with the year after it, or " 04, 2027 5:33:52 AM".
func (t *stamp) readAfterMonth(c *cursor) bool {
	if !c.skip(' ') {
		return false
	}
	c.skip(' ')
	t.day, _ = c.digits(2)
	c.skip(',')
	t.readYear(c)
	if c.skip(','); !c.skip(' ') || !t.readClock(c) {
		return false
	}
	if t.year == 0 {
		t.readYear(c)
	}
	return true
}

func (t *stamp) readYear(c *cursor) {
	ahead := *c
	ahead.skip(' ')
	if year, n := ahead.digits(5); n == 4 && year >= 1970 && year < 2200 && ahead.peek(0) != '-' {
		t.year, *c = year, ahead
	}
}

func (t *stamp) readNumeric(c *cursor) bool {
	start := *c
	first, n := c.digits(19)
	switch separator := c.peek(0); {
	case n >= 10:
		*c = start
		return t.readEpoch(c)
	case n <= 2 && separator == ':':
		*c = start
		return t.readClock(c)
	case n == 8 || n == 6: // 20270104-05:33:52 and 270104 053352
		t.year, t.month, t.day = fullYear(first/10000), first/100%100, first%100
		if t.month == 0 || !c.skip(' ') && !c.skip('-') && !c.skip('T') {
			return false
		}
		c.skip(' ')
		return t.readClock(c) || t.readPackedClock(c)
	case n == 4 && separator >= 0x80:
		t.year = first
		return t.readChineseDate(c) && t.readClock(c)
	case n == 3 || n > 4 || separator != '-' && separator != '/' && separator != '.' && separator != ' ':
		return false
	default:
		c.i++
		if !t.readDate(c, first, n, separator) || t.month == 0 {
			return false
		}
	}
	if c.skip(','); !c.skip('T') && !c.skip(' ') && !c.skip(':') && !c.skip('-') && !c.skip('_') {
		return false
	}
	if c.peek(0) == '-' && c.peek(1) == ' ' { // Gin
		c.i += 2
	}
	c.skip(' ')
	return t.readClock(c)
}

// readDate reads what follows the first number of a date, which has n digits.
func (t *stamp) readDate(c *cursor, first, n int, separator byte) bool {
	if t.month = c.named(monthNames); t.month > 0 { // 04/Jan/2027 and 2027-Jan-04
		c.skip(separator)
		last, width := c.digits(4)
		if t.day, t.year = first, fullYear(last); n == 4 {
			t.day, t.year = last, first
		}
		return width > 0
	}
	second, _ := c.digits(2)
	if separator == ' ' {
		return false
	}
	if !c.skip(separator) { // 01-04
		t.month, t.day = first, second
		return n == 2
	}
	third, width := c.digits(4)
	switch {
	case width < 4:
		t.year, t.month, t.day = fullYear(first), second, third
	case first > 12 || separator == '.':
		t.year, t.month, t.day = third, second, first
	default:
		t.year, t.month, t.day, t.swappable = third, first, second, second <= 12 && first != second
	}
	return t.year >= 1970
}

// readChineseDate reads "年1月4日 ", after the year.
func (t *stamp) readChineseDate(c *cursor) bool {
	mark := func(text string) bool {
		found := strings.HasPrefix(c.s[c.i:], text)
		if found {
			c.i += len(text)
		}
		return found
	}
	if !mark("年") {
		return false
	}
	if t.month, _ = c.digits(2); t.month == 0 || !mark("月") {
		return false
	}
	if t.day, _ = c.digits(2); !mark("日") {
		return false
	}
	c.skip(' ')
	return t.year >= 1970
}

func fullYear(year int) int {
	if year < 100 {
		return 2000 + year
	}
	return year
}

func (t *stamp) readPackedClock(c *cursor) bool {
	clock, n := c.digits(7)
	t.hour, t.minute, t.second = clock/10000, clock/100%100, clock%100
	t.readFraction(c)
	t.readZone(c)
	return n == 6
}

func (t *stamp) readClock(c *cursor) bool {
	start := *c
	var widths [3]int
	t.hour, widths[0] = c.digits(2)
	separator := c.peek(0)
	if separator == ':' || separator == '.' && t.month > 0 {
		c.i++
		if t.minute, widths[1] = c.digits(2); c.skip(separator) {
			t.second, widths[2] = c.digits(2)
		}
	}
	if min(widths[0], widths[1], widths[2]) == 0 || isDigit(c.peek(0)) {
		*c = start
		return false
	}
	t.readFraction(c)
	t.readZone(c)
	return true
}

func (t *stamp) readFraction(c *cursor) {
	if separator := c.peek(0); separator != '.' && separator != ',' && separator != ':' || !isDigit(c.peek(1)) {
		return
	}
	c.i++
	fraction, n := c.digits(9)
	if c.s[c.i-n-1] == ':' { // a count of milliseconds, which may lack its zeros
		n = max(n, 3)
	}
	t.nanos = fraction * powers[9-n]
	c.digits(9)
}

var powers = [...]int{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// zoneHours has the abbreviations that mean one thing only. The others leave the source's zone in force.
var zoneHours = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

func (t *stamp) readZone(c *cursor) {
	if c.peek(0) == 'Z' {
		c.i, t.zoned = c.i+1, true
		return
	}
	ahead := *c
	if strings.HasPrefix(ahead.s[ahead.i:], "\u202f") { // Java puts it before AM and PM
		ahead.i += len("\u202f")
	}
	ahead.skip(' ')
	if sign := ahead.peek(0); sign == '+' || sign == '-' {
		ahead.i++
		hours, n := ahead.digits(2)
		ahead.skip(':')
		minutes, m := ahead.digits(2)
		if n != 2 || m == 1 || hours > 14 || isDigit(ahead.peek(0)) {
			return
		}
		if t.offset, t.zoned, *c = hours*3600+minutes*60, true, ahead; sign == '-' {
			t.offset = -t.offset
		}
		return
	}
	n := 0
	for isUpper(ahead.peek(n)) {
		n++
	}
	if n < 2 || n > 4 || isLetter(ahead.peek(n)) {
		return
	}
	name := ahead.s[ahead.i : ahead.i+n]
	switch ahead.i += n; {
	case name == "AM" || name == "PM":
		if t.hour, *c = t.hour%12, ahead; name == "PM" {
			t.hour += 12
		}
		t.readZone(c)
	case name == "CST" || name == "IST" || name == "BST":
		*c = ahead
	case name[n-1] == 'T' || name == "UTC" || name == "MSK":
		if hours, known := zoneHours[name]; known {
			if t.offset, t.zoned, *c = hours*3600, true, ahead; c.peek(0) == '+' || c.peek(0) == '-' {
				t.readZone(c)
			}
		}
	}
}

// readEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by their length, which holds from 2001 to 2096.
func (t *stamp) readEpoch(c *cursor) bool {
	if c.peek(0) < '1' || c.peek(0) > '3' {
		return false
	}
	whole, n := c.digits(19)
	if n < 10 || n%3 != 1 {
		return false
	}
	t.epoch = Instant(whole * powers[19-n])
	if c.peek(0) == '.' {
		t.readFraction(c)
		t.epoch += Instant(t.nanos / powers[n-10])
	}
	return !isLetter(c.peek(0)) && !isDigit(c.peek(0))
}

// calendar turns stamps into instants.
type calendar struct {
	zone    *time.Location
	written time.Time
	// The last minute is remembered, since the next line most likely has the same.
	minute stamp
	start  Instant
}

func (c *calendar) instant(t *stamp) (Instant, Doubt) {
	if t.month == 0 {
		return t.epoch, 0
	}
	m := &c.minute
	if t.minute != m.minute || t.hour != m.hour || t.day != m.day || t.month != m.month || t.year != m.year || t.offset != m.offset || t.zoned != m.zoned {
		*m, c.start = *t, InstantOf(c.startOfMinute(*t))
	}
	var doubts Doubt
	if !t.zoned {
		doubts |= NoZone
	}
	if t.swappable {
		doubts |= DayOrMonthFirst
	}
	if !c.start.dated() {
		return 0, 0
	}
	return c.start + Instant(t.second)*1e9 + Instant(t.nanos), doubts
}

func (c *calendar) startOfMinute(t stamp) time.Time {
	zone := c.zone
	if t.zoned {
		zone = time.FixedZone("", t.offset)
	}
	on := func(year, month, day int) time.Time {
		return time.Date(year, time.Month(month), day, t.hour, t.minute, 0, 0, zone)
	}
	// Clocks and zones may be off by up to a day.
	latest := c.written.Add(26 * time.Hour)
	if t.year == 0 {
		if at := on(latest.Year(), t.month, t.day); !at.After(latest) {
			return at
		}
		return on(latest.Year()-1, t.month, t.day)
	}
	at := on(t.year, t.month, t.day)
	if swapped := on(t.year, t.day, t.month); t.swappable && !swapped.After(latest) && (at.After(latest) || swapped.After(at)) {
		return swapped
	}
	return at
}
