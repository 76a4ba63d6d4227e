package result

import (
	"slices"
	"strings"
)

// LogLevel is the severity of a record. The zero value is a record that states none.
type LogLevel uint8

// The levels, the mildest first.
const (
	LogTrace LogLevel = iota + 1
	LogDebug
	LogInfo
	LogWarn
	LogError
	LogFatal
)

var logLevels = []string{"", "trace", "debug", "info", "warn", "error", "fatal"}

func (l LogLevel) String() string { return logLevels[l] }

// MarshalText gives the level's name.
func (l LogLevel) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name.
func (l *LogLevel) UnmarshalText(name []byte) error {
	i := slices.Index(logLevels, strings.TrimSuffix(strings.ToLower(string(name)), "ing"))
	if i < 0 {
		return Invalidf("%q is not a level", Clip(string(name), 40)).WithFix("Set --level to one of " + Join(logLevels[1:]) + ".")
	}
	*l = LogLevel(i)
	return nil
}

// SyslogLevel is the level of a syslog or journald priority.
func SyslogLevel(priority int) LogLevel {
	return [8]LogLevel{LogFatal, LogFatal, LogFatal, LogError, LogWarn, LogInfo, LogInfo, LogDebug}[priority&7]
}
