package hprof

import (
	"slices"
	"strings"

	"perflab/analysis/profile"
	"perflab/analysis/result"
)

// labelID is a place in labels.all.
type labelID = int32

// label says what kind of reference an edge is. Fields of one name share one,
// whichever loader defines their class.
type label struct {
	name   string
	kind   labelKind
	origin origin
	// top is set where what the edge leads to is summed over all the ways to reach it.
	top bool
	// late is set where a worker or a cleaner refers to what it serves. That is the
	// shortest way to a pool's queue, and misses the field in which the program keeps the pool.
	late bool
	// otherEnd is the field that holds the same chain from its other end, and stands for both.
	otherEnd labelID
}

type labelKind uint8

const (
	kindImplicit labelKind = iota // an element, or a reference that the JVM keeps
	kindField
	kindBacking // from a collection to the one that does its work
	kindStatic
	kindThreadLocal
	kindRoot
	kindLocal
	kindReferent // not followed, and neither is the next
	kindCollector
)

// origin is who wrote the class of a field, in the order in which one is preferred as a leak's name.
type origin uint8

const (
	fromNowhere origin = iota
	fromCollection
	fromJDK
	fromLibrary
	fromUser
)

// The labels that every dump has.
const (
	labelNone labelID = iota
	labelElement
	labelClass
	labelSuper
	labelLoader
	labelSecurity
)

type labels struct {
	all []label
	ids map[label]labelID
}

func newLabels() labels {
	l := labels{ids: map[label]labelID{}}
	for _, name := range []string{"", "[element]", "<class>", "<superclass>", "<class loader>", "<signers or protection domain>"} {
		l.intern(label{name: name})
	}
	return l
}

func (l *labels) intern(x label) labelID {
	id, ok := l.ids[x]
	if !ok {
		id = labelID(len(l.all))
		l.all, l.ids[x] = append(l.all, x), id
	}
	return id
}

var backingFields = []string{"map", "m", "c", "list", "al", "q"}

// workerFields are matched by their end, as Tomcat has a copy of the JDK's executor.
var workerFields = []string{
	".ThreadPoolExecutor$Worker.this$0", ".ForkJoinWorkerThread.pool", ".ForkJoinWorkerThread.workQueue",
	"java.util.TimerThread.queue", "java.util.Timer$ThreadReaper.queue",
	"java.lang.Thread.parkBlocker", "jdk.internal.ref.CleanerImpl$PhantomCleanableRef.action",
}

func (l *labels) ofField(k *class, name string) labelID {
	x := label{name: k.name + "." + name, kind: kindField, origin: originOf(k.name)}
	x.late = slices.ContainsFunc(workerFields, func(end string) bool { return strings.HasSuffix(x.name, end) })
	switch {
	case x.name == "java.lang.ref.Reference.referent":
		x.kind = kindReferent
	case x.name == "java.lang.ref.Reference.discovered":
		x.kind = kindCollector
	case k.link:
		x.origin = fromCollection
	case strings.HasPrefix(k.name, "java.util.") && slices.Contains(backingFields, name):
		x.kind, x.origin = kindBacking, fromCollection
	case strings.HasPrefix(name, "this$"):
		x.origin = min(x.origin, fromJDK) // the compiler's, so nobody can look it up
	}
	return l.intern(x)
}

// ofStatic puts a static field at the top unless its class is loaded many
// times, as then the leak may be that of the loaders.
func (l *labels) ofStatic(k *class, name string) labelID {
	return l.intern(label{name: k.name + "." + name, kind: kindStatic, origin: originOf(k.name), top: !k.repeated})
}

func originOf(className string) origin {
	leads := func(prefix string) bool { return strings.HasPrefix(className, prefix) }
	switch {
	case profile.IsOwn(result.JVM, result.Frame{Function: className + ".f"}):
		return fromUser
	case leads("java.") || leads("jdk.") || leads("sun.") || strings.Contains(className, "$$Lambda"):
		return fromJDK
	default:
		return fromLibrary
	}
}
