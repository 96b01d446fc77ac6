package term

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// listed is how many units of one state a summary names.
const listed = 10

// Summary prints the run's state, what went wrong and the ways on. With all, it names every unit.
func Summary(out *os.File, r *state.Run, live view.Live, all bool) {
	s := styleOf(out)
	Say(out, fmt.Sprintf("%s on %s: %s", s.paint(bold, view.Headline(r)), r.Branch, view.Counts(r))+strings.TrimSuffix("; "+view.Spent(r.Usage), "; "))
	if r.Detail != "" {
		Say(out, text.Clean(r.Detail))
	}
	for _, fact := range view.Facts(r, live) {
		Say(out, fact)
	}
	printJobs(out, r, live, all)
	if loop := view.NewLoopStatus(r, live); loop != nil {
		printLoop(out, loop)
	}
	if open := view.OpenComments(r); open != "" {
		Say(out, open)
	}
	if view.AllUnchanged(r) {
		Say(out, "Every unit came back unchanged: check the prompt or the agent's command.")
	}
	for _, outside := range r.Outside[:min(len(r.Outside), listed)] {
		Say(out, outside.String())
	}
	for _, file := range r.Unchecked() {
		Say(out, view.Unchecked(text.Name(file)))
	}
	for _, note := range view.GateNotes(r, func(name string) string { return "`" + text.Line(name) + "`" }, listed) {
		Say(out, note)
	}

	var lines []string
	width := widthOf(out)
	for _, in := range state.UnitStates {
		units := r.In(in)
		if !all && (in == state.Failed && len(units) > listed || in == state.Pending || in == state.Skipped || in == state.Landed && len(units) > listed) {
			continue
		}
		for i, u := range units {
			if i == listed && !all {
				lines = append(lines, fmt.Sprintf("  and %d more %s; `%s --all` lists them", len(units)-i, in, view.Command(r, "status")))
				break
			}
			line := "  " + s.state(in) + " " + text.Name(u.ID)
			if machine := live.Machine(u); machine != "" {
				line += " on " + text.Line(machine)
			} else if doing := live.Workers[u.ID]; in == state.Running && u.Last().Site != "" && doing.Action != "" {
				line += ": " + text.Line(doing.Action)
			}
			reason, denials := u.Failure.SplitDenials(text.Line(u.Reason))
			if reason != "" {
				line += ": " + reason
			}
			if earlier := view.EarlierWork(u); earlier != "" {
				line += "; " + earlier
			}
			lines = append(lines, wrap(line, width, "    "))
			if len(denials) > 0 && u.Failure.Gate != "" && u.Failure.Kind != "" {
				denials = slices.Insert(denials, 0, text.Line(u.Failure.Kind)) // or they would pass for the cause
			}
			for _, denial := range denials {
				lines = append(lines, wrap("    "+denial, width, "      "))
			}
		}
	}
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n%s\n", strings.Join(lines, "\n"))
	}
	printNotes(out, r, all)
	if r.Count(state.Failed) >= manyFailures {
		printCauses(out, r)
	}

	for i, step := range view.NextSteps(r) {
		if i == 0 {
			fmt.Fprintln(out)
		}
		if step.Command == "" {
			Say(out, step.Purpose+".")
		} else {
			Say(out, step.Purpose+":\n  "+s.paint(bold, step.Command))
		}
	}
}

// OfferRequest follows the summary of a run that has just finished with work on its branch.
func OfferRequest(out *os.File, r *state.Run) {
	if r.State == state.Finished && r.Count(state.Landed) > 0 {
		Say(out, "Open a pull request, or update yours:\n  "+styleOf(out).paint(bold, view.Command(r, "pr")))
	}
}

func printJobs(out *os.File, r *state.Run, live view.Live, all bool) {
	note := view.JobsNote(r, live)
	if note == "" {
		return
	}
	fmt.Fprintf(out, "Merge jobs, %s.\n", note)
	for i, v := range slices.SortedStableFunc(slices.Values(live.Verifications), view.ByJob) {
		if i == listed && !all {
			fmt.Fprintf(out, "  and %d more; `%s --all` lists them\n", len(live.Verifications)-i, view.Command(r, "status"))
			return
		}
		fmt.Fprintln(out, "  "+view.JobLine(v, time.Now()))
	}
}

