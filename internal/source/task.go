package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/planner"
)

// A taskSource is the source of a loop: one unit.
type taskSource struct {
	fixed
	unit planner.Unit
}

// inlineTask is the id of a task that was given with -p.
const inlineTask = "TASK.md"

func (o Options) openTask(spec state.Source, begins bool) (Source, error) {
	if begins {
		path, err := o.findTask(spec)
		if err != nil {
			return nil, err
		}
		spec.Path = o.fromRoot(path)
	}
	if spec.Path == "" {
		return taskSource{fixed{spec}, planner.Task(inlineTask, o.Settings.Prompt)}, nil
	}
	task, err := readTaskFile(filepath.Join(o.Root, spec.Path))
	id := spec.Path
	if !filepath.IsLocal(id) {
		id = filepath.Base(id)
	}
	return taskSource{fixed{spec}, planner.Task(id, task)}, err
}

// findTask returns the path of the task's file, or "" for one given with -p.
func (o Options) findTask(spec state.Source) (string, error) {
	if spec.Path != "" {
		if _, err := os.Stat(filepath.Join(o.Root, o.fromRoot(spec.Path))); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
			return "", noTaskFile(spec.Path)
		}
	}
	if named := cmp.Or(spec.Path, o.Settings.PromptFile); named != "" || o.Settings.Prompt != "" {
		return named, nil
	}
	for _, path := range PromptPaths(o.Root, o.Settings.Config, spec) {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	var tasks []string
	for _, project := range []string{"", spec.Project} {
		dir := filepath.Join(project, ".claude", "tasks")
		entries, _ := os.ReadDir(filepath.Join(o.Root, dir)) // often absent
		for _, entry := range entries {
			if !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
				tasks = append(tasks, filepath.Join(dir, entry.Name()))
			}
		}
		if len(tasks) > 0 {
			break
		}
	}
	switch {
	case len(tasks) == 0:
		return "", errors.New("no task: describe it in PROMPT.md, or name its file, as in `ralph-fanout loop TASK.md`")
	case o.Choose == nil:
		return "", fmt.Errorf("name the task, as in `ralph-fanout loop TASK.md`; there are %s", text.List(tasks))
	}
	chosen, err := o.Choose("Which task?", tasks)
	return filepath.Join(o.Root, chosen), err
}

// noTaskFile is for an argument that names no file, and may be the task itself.
func noTaskFile(argument string) error {
	example := "TEXT"
	if len(argument) <= 200 && strings.Contains(argument, " ") && text.Line(argument) == argument {
		example = placeholder.Quote(argument)
	}
	return fmt.Errorf("cannot read the task: no such file as %s; check the path, or give the task itself with -p, as in `ralph-fanout loop -p %s`", text.Name(text.Head(argument, 200)), example)
}

func readTaskFile(path string) (string, error) {
	task, err := ReadPrompt(path)
	if err == nil && strings.TrimSpace(task) == "" {
		err = fmt.Errorf("the task %s is empty; describe the change to make", text.Name(path))
	}
	return task, err
}

func (t taskSource) Name() (slug, branch string) {
	slug = cmp.Or(planner.Slug(strings.TrimSuffix(filepath.Base(t.unit.ID), filepath.Ext(t.unit.ID))), "task")
	return slug + "-" + text.Hash(t.unit.ID)[:4], "ralph/" + slug
}

func (t taskSource) Plan(context.Context, *state.Run, string) (planner.Plan, error) {
	u := t.unit
	u.Gates = nil // the run finds them in its prompt, where --gate can replace them
	return planner.Plan{Units: []planner.Unit{u}}, nil
}

func (taskSource) Kind(planner.Unit) state.Kind { return state.Loop }
