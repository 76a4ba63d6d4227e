package importer

import (
	"errors"
	"io"
	"path"
	"runtime"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"perflab/analysis/result"
)

// command is one call of curl, without that word.
type command struct {
	args []string
	// stdin is its here-document.
	stdin string
}

func isCurl(word string) bool {
	return strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe") == "curl"
}

const deepest = 2000

var errTooDeep = errors.New("it nests too deeply")

// tooDeep finds what is parsed in a loop but walked by recursion, such as a very long chain of &&.
func tooDeep(file *syntax.File) (found bool) {
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			depth--
		} else if depth++; depth > deepest {
			found = true
		}
		return !found
	})
	return found
}

// shallowReader ends a parse that has nested too deeply. The parser has no such limit, and a stack overflow cannot be recovered from.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(deepest, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

// bashCommands only parses.
func (d *draft) bashCommands(text string) (commands []command, err error) {
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err == nil && tooDeep(file) {
		err = errTooDeep
	}
	if err != nil {
		return nil, result.Invalidf("the command cannot be read as bash: %s", result.Clip(err.Error(), 120)).WithFix("Check that each quote is closed, and that all of the command was copied.")
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		switch cmd := statement.Cmd.(type) {
		case *syntax.CallExpr:
			for i, word := range cmd.Args[:min(len(cmd.Args), 2)] { // after a prompt, or sudo
				if isCurl(word.Lit()) && (i == 0 || among(" $ % sudo exec command ", cmd.Args[0].Lit())) {
					commands = append(commands, d.command(statement, cmd.Args[i+1:]))
					return false
				}
			}
		case *syntax.BinaryCmd:
			return true
		}
		d.notef("Left out: a command other than curl, on line %d. Nothing is run or expanded.", statement.Pos().Line())
		return true
	})
	return commands, nil
}

func (d *draft) command(statement *syntax.Stmt, words []*syntax.Word) (c command) {
	for _, word := range words {
		c.args = append(c.args, d.word(word.Parts, ""))
	}
	if statement.Background {
		d.notef("A & ends the command on line %d. If it belongs to the URL, put that in quotes.", statement.End().Line())
	}
	for _, r := range statement.Redirs {
		switch {
		case r.Op == syntax.WordHdoc:
			c.stdin = d.word(r.Word.Parts, "") + "\n"
		case r.Hdoc != nil && r.Word.Lit() != "" && !strings.Contains(r.Word.Lit(), `\`):
			c.stdin = d.word(r.Hdoc.Parts, "$`\\\n")
		case r.Hdoc != nil:
			c.stdin = r.Hdoc.Lit()
		}
	}
	return c
}

// word takes the quotes away. A backslash escapes the characters in special, or any if that is empty.
func (d *draft) word(parts []syntax.WordPart, special string) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(withoutBackslashes(part.Value, special))
		case *syntax.DblQuoted:
			out.WriteString(d.word(part.Parts, "$`\"\\\n"))
		case *syntax.SglQuoted:
			if part.Dollar {
				out.WriteString(ansiEscape().ReplaceAllStringFunc(part.Value, ansiCharacter))
			} else {
				out.WriteString(part.Value)
			}
		case *syntax.ParamExp:
			if part.Param == nil {
				continue
			}
			if part.Exp != nil || part.Repl != nil || part.Slice != nil || part.Index != nil || part.Length || part.Excl {
				d.notef("The default or other operation on $%s is dropped.", part.Param.Value)
			}
			out.WriteString(d.shellVariable(part.Param.Value))
		default:
			out.WriteString(d.variable("output", "the output of the substitution at "+part.Pos().String()+" (line:column), which is not run"))
		}
	}
	return out.String()
}

func (d *draft) shellVariable(name string) string {
	return d.variable(name, "the value of the shell's "+name)
}

func withoutBackslashes(text, special string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}

var ansiEscape = lazy(`\\(?:x[[:xdigit:]]{1,2}|u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{1,4}|U[[:xdigit:]]{1,8}|[0-7]{1,3}|[abeEfnrtv\\'"?])`)

// ansiCharacter decodes one escape of $'…'.
func ansiCharacter(escape string) string {
	code, _ := strconv.ParseUint(escape[2:], 16, 32) // it is used only where the pattern has matched digits
	switch kind := escape[1]; {
	case kind == 'x':
		return string([]byte{byte(code)})
	case kind == 'u' && len(escape) > len(`\u0000`): // Firefox writes a surrogate pair
		return gjson.Parse(`"` + escape + `"`).Str
	case kind == 'u' || kind == 'U':
		return string(utf8.AppendRune(nil, rune(code)))
	case kind >= '0' && kind <= '7':
		code, _ = strconv.ParseUint(escape[1:], 8, 16)
		return string([]byte{byte(code)})
	default:
		return string("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[strings.IndexByte(`abeEfnrtv\'"?`, kind)])
	}
}
