package term

import (
	"os"

	"golang.org/x/term"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// A style says whether output is coloured. Colour only ever repeats what the words say.
type style bool

// SGR parameters.
const (
	bold    = "1"
	faint   = "2"
	red     = "31"
	green   = "32"
	yellow  = "33"
	magenta = "35"
	cyan    = "36"
)

// IsTerminal reports whether a person is likely to be at f.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func styleOf(f *os.File) style { return style(IsTerminal(f) && os.Getenv("NO_COLOR") == "") }

func (s style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

var stateColours = map[state.UnitState]string{state.Landed: green, state.Failed: red, state.Blocked: yellow, state.Asking: magenta, state.Running: cyan, state.Queued: cyan}

func (s style) state(u state.UnitState) string {
	code, ok := stateColours[u]
	if !ok {
		code = faint
	}
	if u == state.Failed {
		return s.paint(code, "FAILED")
	}
	return s.paint(code, string(u))
}
