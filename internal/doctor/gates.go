package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/placeholder"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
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

	if len(e.Gates) == 0 && e.GatesErr == nil && e.GatesFrom != "" {
		e.add(Finding{Check: unitGate, Status: NotChecked, Detail: "there is none (" + e.GatesFrom + ")"})
	}
	for _, group := range []struct {
		kind      string
		templates []string
	}{{doneWhen, []string{e.Settings.DoneWhen}}, {unitGate, e.Gates}, {mergeGate, e.Settings.MergeGate}} {
		for _, template := range group.templates {
			if template == "" {
				continue
			}
			f, err := e.try(ctx, local, group.kind, template)
			if err != nil {
				return err
			}
			e.add(f)
		}
	}
	return nil
}

// sample returns the first unit that is not a step around the run.
func (e *exam) sample() (planner.Unit, bool) {
	i := slices.IndexFunc(e.Plan.Units, func(u planner.Unit) bool { return len(u.Files) > 0 || e.Command == run.Stories })
	if i < 0 {
		return planner.Unit{}, false
	}
	return e.Plan.Units[i], true
}

func (e *exam) try(ctx context.Context, local *worker.Local, kind, template string) (Finding, error) {
	f := Finding{Check: kind, Status: NotChecked}
	g := worker.Gate{Command: template, Label: kind}
	if e.PerUnit(template) {
		u, ok := e.sample()
		if !ok {
			if f.Detail = "`" + text.Line(template) + "` needs a unit"; e.PlanErr == nil {
				f.Remedy = "name the files, as in `ralph-fanout doctor 'src/**/*.js'`"
			}
			return f, nil
		}
		command, err := placeholder.Command(template, placeholder.Values{ID: u.ID, Files: u.Files, Pkg: placeholder.Pkg(func(name string) bool {
			_, err := e.repo.Read(ctx, e.Tip+":"+name)
			return err == nil
		})})
		if f.Detail = "`" + text.Line(template) + "` cannot be filled in for " + text.Name(u.ID); err != nil {
			return f, nil //nolint:nilerr // the check of the settings has reported it
		}
		g.Command, g.Env = command, []string{"RALPH_UNIT=" + u.ID, "RALPH_ATTEMPT=1"}
		if len(u.Files) > 0 {
			g.Env = append(g.Env, "RALPH_FILE="+u.Files[0])
		}
	}
	began := time.Now()
	_, failure, err := local.Verify(ctx, worker.Verification{Commit: e.Tip, Gates: []worker.Gate{g}, Timeout: e.Settings.GateTimeout,
		OnGate: func(worker.Gate) { began = time.Now() }})
	f.Status, f.Detail, f.Seconds = OK, "`"+text.Head(text.Line(g.Command), 300)+"` passes", since(began)
	switch {
	case err != nil:
	case failure != nil:
		e.judge(&f, template, *failure)
	case kind == doneWhen && e.PerUnit(template):
		u, _ := e.sample()
		f.Detail = "holds already for " + text.Name(u.ID) + ", which would be skipped"
	case kind == doneWhen:
		f.Status, f.Remedy = Warning, "every unit would be skipped; make it a check of {file}"
	case kind == unitGate && time.Since(began) > run.SlowGate:
		f.Status, f.Remedy = Warning, "it runs for every unit; as a --merge-gate it would run once per batch"
	}
	return f, err
}

// judge says whether a red command would stop the run, or is red until the work is done.
func (e *exam) judge(f *Finding, template string, failure worker.Failure) {
	f.Status, f.Detail, f.Output = Problem, strings.TrimPrefix(failure.Reason, f.Check+" "), failure.Output
	unrunnable := strings.HasSuffix(failure.Reason, "exited 127") || strings.HasSuffix(failure.Reason, "exited 126")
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
	case unrunnable && e.Command == run.Migrate:
		f.Remedy = "a program is missing in the worktree: install it, install the project's dependencies with --setup, or name another gate with --gate"
	case e.Command == run.Stories:
		f.Status, f.Remedy = Warning, "the first story must make it pass; if that is not its job, fix it and commit"
	case e.PerUnit(template):
		f.Status, f.Remedy = Warning, "no fault if the change to "+text.Name(u.ID)+" is meant to make it pass"
	case e.Settings.NoBaseline:
		f.Status, f.Remedy = Warning, fmt.Sprintf("with %s the run starts, but no unit lands until it passes", e.Settings.Origin("no-baseline"))
	default:
		f.Remedy = "no unit could land: fix it and commit, or name another gate with --gate. If it passes in your checkout, " +
			"it needs something that is not committed: bring ignored files in with --copy, or build them with --setup"
	}
}
