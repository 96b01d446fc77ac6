package term

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// manyFailures is more than are taken in at a glance.
const manyFailures = 4

// Causes prints the failures by cause, each with an example. With all, it names every cause and unit.
func Causes(out *os.File, r *state.Run, all bool) {
	s, causes := styleOf(out), view.Causes(r)
	if len(causes) == 0 {
		fmt.Fprintf(out, "No unit has failed on %s.\n", r.Branch)
		return
	}
	fmt.Fprintf(out, "%s on %s\n", s.paint(bold, causesHeading(r, causes)), r.Branch)
	for i, c := range causes {
		if i == 2*listed && !all {
			fmt.Fprintf(out, "\nand %s; `%s --failed --all` lists them\n", text.Count(len(causes)-i, "more cause"), view.Command(r, "status"))
			break
		}
		fmt.Fprintln(out, "\n"+Hang(out, s.paint(bold, fmt.Sprintf("%d. %s", c.Number, text.Count(len(c.Units), "unit")))+"  "+c.Title(), "   "))
		if all {
			for _, u := range c.Units {
				fmt.Fprintln(out, "   "+text.Name(u.ID))
			}
		} else {
			fmt.Fprintln(out, Hang(out, "   "+text.List(state.IDs(c.Units)), "   "))
		}
		fmt.Fprintln(out, s.paint(faint, quote(text.Clean(c.Example), widthOf(out), "   | ")))
		fmt.Fprintln(out, "   "+c.Retry)
	}
	Say(out, "\nEach example is the first unit's. Add --hint 'TEXT' to guide a retry, and --limit 3 to try it on a few.")
}

// printCauses is a line per cause, for a summary.
func printCauses(out *os.File, r *state.Run) {
	causes := view.Causes(r)
	fmt.Fprintf(out, "\n%s:\n", causesHeading(r, causes))
	width := len(strconv.Itoa(len(causes[0].Units)))
	for _, c := range causes[:min(len(causes), listed)] {
		fmt.Fprintln(out, Hang(out, fmt.Sprintf("  %*d × %s (%s)", width, len(c.Units), c.Title(), c.Name), strings.Repeat(" ", width+5)))
	}
	if len(causes) > listed {
		fmt.Fprintf(out, "  and %d more\n", len(causes)-listed)
	}
	fmt.Fprintln(out, Hang(out, "  `"+view.Command(r, "status")+" --failed` gives an example of each", "  "))
}

func causesHeading(r *state.Run, causes []view.Cause) string {
	return text.Count(r.Count(state.Failed), "failed unit") + ", " + text.Count(len(causes), "cause")
}
