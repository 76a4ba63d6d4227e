package jfr

import (
	"slices"
	"strings"

	"perflab/analysis/profile"
)

// A thread parks to wait for a lock, for something from a pool, or for work. Only the first two hold a program up.

var (
	lockClasses = []string{"Lock$", "StampedLock", "Semaphore$"}
	poolMethods = []string{"getConnection", "borrow", "borrowObject", "borrowConnection", "checkoutResource", "getPoolEntryBlocking"}
	idleCalls   = []string{"ThreadPoolExecutor.getTask", "ForkJoinPool.awaitWork", "ConditionObject.await", "QueuedThreadPool$Runner.idleJobPoll"}
)

// parkDepth is how far from the top of a stack the reason for parking is looked for.
const parkDepth = 16

// park is what a stack says of why its thread parked.
type park struct {
	// pool is the class that it borrows from, if any.
	pool string
	idle bool
}

func parkOf(tree *profile.Builder, node int32) (p park) {
	for range parkDepth {
		if node == 0 {
			break
		}
		function := tree.Frames[tree.Nodes[node].Frame].Function
		if dot := strings.LastIndexByte(function, '.'); dot > 0 && slices.Contains(poolMethods, function[dot+1:]) {
			return park{pool: function[:dot]}
		}
		p.idle = p.idle || containsAny(function, idleCalls)
		node = tree.Nodes[node].Parent
	}
	return p
}

// contended names the pool or the class of lock that was waited for, or nothing.
func (p park) contended(blocker string) string {
	if p.pool == "" && !p.idle && containsAny(blocker, lockClasses) {
		lock, _, _ := strings.Cut(blocker, "$")
		return lock
	}
	return p.pool
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
