package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Marks are the done marks that the task list on a run's branch lacks.
type Marks struct {
	// Path is the list's, and Stories have landed and are open in it.
	Path    string
	Stories []string
	content []byte
}

// FindMarks reads the task list at o.Tip. It is an error if there is none that describes the run.
func FindMarks(ctx context.Context, o Options) (m Marks, err error) {
	spec := o.Run.Start.Source
	if !source.TraitsOf(spec).OwnTasks {
		return m, fmt.Errorf("the run on %s was begun by `%s`, and has no PRD", o.Run.Branch, spec.Command)
	}
	m.Path = spec.Path
	if !filepath.IsLocal(m.Path) {
		return m, fmt.Errorf("%s is outside the repository", text.Name(m.Path))
	}
	content, err := o.Repo.Read(ctx, o.Tip+":"+m.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is not committed on %s", text.Name(m.Path), o.Run.Branch)
	} else if err != nil {
		return m, err
	}
	if m.content, m.Stories, err = source.MarkCopy(ctx, o.Run, content); err != nil {
		return Marks{}, fmt.Errorf("the %s that is committed on %s is not this run's list (%w)", text.Name(m.Path), o.Run.Branch, err)
	}
	return m, nil
}

func marksRef(r *state.Run) string { return git.RefPrefix + r.ID + "/marks" }

// LastMarks returns the commit that CommitMarks last made for the run, or "".
func LastMarks(ctx context.Context, o Options) string {
	commit, _ := o.Repo.Resolve(ctx, marksRef(o.Run)) // most runs have none
	return commit
}

// CommitMarks returns a gated commit on o.Tip that adds the marks. The run's branch stays
// where it is: a live run may be moving it, and the user's own list has the marks already.
func CommitMarks(ctx context.Context, o Options, m Marks) (id string, err error) {
	tip, err := o.Repo.ReadCommit(ctx, o.Tip)
	if err != nil {
		return "", err
	}
	c := git.Commit{Parent: o.Tip, Message: fmt.Sprintf("chore: mark %s done in %s\n\nLanded: %s", text.Count(len(m.Stories), "story"), text.Name(m.Path), text.List(m.Stories))}
	if c.Tree, err = o.Repo.ReplaceFile(ctx, tip.Tree, m.Path, m.content); err != nil {
		return "", err
	}
	if id = LastMarks(ctx, o); id != "" {
		if last, err := o.Repo.ReadCommit(ctx, id); err != nil || last.Parent == c.Parent && last.Tree == c.Tree {
			return id, err
		}
	}
	signs, err := o.Repo.Signs(ctx)
	if err != nil {
		return "", err
	}
	if signs {
		id, err = o.Repo.SignCommit(ctx, c, git.SignWait)
	} else {
		id, err = o.Repo.WriteCommit(ctx, c)
	}
	if err != nil {
		return "", err
	}
	if err := gateMarks(ctx, o, id); err != nil {
		return "", err
	}
	return id, o.Repo.SetRef(ctx, marksRef(o.Run), id)
}

// gateMarks runs the gates that need no unit, since a project may well lint its task list.
func gateMarks(ctx context.Context, o Options, commit string) error {
	p := &splitter{Options: o, base: o.Tip}
	defer p.close()
	if err := p.open(ctx); err != nil {
		return err
	}
	if err := p.openGater(ctx); err != nil {
		return err
	}
	request, err := p.gatesFor(ctx, &state.Shard{}, nil, commit)
	if err != nil || len(request.Gates) == 0 {
		return err
	}
	p.Note("Gating the commit with the marks")
	request.Commit = commit
	report, err := p.local.RunGates(ctx, request, worker.GateWatcher{})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if _, f := report.FirstFailure(); f != nil {
		return errors.New(strings.TrimSpace(fmt.Sprintf("with the PRD's marks, %s, so nothing was pushed; put that right, or push without them with --no-with-prd\n%s",
			text.Line(secret.Mask(f.Reason)), text.Indent(text.Tail(text.Clean(secret.Mask(f.Output)), 10, 2000), "    "))))
	}
	return nil
}

// ForgetMarks makes LastMarks answer "".
func ForgetMarks(ctx context.Context, o Options) error {
	return o.Repo.DeleteRefs(ctx, []string{marksRef(o.Run)})
}
