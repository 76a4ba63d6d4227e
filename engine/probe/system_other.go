//go:build !linux

package probe

import (
	"runtime"
	"strconv"
)

func threadsOf(int32) []thread { return nil }

func coresOf(int32) float64 { return float64(runtime.NumCPU()) }

func throttlingOf(int32) (periods, throttled int64) { return 0, 0 }

func rootOf(int32) string { return "" }

func innerPID(pid int32) string { return strconv.Itoa(int(pid)) }