func printNotes(out *os.File, r *state.Run, all bool) {
	notes := view.Notes(r)
	for i, note := range notes {
		if i == 0 {
			fmt.Fprintln(out, "\nNotes from the agents:")
		}
		if i == listed && !all {
			fmt.Fprintf(out, "  and %d more; `%s --all` lists them\n", len(notes)-i, view.Command(r, "status"))
			return
		}
		fmt.Fprintln(out, Hang(out, "  "+text.List(note.Units)+": "+text.Line(note.Text), "    "))
	}
}

func printLoop(out *os.File, loop *view.LoopStatus) {
	fmt.Fprintf(out, "\n  iteration %d/%d", loop.Iteration, loop.Iterations)
	if loop.Criteria > 0 {
		fmt.Fprintf(out, ", criteria %d/%d", loop.Ticked, loop.Criteria)
	}
	fmt.Fprintf(out, ", elapsed %s\n", text.Duration(time.Duration(loop.ElapsedSeconds*float64(time.Second))))
	if loop.Action != "" {
		fmt.Fprintf(out, "  last action: %s\n", text.Head(text.Line(loop.Action), 200))
	}
	for _, g := range loop.Gates {
		result := styleOf(out).paint(red, "failed")
		if g.Passed {
			result = styleOf(out).paint(green, "passed")
		}
		fmt.Fprintf(out, "  gate %s: %s\n", result, text.Line(g.Command))
	}
}

// Settings prints settings and where each came from.
func Settings(out *os.File, settings []view.Setting) {
	s := styleOf(out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, setting := range settings {
		origin := ""
		if setting.Origin != "" {
			origin = "  " + s.paint(faint, "("+text.Line(setting.Origin)+")")
		}
		fmt.Fprintf(table, "%s\t%s%s\n", setting.Key, text.Line(setting.Value), origin)
	}
	table.Flush()
}

// Plan prints the units in the order in which they would start.
func Plan(out *os.File, r *state.Run, shape sched.Shape, jobs int) {
	fmt.Fprintf(out, "\n%s (%s), in the order they would start:\n", text.Count(len(r.Units), "unit"), view.Counts(r))
	var lines strings.Builder
	for _, u := range slices.SortedFunc(slices.Values(r.Units), func(a, b *state.Unit) int { return cmp.Compare(a.Rank, b.Rank) }) {
		if u.Excluded() && (r.Sync == nil || u.State != state.Pending) {
			continue
		}
		lines.WriteString("  " + text.Name(u.ID))
		if u.Title != "" {
			lines.WriteString("  " + text.Head(text.Line(u.Title), 70))
		}
		if needs := slices.Concat(u.DependsOn, u.After, r.Named(u.Follows)); len(needs) > 0 {
			lines.WriteString("  <- " + text.List(needs))
		}
		if len(u.Files) > 1 {
			fmt.Fprintf(&lines, "  (%s)", text.Count(len(u.Files), "file"))
		}
		if n := u.CountIn(r.BaseFindings); n > 0 {
			fmt.Fprintf(&lines, "  (%s)", text.Count(n, "finding"))
		}
		if u.State != state.Pending {
			fmt.Fprintf(&lines, "  [%s]", u.State)
		}
		lines.WriteByte('\n')
	}
	fmt.Fprint(out, lines.String())
	if shape.Units > 1 && (len(shape.Chain) > 1 || r.Units[0].Kind == state.Story) {
		chain := text.Head(text.Line(strings.Join(shape.Chain, " -> ")), 1000)
		fmt.Fprintf(out, "\nLongest chain, %d of %d: %s\nExpected speed-up with -j %d: %.1fx, if the units take equally long\n",
			len(shape.Chain), shape.Units, chain, jobs, shape.SpeedUp)
	}
}

// Warn prints a warning outside a running display.
func Warn(message string) { fmt.Fprintln(os.Stderr, warning(message)) }
