package view

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// ReportOptions say how a report is made fit to leave this machine.
type ReportOptions struct {
	// Folders maps each local folder to what is shown in its place; paths below one that maps to "." become relative.
	Folders map[string]string
	// Limit is the most bytes of Markdown, unless it is 0.
	Limit int
	// Shards are listed in the report.
	Shards []ShardStatus
}

// slotPath matches a worktree of ours, also one that is gone by now.
var slotPath = regexp.MustCompile(`/[^\s"'(]*/repo-[0-9a-f]{10}/(?:work|merge|spare)-\d+/?`)

// scrubber returns what takes secrets, local folders and control characters out of foreign text.
func (o ReportOptions) scrubber() func(string) string {
	var steps []func(string) string
	for _, dir := range slices.SortedFunc(maps.Keys(o.Folders), func(a, b string) int { return len(b) - len(a) }) {
		if len(dir) < 2 {
			continue
		}
		// Only whole paths: /app is no part of src/app or of /apple.
		whole, shown := regexp.MustCompile(`(^|file://|[^\w./-])`+regexp.QuoteMeta(dir)+`(/|$|[^\w-])`), o.Folders[dir]
		steps = append(steps, func(s string) string {
			return whole.ReplaceAllStringFunc(s, func(found string) string {
				parts := whole.FindStringSubmatch(found)
				if shown == "." && parts[2] == "/" {
					return parts[1]
				}
				return parts[1] + shown + parts[2]
			})
		})
	}
	return func(s string) string {
		s = slotPath.ReplaceAllString(secret.Mask(text.Clean(secret.Mask(s))), "")
		for _, step := range steps {
			s = step(s)
		}
		return s
	}
}

// A report is written in blocks that are each whole Markdown, so that it can end after any.
type report struct {
	strings.Builder
	scrub func(string) string
	limit int
	// cut says that a block did not fit, and folded that a <details> is open.
	cut, folded bool
}

const (
	cutNotice = "\n*Cut to fit. `ralph-fanout report` prints all of it.*\n"
	unfold    = "\n</details>\n"
	// longList is folded away.
	longList = 20
)

func (md *report) add(format string, args ...any) {
	block := fmt.Sprintf(format, args...)
	if md.cut = md.cut || md.limit > 0 && md.Len()+len(block)+len(unfold)+len(cutNotice) > md.limit; !md.cut {
		md.WriteString(block)
	}
}

func (md *report) line(s string) string { return code(text.Head(text.Line(md.scrub(s)), 300)) }

func (md *report) block(s string) string { return text.Fenced("text", text.Head(md.scrub(s), 6000)) }

// Report is an account of the run for those who review its branch. Whatever
// users, agents and gates wrote is in code spans and blocks, which a forge leaves as they are.
func Report(r *state.Run, o ReportOptions) string {
	md := &report{scrub: o.scrubber(), limit: o.Limit}
	md.add("# %s on %s\n\n**%s: %s.**\n", Headline(r), md.line(r.Branch), text.Count(len(r.Units), "unit"), Counts(r))
	if open := OpenComments(r); open != "" {
		md.add("\n%s\n", open)
	}
	md.facts(r)
	if r.State == state.Paused && r.Detail != "" {
		md.add("\n%s", md.block(r.Detail))
	}
	if r.Start.Task != "" {
		md.add("\n## Task\n\n%s", md.block(r.Start.Task))
	}
	md.questions(r)
	md.gates(r)
	md.shards(o.Shards)
	for i, c := range Causes(r) {
		if i == 0 {
			md.add("\n## Failures\n")
		}
		md.add("\n### %d. %s: %s\n", c.Number, text.Count(len(c.Units), "unit"), md.line(cmp.Or(c.Summary, c.Units[0].Reason, "failed")))
		if c.Gate != "" {
			md.add("\nStopped by %s.\n", md.line(c.Gate))
		}
		md.add("\nCause %s.\n", md.line(c.Name))
		if strings.TrimSpace(c.Example) != "" {
			md.add("\n%s", md.block(c.Example))
		}
		md.units(c.Units)
	}
	md.notes(r)
	// What is missing from the branch comes first, since the end may be cut.
	for _, in := range []state.UnitState{state.Blocked, state.Abandoned, state.Running, state.Queued, state.Landed, state.Pending, state.Unchanged, state.Skipped} {
		if units := r.In(in); len(units) > 0 {
			md.add("\n## %s%s (%d)\n", strings.ToUpper(string(in[:1])), in[1:], len(units))
			md.units(units)
		}
	}
	if md.folded {
		md.WriteString(unfold)
	}
	if md.cut {
		md.WriteString(cutNotice)
	}
	return md.String()
}

