package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/sched"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// The kinds of command that are tried, by their settings.
const (
	doneWhen  = "done-when"
	unitGate  = "gate"
	mergeGate = "merge-gate"
)

const nameTheFiles = "name the files, as in `ralph-fanout doctor 'src/**/*.js'`"

// checkGates tries every gate, and goes on after a red one.
func (e *exam) checkGates(ctx context.Context, pool *worktree.Pool) error {
	logs, err := os.MkdirTemp("", "ralph-fanout-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	local, err := worker.NewLocal(ctx, worker.LocalOptions{Repo: e.repo.Root, Pool: pool, LogDir: logs, Jobs: 1})
	if err != nil {
		return err
	}
	defer local.Close()

	ratchets, err := e.checkRatchets(ctx, local)
	if err != nil {
		return err
	}
	if len(e.Gates.Commands)+len(e.Ratchets()) == 0 && e.faults.Gates == nil && e.Gates.From != "" {
		e.add(Finding{Check: unitGate, Status: NotChecked, Detail: "there is none (" + e.Gates.From + ")"})
	}
	var gates []worker.Gate
	var templates []string
	allPassed := len(ratchets) == len(e.Ratchets())
	for _, group := range []struct {
		kind      string
		templates []string
	}{{doneWhen, []string{e.Settings.DoneWhen}}, {unitGate, e.Gates.Commands}, {mergeGate, e.Settings.MergeGate}} {
		for _, template := range group.templates {
			if template == "" || slices.Contains(e.Ratchets(), template) && group.kind == mergeGate {
				continue
			}
			if g, ok := e.fill(ctx, group.kind, template); ok {
				gates, templates = append(gates, g), append(templates, template)
			} else {
				allPassed = false
			}
		}
	}

	// One list, since a gate may use what an earlier one built.
	var failed []string
	passed := map[string][]string{}
	report, err := local.RunGates(ctx, worker.GateRequest{Commit: e.Head, Gates: gates, Timeout: e.Settings.GateTimeout, KeepGoing: true},
		worker.GateWatcher{OnVerdict: func(v worker.Verdict) {
			g, template := v.Gate, templates[0]
			templates = templates[1:]
			f := e.result(v, template)
			switch e.add(f); {
			case g.Label == doneWhen:
			case v.Failure == nil:
				passed[g.Label] = append(passed[g.Label], template)
			case f.Status == Problem || !e.ScopesAt(e.Head)(template).Sure:
				allPassed, failed = false, append(failed, template, f.Output)
			default:
				allPassed = false
			}
		}})
	if err != nil {
		return err
	} else if report.Setup != nil {
		return errors.New(report.Setup.Reason + ", though it passed a moment ago")
	}
	if len(failed) > 0 {
		e.explain(ctx, pool, strings.Join(failed, "\n"))
	}
	if len(passed)+len(ratchets) > 0 && !e.Settings.NoBaseline {
		e.prove(ctx, local, worker.Checks{Ratchets: ratchets, Gates: passed[unitGate], MergeGates: passed[mergeGate], Timeout: e.Settings.GateTimeout}, allPassed)
	}
	return nil
}

// sample returns the first unit that is not a step around the run.
func (e *exam) sample() (planner.Unit, bool) {
	i := slices.IndexFunc(e.Plan.Units, func(u planner.Unit) bool { return len(u.Files) > 0 || e.OwnTasks })
	if i < 0 {
		return planner.Unit{}, false
	}
	return e.Plan.Units[i], true
}

// fill makes a gate of a template, or reports why it cannot.
func (e *exam) fill(ctx context.Context, kind, template string) (worker.Gate, bool) {
	f := Finding{Check: kind, Status: NotChecked}
	g := worker.Gate{Command: template, Label: kind}
	if e.ScopesAt(e.Head)(template).Sure {
		u, ok := e.sample()
		if !ok {
			if f.Detail = "`" + text.Line(template) + "` needs a unit"; e.faults.Plan == nil {
				f.Remedy = nameTheFiles
			}
			e.add(f)
			return g, false
		}
		command, err := placeholder.Command(template, placeholder.Values{ID: u.ID, Files: u.Files, Pkg: placeholder.Pkg(func(name string) bool {
			_, err := e.repo.Read(ctx, e.Head+":"+name)
			return err == nil
		})})
		if f.Detail = "`" + text.Line(template) + "` cannot be filled in for " + text.Name(u.ID); err != nil {
			e.add(f) // the check of the settings has said why
			return g, false
		}
		g.Command, g.Env = command, []string{"RALPH_UNIT=" + u.ID, "RALPH_ATTEMPT=1"}
		if len(u.Files) > 0 {
			g.Env = append(g.Env, "RALPH_FILE="+u.Files[0])
		}
	}
	return g, true
}

// result is the finding for a gate that has just ended.
func (e *exam) result(v worker.Verdict, template string) Finding {
	g := v.Gate
	f := Finding{Check: g.Label, Status: OK, Detail: "`" + text.Head(text.Line(g.Command), 300) + "` passes", Seconds: seconds(v.Took)}
	switch kind := g.Label; {
	case v.Failure != nil:
		e.judge(&f, template, *v.Failure)
	case kind == doneWhen && e.ScopesAt(e.Head)(template).Sure:
		u, _ := e.sample()
		f.Detail = "holds already for " + text.Name(u.ID) + ", which would be skipped"
	case kind == doneWhen:
		f.Status, f.Remedy = Warning, "every unit would be skipped; make it a check of {file}"
	case kind == unitGate && v.Took > setup.SlowGate:
		f.Status, f.Remedy = Warning, "it runs for every unit; as a --merge-gate it would run once per batch"
	}
	return f
}

// judge says whether a red command would stop the run, or is red until the work is done.
func (e *exam) judge(f *Finding, template string, failure worker.Failure) {
	f.Status, f.Detail, f.Output = Problem, strings.TrimPrefix(failure.Reason, f.Check+" "), failure.Output
	unrunnable := sched.LacksProgram(failure)
	timedOut := strings.Contains(failure.Reason, "` timed out after ")
	u, _ := e.sample()
	switch {
	case timedOut:
		f.Remedy = "make sure that it ends by itself (no watch mode), or raise --gate-timeout"
	case f.Check == doneWhen && !unrunnable:
		f.Status, f.Detail, f.Output = OK, "false before the work, as it should be", ""
		if u.ID != "" {
			f.Detail = "false for " + text.Name(u.ID) + " before the work, as it should be"
		}
	case e.Settings.Before != "":
		f.Status, f.Remedy = Warning, "no fault if the --before task puts it right"
	case strings.HasSuffix(failure.Output, ": No module named pytest"):
		f.Remedy = "activate the project's virtual environment before you start ralph-fanout, or install pytest there"
	case unrunnable && e.SameTask:
		f.Remedy = sched.ProgramRemedy
	case e.OwnTasks:
		f.Status, f.Remedy = Warning, "the first story must make it pass; if that is not its job, fix it and commit"
	case e.ScopesAt(e.Head)(template).Sure:
		f.Status, f.Remedy = Warning, "no fault if the change to "+text.Name(u.ID)+" is meant to make it pass"
	case e.Settings.NoBaseline:
		f.Status, f.Remedy = Warning, fmt.Sprintf("with %s the run starts, but no unit lands until it passes", e.Settings.Origin("no-baseline"))
	default:
		f.Remedy = "no unit could land. A worktree holds the commit, its dependencies and what --copy and --setup add; " +
			"if it fails in your checkout too, commit a fix, or name another gate with --gate"
		if flag := sched.RatchetFlags(failure); flag != "" {
			f.Remedy += "; to accept the errors that are there and refuse only new ones, add " + flag
		}
	}
}
