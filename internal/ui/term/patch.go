package term

import (
	"fmt"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var patchColours = map[byte]string{'+': green, '-': red, '@': cyan, 'd': bold}

// Patch prints a diff: byte for byte into a file or pipe, so that it applies, and
// cleaned and coloured on a terminal.
func Patch(out *os.File, patch string) {
	if !IsTerminal(out) {
		fmt.Fprintln(out, patch)
		return
	}
	s := styleOf(out)
	for line := range strings.SplitSeq(text.Clean(patch), "\n") {
		if line != "" && patchColours[line[0]] != "" {
			line = s.paint(patchColours[line[0]], line)
		}
		fmt.Fprintln(out, line)
	}
}
