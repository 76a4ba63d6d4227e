package jvm

import (
	"bytes"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// counters is what a JVM publishes of itself in its hsperfdata file. It is empty if there is none.
type counters struct {
	// command is the main class or jar, followed by the arguments.
	command        string
	attachDisabled bool
}

func readCounters(pid int32) counters {
	const largest = 2 << 20
	path := filepath.Join(countersRoot(), "hsperfdata_"+userName(), strconv.Itoa(int(pid)))
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return counters{}
	}
	data, _ := os.ReadFile(path)
	return counters{command: counter(data, "sun.rt.javaCommand"), attachDisabled: strings.HasPrefix(counter(data, "sun.rt.jvmCapabilities"), "0")}
}

// counter gives one that is a string. It follows its name at once, since bytes need no alignment, and both end in a zero.
func counter(data []byte, name string) string {
	_, rest, _ := bytes.Cut(data, []byte(name+"\x00"))
	value, _, _ := bytes.Cut(rest, []byte{0})
	return string(value)
}

// userName is without the domain that Windows puts before it.
func userName() string {
	me, err := user.Current()
	if err != nil {
		if me, err = user.LookupId(strconv.Itoa(os.Geteuid())); err != nil {
			return ""
		}
	}
	return me.Username[strings.LastIndexByte(me.Username, '\\')+1:]
}
