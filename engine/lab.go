// Package engine holds all that touches the world. Lab is the one door to it:
// each operation is written once, and the CLI, the dashboard and the MCP tools
// only translate its input and present its output.
package engine

import (
	"time"

	"perflab/engine/config"
	"perflab/engine/demo"
	"perflab/engine/fleet"
	"perflab/engine/guard"
	"perflab/engine/job"
	"perflab/engine/plan"
	"perflab/engine/store"
	"perflab/engine/wire"
)

// The types that callers of a Lab need from its parts.
type (
	// Caller is who asks for an operation.
	Caller = guard.Caller
	// LoadRequest is a load as it was asked for.
	LoadRequest = plan.LoadRequest
	// Filter selects results.
	Filter = store.Filter
	// Order is what a list is sorted by.
	Order = store.Order
)

// Orders lists them all, the default first.
var Orders = []Order{store.ByAge, store.ByThroughput, store.ByLatency, store.ByErrors, store.ByTarget}

// Options are what the person who starts perflab decides. The zero value gives the defaults.
type Options struct {
	// DataDir holds the store.
	DataDir string
	// Config names a file of settings that replaces the project's.
	Config string
	Root   string
	// Flags are the permissions given on the command line.
	Flags config.Settings
	// Network replaces the machine's own.
	Network *wire.Network
	// Demo adds services with simulated logs.
	Demo bool
	// Patience replaces that of a fleet.
	Patience fleet.Patience
}

// Lab is safe for concurrent use.
type Lab struct {
	store    *store.Store
	jobs     *job.Manager
	policy   *guard.Policy
	network  wire.Network
	patience fleet.Patience
	// simulated is empty without the demo.
	simulated []demo.Service
}

// Open reads the settings and opens the store.
func Open(options Options) (*Lab, error) {
	policy, err := guard.NewPolicy(options.Flags, options.Config, options.Root)
	if err != nil {
		return nil, err
	}
	if options.DataDir == "" {
		if options.DataDir, err = config.DataDir(); err != nil {
			return nil, err
		}
	}
	s, err := store.Open(options.DataDir)
	if err != nil {
		return nil, err
	}
	lab := &Lab{store: s, jobs: job.NewManager(s), policy: policy, network: wire.System(), patience: options.Patience}
	if options.Network != nil {
		lab.network = *options.Network
	}
	if options.Demo {
		lab.simulated = demo.Services(time.Now())
	}
	lab.sweepRecordings()
	return lab, nil
}

// Close stops this process's tests, keeps what they measured, and closes the store.
func (l *Lab) Close() error {
	l.jobs.Close()
	return l.store.Close()
}

// Busy reports whether this process has a test queued or running.
func (l *Lab) Busy() bool { return l.jobs.Busy() }

// StopAll stops this process's tests and waits until they are stored. No more can be started.
func (l *Lab) StopAll() { l.jobs.Close() }