func (md *report) facts(r *state.Run) {
	source, settings := r.Start.Source, r.Start.Settings
	command := "ralph-fanout " + source.Command
	if source.ErrorsFrom != "" {
		command += " --errors-from " + placeholder.Quote(source.ErrorsFrom)
	}
	for _, arg := range append([]string{source.Path}, source.Patterns...) {
		if arg != "" {
			command += " " + placeholder.Quote(arg)
		}
	}
	md.add("\n")
	for _, fact := range [][2]string{
		{"Command", command},
		{"Agent", settings["agent"]}, {"Model", settings["model"]}, {"Codemod", settings["codemod"]},
		{"Landed by", strings.TrimPrefix(Rungs(r), "Landed by: ")},
	} {
		if fact[1] != "" {
			md.add("- %s: %s\n", fact[0], md.line(fact[1]))
		}
	}
	for _, f := range Findings(r) {
		md.add("- Findings of %s\n", f.describe(md.line))
	}
	md.add("- Attempts: %d\n", r.Keys)
	if spent := Spent(r.Usage); spent != "" {
		md.add("- Cost: %s\n", spent)
	}
}

func (md *report) gates(r *state.Run) {
	md.add("\n## Gates\n\n")
	settings, none := r.Start.Settings, true
	if len(r.Found) > 0 {
		settings = maps.Clone(settings)
		settings["gate"] = strings.Join(r.Found, "; ")
	}
	for _, gate := range [][2]string{{"done-when", "Proof of each unit"}, {"errors-from", "No findings in a unit's files"}, {"gate", "On each unit, and again as merged"},
		{"ratchet", "No new findings, on each unit and as merged"}, {"merge-gate", "On the merged result"}} {
		if commands := settings[gate[0]]; commands != "" && commands != "none" {
			md.add("- %s: %s\n", gate[1], code(text.Head(text.Line(md.scrub(commands)), 2000)))
			none = false
		}
	}
	if none {
		md.add("**No gate applied to the whole run.**\n")
	}
	for _, file := range r.Unchecked() {
		md.add("- %s\n", Unchecked(md.line(text.Name(file))))
	}
	for _, note := range GateNotes(r, md.line, 100) {
		md.add("- %s\n", note)
	}
}

func (md *report) units(units []*state.Unit) {
	if md.add("\n"); len(units) > longList && !md.cut {
		md.add("<details><summary>%s</summary>\n\n", text.Count(len(units), "unit"))
		md.folded = !md.cut
	}
	for _, u := range units {
		if md.cut {
			return
		}
		item := md.line(text.Name(u.ID))
		if text.Line(u.Title) != "" {
			item += " " + md.line(u.Title)
		}
		switch {
		case u.State == state.Landed && u.Role() == state.ByHand:
			item += fmt.Sprintf(" %.10s, finished by hand", u.Commit)
		case u.State == state.Landed && u.Attempts > 1:
			item += fmt.Sprintf(" %.10s, at attempt %d", u.Commit, u.Attempts)
		case u.State == state.Landed:
			item += fmt.Sprintf(" %.10s", u.Commit)
		case u.State == state.Blocked && u.BlockedBy != nil:
			item += " waits for " + md.line(text.Name(u.BlockedBy.ID))
		}
		if u.State == state.Landed && u.KeptBoth {
			item += ", merged by keeping both its insertions and the branch's"
		}
		if earlier := EarlierWork(u); earlier != "" {
			item += ": " + earlier
		} else if u.Reverted() {
			item += ": " + u.Reason
		}
		md.add("- %s\n", item)
	}
	if md.folded {
		md.add(unfold)
		md.folded = md.cut
	}
}

// Title is one line for the run's pull request.
func Title(r *state.Run, o ReportOptions) string {
	title, _, _ := strings.Cut(r.Start.Task, "\n")
	if landed := r.In(state.Landed); len(landed) > 0 && (landed[0].Kind == state.Story || landed[0].Kind == state.Loop) {
		if title = cmp.Or(landed[0].Title, landed[0].ID); len(landed) > 1 {
			title = fmt.Sprintf("%s: %s", r.Branch[strings.LastIndexByte(r.Branch, '/')+1:], text.Count(len(landed), "story"))
		}
	} else if command := r.Start.Source.ErrorsFrom; command != "" {
		title = "Fix the findings of " + command
	} else if title == "" || strings.Contains(title, "{") { // a placeholder says nothing here
		title = "Migrate " + cmp.Or(strings.Join(r.Start.Source.Patterns, " "), text.Count(len(landed), "unit"))
	}
	return cmp.Or(text.Head(strings.TrimLeft(text.Line(o.scrubber()(title)), "# "), 120), r.Branch)
}
