package dashboard

import (
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

func binding(label, action string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, action))
}

func letter(name, action string) key.Binding { return binding(name, action, name) }

func when(b key.Binding, enabled bool) key.Binding {
	b.SetEnabled(enabled)
	return b
}

// These mean the same on every screen.
var (
	keyQuit      = letter("q", "quit")
	keyInterrupt = letter("ctrl+c", "quit")
	keyHelp      = letter("?", "help")
	keyBack      = binding("esc", "back", "esc", "left", "h")
	keyFilter    = letter("/", "filter")
	keyUnfilter  = letter("esc", "clear filter")
	keyLogs      = letter("L", "logs")
	keyAsk       = letter(":", "ask")
	keyActivity  = letter("a", "agents")
	keyMove      = binding("↑↓", "select", "up", "down", "k", "j", "pgup", "pgdown", "home", "end", "g", "G")
	keyScroll    = binding("↑↓", "scroll", keyMove.Keys()...)
	keyOpen      = binding("enter", "open", "enter", "right", "l")
)

// These start a test.
var (
	keyDemo     = letter("d", "demo")
	keyEndpoint = binding("1-7", "demo endpoint", strings.Split("1234567", "")...)
	keyNew      = letter("n", "run")
	keyCompare  = letter("c", "compare")
	keyDiagnose = letter("w", "why slow")
	keyCapacity = letter("m", "max rate")
	keyRecord   = letter("P", "new profile")
)

// These act on the list.
var (
	keyMark   = letter("space", "mark")
	keySort   = letter("o", "order")
	keyImport = letter("i", "import baseline")
)

// These act on one result.
var (
	keyStop    = letter("s", "stop")
	keyRerun   = letter("r", "rerun")
	keySwap    = letter("v", "swap sides")
	keyHistory = letter("t", "history")
	keyItsLogs = binding("L", "its logs", keyLogs.Keys()...)
	keyProfile = letter("f", "its profile")
	keyRename  = letter("e", "name")
	keyDelete  = binding("x", "delete", "x", "delete")
	keySave    = letter("p", "save report")
	keyCopy    = letter("y", "copy id")
	keyCommand = letter("Y", "copy command")
)

// These act on a question to the model.
var (
	keyRecall = binding("↑↓", "earlier questions", "up", "down")
	keyReply  = letter("r", "reply")
	keyAside  = letter("tab", "to the list")
)

// These act on logs.
var (
	keyFile     = letter("f", "read a file")
	keyRecords  = binding("enter", "records", keyOpen.Keys()...)
	keyWindow   = binding("+-", "window", "+", "=", "-", "_")
	keyLevel    = letter("v", "level")
	keyEvidence = letter("e", "evidence")
	keySQL      = letter("s", "slow SQL")
	keyReload   = letter("r", "reload")
	keyCopyText = letter("y", "copy")
)

// These act on a profile that waits for its program.
var (
	keyArguments = letter("y", "copy arguments")
	keyCollect   = letter("r", "load recording")
)

// These act on a profile.
var (
	keyView      = binding("tab", "view", "tab", "shift+tab")
	keyViewAt    = binding("1-7", "that view", keyEndpoint.Keys()...)
	keyMeasure   = letter("m", "measure")
	keyCallers   = letter("c", "callers")
	keyWalk      = binding("←↓↑→", "walk", "left", "h", "right", "l", "up", "k", "down", "j", "pgup", "pgdown", "home", "end", "g", "G")
	keyZoom      = letter("enter", "zoom")
	keyZoomOut   = binding("esc", "zoom out", "esc", "backspace")
	keyNextMatch = letter("n", "next match")
)

// stride is how many lines a key of keyMove moves by.
func stride(msg tea.KeyPressMsg, pageSize int) int {
	const far = 1 << 30
	return map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -pageSize, "pgdown": pageSize, "home": -far, "g": -far, "end": far, "G": far,
	}[msg.String()]
}

// moved is a position after a key of keyMove, from 0 to last.
func moved(at int, msg tea.KeyPressMsg, pageSize, last int) int {
	return max(min(at+stride(msg, pageSize), last), 0)
}

// respell puts advice into the dashboard's words, where it has any for what the command line does.
var respell = strings.NewReplacer(
	"Wait for its end with `perflab show`, or end it with `perflab stop`", "Wait for its end, or press s to stop it", "End it first with `perflab stop`", "Press s to stop it first",
	"Give `perflab rerun` the id of", "Press r on", "Give --name", "Give it", "with `perflab baseline save`", "with p and then b",
	"Set --users", "Set it", "Set --duration", "Set it", "Set --rate", "Set it", "Give --slo", "Give it",
	"say so with --expect-status", "use `perflab run` with --expect-status",
	"Use one of those names. `perflab logs --list` gives them all", "Press L for the services",
	"Leave out --pattern to list the patterns, and keep the window and the filters that gave the id", "The logs have changed. Press esc, and r to reload the patterns",
	"Drop --duration, --heap and --sql. Choose what to see with --view", "Leave Duration, Heap and SQL as they were",
	"give `perflab profile TARGET` its", "give its", "Give no target to list the JVMs that can be attached to", "The JVMs that can be attached to are offered",
	"give the file to `perflab profile FILE`", "give the file to the form of P", "Read a heap dump by itself, with --view leaks", "Open a heap dump by itself",
	"Use `perflab run` with --profile, or record the program with `perflab profile TARGET`", "Press n and choose Profile, or P to record the program",
	"see `perflab list`", "it is in the list", "Drop --base-url, or give it with a plan", "Empty Base URL, or give a plan", "--base-url", "Base URL",
	"Give --result a test that has run, or use --since", "Press L to choose a service", "Ask for a shorter window", "Press - for a shorter window",
).Replace
