package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// MarkCopy takes another version of run's task list, such as its branch's. It returns that
// with the marks of the landed stories, and the ids of those that lacked one.
func MarkCopy(ctx context.Context, run *state.Run, content []byte) (marked []byte, ids []string, err error) {
	root, err := os.MkdirTemp("", "ralph-fanout-marks-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	p := &prdSource{spec: run.Start.Source, root: root}
	p.spec.Path = filepath.Base(p.spec.Path)
	if err := os.WriteFile(p.file(), content, 0o600); err != nil {
		return nil, nil, err
	}
	plan, err := p.Plan(ctx, run, "")
	if err != nil {
		return nil, nil, err
	}
	var open []int
	for i, u := range plan.Units {
		// An older version may have another story under the same id.
		known := run.Unit(u.ID)
		if !u.Done && known != nil && known.State == state.Landed && (known.TaskHash == u.Wording || known.Title == u.Title) {
			open, ids = append(open, i), append(ids, u.ID)
		}
	}
	err = p.setMarks(open, true)
	return p.content, ids, err
}
