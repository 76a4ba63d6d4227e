package probe

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"time"
)

// jvmCounters come from the file in which HotSpot keeps what jstat shows. Reading it needs no agent, and costs the JVM nothing.
type jvmCounters struct {
	oldGeneration int64
	paused        time.Duration
}

func readJVM(pid int32) jvmCounters {
	const largest = 2 << 20
	paths, _ := filepath.Glob(filepath.Join(rootOf(pid)+"/tmp", "hsperfdata_*", innerPID(pid)))
	for _, path := range paths {
		// Anyone can put a pipe or a huge file there.
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			content, _ := os.ReadFile(path)
			return parseJVM(content)
		}
	}
	return jvmCounters{}
}

// parseJVM reads a prologue of 32 bytes and then entries, each of which starts
// with its length and says where its name and its value are.
func parseJVM(file []byte) (c jvmCounters) {
	const magic, prologue, entryHeader, littleEndian = "\xca\xfe\xc0\xc0", 32, 20, 1
	if len(file) < prologue || string(file[:4]) != magic || file[4] != littleEndian {
		return c
	}
	at := func(data []byte, offset int) int64 { return int64(binary.LittleEndian.Uint32(data[offset:])) }
	var ticks, frequency int64
	for rest := file[min(at(file, 24), int64(len(file))):]; len(rest) >= entryHeader; {
		length, nameAt, valueAt := at(rest, 0), at(rest, 4), at(rest, 16)
		if length < entryHeader || length > int64(len(rest)) {
			break
		}
		entry := rest[:length]
		if rest = rest[length:]; entry[12] != 'J' || nameAt > length || valueAt+8 > length {
			continue
		}
		name, _, _ := bytes.Cut(entry[nameAt:], []byte{0})
		switch value := max(int64(binary.LittleEndian.Uint64(entry[valueAt:])), 0); string(name) {
		case "sun.gc.generation.1.space.0.used":
			c.oldGeneration = value
		case "sun.gc.collector.0.time", "sun.gc.collector.1.time", "sun.gc.collector.2.time":
			ticks += value / 4 // so that the sum cannot overflow
		case "sun.os.hrt.frequency":
			frequency = value
		}
	}
	if frequency > 0 {
		c.paused = seconds(min(4*float64(ticks)/float64(frequency), 1e9))
	}
	return c
}
