package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/worker"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// burndownTask is a burn-down's if the user gives none. The attempt adds the findings.
const burndownTask = "Fix the findings that are listed below for your unit. Fix each at its cause, with the smallest change that keeps what the code does. " +
	"Give precise types, in the style of the code around them, and a type that accepts anything only where the value can be anything."

// FindingsByFile runs the command of --errors-from on a commit, outside any run, and counts what it reports.
func (t *Target) FindingsByFile(ctx context.Context, commit string) (counts map[string]int, warnings []string, err error) {
	return t.countFindings(ctx, Request{}, commit)
}

// countFindings is the source.Counter of the command r.
func (t *Target) countFindings(ctx context.Context, r Request, base string) (counts map[string]int, warnings []string, err error) {
	command := "`" + text.Line(secret.Mask(t.Spec.ErrorsFrom)) + "`"
	if r.Announce != nil {
		r.Announce(fmt.Sprintf("Running %s on %.10s, in a worktree, to find the units.", command, base))
	}
	findings, err := t.findOn(ctx, base, r.Locked)
	if err != nil {
		return nil, nil, fmt.Errorf("--errors-from: %w", err)
	}
	entries, err := t.Repo.Files(ctx, base)
	if err != nil {
		return nil, nil, err
	}
	counts = map[string]int{}
	for _, f := range findings {
		counts[f.File]++
	}
	stray := maps.Clone(counts)
	for _, entry := range entries {
		delete(stray, entry.Path)
	}
	if len(stray) == 0 {
		return counts, nil, nil
	}
	var places []string
	total := 0
	for _, file := range slices.Sorted(maps.Keys(stray)) {
		places, total = append(places, cmp.Or(file, "no file")), total+stray[file]
	}
	what := fmt.Sprintf("%s reports %s outside the files that git tracks (%s)", command, text.Count(total, "finding"), text.List(places))
	if len(stray) == len(counts) {
		return counts, nil, fmt.Errorf("%s and none in them, so there is no unit; fix that by hand, or point the command at your sources:\n%s",
			what, text.Indent(text.Head(findings[0].Text, 2000), "    "))
	}
	return counts, []string{what + "; no unit is made for them, so fix them by hand or narrow the command"}, nil
}

// findOn runs the command in a worktree. With keep, the run will not have to again.
func (t *Target) findOn(ctx context.Context, base string, keep bool) ([]worker.Finding, error) {
	o := worker.LocalOptions{Repo: t.Repo.Root, LogDir: string(t.Store.Logs(t.ID.ID)), FindingsDir: t.Store.Findings(t.ID.ID)}
	var err error
	if !keep {
		if o.LogDir, err = os.MkdirTemp("", "ralph-fanout-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(o.LogDir)
		o.FindingsDir = ""
	}
	if o.Pool, err = worktree.Open(ctx, t.PoolOptions()); err != nil {
		return nil, err
	}
	defer o.Pool.Close()
	local, err := worker.NewLocal(ctx, o)
	if err != nil {
		return nil, err
	}
	defer local.Close()
	return local.Findings(ctx, worker.FindingsRequest{Commit: base, Command: t.Spec.ErrorsFrom, Timeout: t.Settings.GateTimeout})
}
