package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// whichRun is the flag of the commands that read a run.
type whichRun struct {
	Branch string `placeholder:"NAME" help:"The run's branch (default: the latest run)."`
}

// A workspace is the repository around the current folder, and its settings.
type workspace struct {
	*git.Repo
	store    state.Store
	settings config.Resolved
}

func openWorkspace(ctx context.Context, flags config.Layer) (*workspace, error) {
	repo, manual, err := setup.Here(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(repo.Root, flags)
	settings.Branch = cmp.Or(settings.Branch, manual.Branch)
	return &workspace{Repo: repo, store: state.Store(repo.StateDir()), settings: settings}, err
}

// openRun reads the run that the flags name. The caller must close the workspace.
func openRun(ctx context.Context, flags config.Layer) (*workspace, *state.Run, error) {
	w, err := openWorkspace(ctx, flags)
	if err != nil {
		return nil, nil, err
	}
	found, err := w.store.Find(w.settings.Branch)
	if err != nil {
		return nil, nil, err
	}
	r, err := w.store.Read(found)
	return w, r, err
}

func (w *workspace) unit(r *state.Run, name string) (*state.Unit, error) {
	units, err := r.Select([]string{name}, w.Prefix)
	if err != nil {
		return nil, err
	}
	return state.One(name, units)
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
