package importer

import "strings"

var (
	cmdSyntax   = lazy(`(?im)^\s*curl(\.exe)?\s[^'\n]*(\^"|\s\^[ \t]*$)`)
	cmdVariable = lazy(`^%([A-Za-z_]\w{1,60})%`)
	percentPair = lazy(`^%[[:xdigit:]]{2}\w*%[[:xdigit:]]{2}`)
)

// cmdCommands reads a command twice, as Windows does: cmd.exe takes the carets, and the program then splits what is left.
func (d *draft) cmdCommands(text string) (commands []command) {
	// The browsers that write ^" double every backslash, and not only those before a quote.
	doubled := strings.Contains(text, ` ^"`)
	for _, line := range d.cmdLines(text) {
		if args := splitWindows(line, doubled); len(args) > 0 && isCurl(args[0]) {
			commands = append(commands, command{args: args[1:]})
		} else if len(args) > 0 {
			d.notef("Left out: a command other than curl. Nothing is run or expanded.")
		}
	}
	return commands
}

func (d *draft) cmdLines(text string) (lines []string) {
	var line []byte
	var quoted bool
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '^' && !quoted:
			if strings.HasPrefix(text[i+1:], "\n") { // the line goes on, and its next character is escaped
				i++
			}
			if i++; i < len(text) {
				line = append(line, text[i])
			}
		case c == '\n' || !quoted && (c == '&' || c == '|' || c == '>'):
			lines, line, quoted = append(lines, string(line)), nil, false
		case c == '%' && cmdVariable().MatchString(text[i:]) && !percentPair().MatchString(text[i:]):
			name := cmdVariable().FindStringSubmatch(text[i:])[1]
			line, i = append(line, d.shellVariable(name)...), i+len(name)+1
		default:
			line, quoted = append(line, c), quoted != (c == '"')
		}
	}
	return append(lines, string(line))
}

func splitWindows(line string, doubled bool) (args []string) {
	var arg []byte
	var quoted, started bool
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			n := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
			i += n - 1
			switch beforeQuote := strings.HasPrefix(line[i+1:], `"`); {
			case beforeQuote && n%2 == 1:
				arg, i = append(arg, strings.Repeat(`\`, n/2)+`"`...), i+1
			case beforeQuote || doubled:
				arg = append(arg, strings.Repeat(`\`, (n+1)/2)...)
			default:
				arg = append(arg, strings.Repeat(`\`, n)...)
			}
		case c == '"' && quoted && strings.HasPrefix(line[i+1:], `"`):
			arg, i = append(arg, c), i+1
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ' ' || c == '\t'):
			if started {
				args = append(args, string(arg))
			}
			arg, started = nil, false
			continue
		default:
			arg = append(arg, c)
		}
		started = true
	}
	if started {
		args = append(args, string(arg))
	}
	return args
}
