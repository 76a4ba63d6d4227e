package jfr

import (
	"cmp"
	"strings"

	"perflab/analysis/result"
)

// The classes of event that are read by name.
const (
	activeSetting     = "jdk.ActiveSetting"
	executionSample   = "jdk.ExecutionSample"
	cpuTimeSample     = "jdk.CPUTimeSample"
	allocationSample  = "jdk.ObjectAllocationSample"
	allocationInTLAB  = "jdk.ObjectAllocationInNewTLAB"
	allocationOutside = "jdk.ObjectAllocationOutsideTLAB"
	monitorEnter      = "jdk.JavaMonitorEnter"
	threadPark        = "jdk.ThreadPark"
	socketRead        = "jdk.SocketRead"
	socketWrite       = "jdk.SocketWrite"
	fileRead          = "jdk.FileRead"
	fileWrite         = "jdk.FileWrite"
	fileForce         = "jdk.FileForce"
	dataLoss          = "jdk.DataLoss"
	// These two come from the agent in engine/recorder/jvm.
	agentExecution = "perflab.Execution"
	agentFetch     = "perflab.Fetch"
)

// handler gives what takes the events of a class, or nil.
func (r *reader) handler(of *class) func(object) {
	switch of.name {
	case executionSample:
		return func(e object) { r.executions.add(r.stacks.of(e), int64(r.settings.period)) }
	case cpuTimeSample:
		return r.cpuTime
	case allocationSample:
		return func(e object) {
			r.allocations.take(r.stacks.thread(e), allocation{r.stacks.of(e), e.get("startTime").integer(), e.get("weight").integer()})
		}
	case allocationInTLAB:
		return func(e object) { r.buffers.add(r.stacks.of(e), e.get("tlabSize").integer()) }
	case allocationOutside:
		return func(e object) { r.buffers.add(r.stacks.of(e), e.get("allocationSize").integer()) }
	case monitorEnter:
		return r.monitor
	case threadPark:
		return r.park
	case socketRead, socketWrite:
		return func(e object) {
			r.wait(e, result.MeasureIO, peer{result.OnSocket, clip(cmp.Or(e.get("host").text(), e.get("address").text())), e.get("port").integer()})
		}
	case fileRead, fileWrite, fileForce:
		return func(e object) {
			// The standard streams have no path.
			r.wait(e, result.MeasureIO, peer{kind: result.OnFile, name: cmp.Or(clip(e.get("path").text()), "(standard stream)")})
		}
	case dataLoss:
		return func(object) { r.lost = true }
	case agentExecution:
		return func(e object) { r.execute(r.agentSQL, e, e.get("sql").text()) }
	case agentFetch:
		return func(e object) {
			r.agentSQL.of(e.get("sql").text()).spend(e.get("fetching").integer(), e.get("soFar").integer())
		}
	}
	if names := sqlFields(of); names != nil {
		return func(e object) { r.foreignSQL(e, names) }
	}
	return nil
}

func (r *reader) cpuTime(e object) {
	if !e.get("failed").isTrue() {
		r.cpuTimes.add(r.stacks.of(e), e.chunk.elapsed(e.get("samplingPeriod").integer()))
	}
}

func (r *reader) wait(e object, measure result.Measure, on peer) {
	node, nanoseconds := r.stacks.of(e).node, e.duration()
	on.name = cmp.Or(on.name, "(unknown)")
	r.tree.Add(measure, result.Nanoseconds, node, nanoseconds, 1)
	r.waits.add(on, node, nanoseconds, max(e.get("bytesRead").integer(), e.get("bytesWritten").integer()))
}

// monitor leaves out the locks of the recorder and of the agent, which the program would not have without them.
func (r *reader) monitor(e object) {
	if name := className(e.get("monitorClass")); !strings.HasPrefix(name, "jdk.jfr.") && !r.stacks.inAgent(r.stacks.of(e).node) {
		r.wait(e, result.MeasureLocks, peer{kind: result.OnLock, name: name})
	}
}

func (r *reader) park(e object) {
	node := r.stacks.of(e).node
	p, known := r.parks[node]
	if !known {
		p = parkOf(r.tree, node)
		r.parks[node] = p
	}
	if name := p.contended(className(e.get("parkedClass"))); name != "" {
		r.wait(e, result.MeasureLocks, peer{kind: result.OnLock, name: name})
	}
}

func (r *reader) foreignSQL(e object, fields []string) {
	for _, name := range fields {
		if sql := e.get(name).text(); startsWith(sql, sqlVerbs) {
			r.execute(r.otherSQL, e, sql)
			return
		}
	}
}

func (r *reader) execute(into *queries, e object, sql string) {
	q, node, nanoseconds := into.of(sql), r.stacks.of(e).node, e.duration()
	q.count++
	q.callers[node]++
	q.spend(nanoseconds, nanoseconds)
	into.repeats.pending = append(into.repeats.pending, execution{q, node, r.stacks.thread(e), e.get("startTime").integer()})
}
