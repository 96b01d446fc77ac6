package term

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// widthOf is the width to wrap at, or 0 for a file or a pipe, which gets whole lines.
func widthOf(f *os.File) int {
	if s := newScreen(f); s != nil {
		return s.size().width
	}
	return 0
}

// copyable is what a person may paste into a shell, where a line break would spoil it.
var copyable = regexp.MustCompile("`[^`]*`|\\bralph-fanout .*|--[a-z-]+ '[^']*'")

// wrap breaks one line at words, but never inside a command.
func wrap(line string, width int, indent string) string {
	if width == 0 {
		return line
	}
	const joiner = "\ufdd0" // Unicode keeps it for a program's own use
	line = copyable.ReplaceAllStringFunc(line, func(command string) string { return strings.ReplaceAll(command, " ", joiner) })
	return strings.ReplaceAll(view.Wrap(line, width, indent), joiner, " ")
}

// wrapMessage wraps a message's sentences. Its indented lines are commands or output, and stay whole.
func wrapMessage(message string, width int) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "\t") {
			lines[i] = wrap(line, width, "  ")
		}
	}
	return strings.Join(lines, "\n")
}

// quote puts prefix before each line of a tool's output, also where a line has to wrap.
func quote(output string, width int, prefix string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		if lines[i] = prefix + line; width > 0 {
			lines[i] = view.Wrap(strings.ReplaceAll(lines[i], "\t", "    "), width, prefix)
		}
	}
	return strings.Join(lines, "\n")
}

// Say prints a message, wrapped at words if out is a terminal.
func Say(out *os.File, message string) { fmt.Fprintln(out, wrapMessage(message, widthOf(out))) }

// Hang is line with its continuations indented, if out is a terminal that is too narrow for it.
func Hang(out *os.File, line, indent string) string { return wrap(line, widthOf(out), indent) }
