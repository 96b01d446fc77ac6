package term

import (
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// A screen keeps a frame of lines at the bottom of a terminal, with the cursor
// below it. It sets no lasting mode, so even kill -9 leaves a usable terminal.
type screen struct {
	file *os.File
	// shown is the frame now showing, and window the size that it was drawn for.
	shown  []string
	window size
}

type size struct{ width, height int }

func newScreen(f *os.File) *screen {
	if !IsTerminal(f) {
		return nil
	}
	return &screen{file: f}
}

func (s *screen) size() size {
	width, height, err := term.GetSize(int(s.file.Fd()))
	if err != nil || width == 0 || height == 0 {
		return size{80, 24}
	}
	return size{width, height}
}

// erase returns what removes the frame. A window that has narrowed since has
// wrapped its lines, so they are counted at the present width. It goes row by
// row because tmux copies a screen that is cleared at once into its history.
func (s *screen) erase(window size) string {
	rows := 0
	for _, line := range s.shown {
		rows += 1 + strings.Count(ansi.Hardwrap(line, window.width, true), "\n")
	}
	s.shown = nil
	if rows == 0 {
		return ""
	}
	return "\r" + ansi.EraseEntireLine + strings.Repeat(ansi.CursorUp(1)+ansi.EraseEntireLine, rows)
}

// show returns what replaces the frame, or "" if it is showing already. Lines are
// overwritten, not erased first, so nothing flickers; and all of them, so that
// an Enter typed meanwhile garbles nothing for long.
func (s *screen) show(frame []string, window size) string {
	var out strings.Builder
	if window != s.window {
		out.WriteString(s.erase(window))
	}
	if slices.Equal(frame, s.shown) {
		return out.String()
	}
	if len(s.shown) > 0 {
		out.WriteString("\r" + ansi.CursorUp(len(s.shown)))
	}
	for _, line := range frame {
		out.WriteString(line + ansi.EraseLineRight + "\n")
	}
	if len(frame) < len(s.shown) {
		out.WriteString(ansi.EraseScreenBelow)
	}
	s.shown, s.window = frame, window
	return out.String()
}

// synchronized asks a terminal to show only the end result of s.
func synchronized(s string) string {
	if s == "" {
		return ""
	}
	return ansi.SetModeSynchronizedOutput + s + ansi.ResetModeSynchronizedOutput
}
