package state

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Store is the folder that holds a repository's runs.
type Store string

// Dir is the folder of one run.
func (s Store) Dir(id string) string { return filepath.Join(string(s), "runs", id) }

// Journal is the path of a run's journal.
func (s Store) Journal(id string) string { return filepath.Join(s.Dir(id), "journal.jsonl") }

// Summary is the path of the account that a run leaves when it stops.
func (s Store) Summary(id string) string { return filepath.Join(s.Dir(id), "summary.md") }

// Output is the path of what a detached run prints.
func (s Store) Output(id string) string { return filepath.Join(s.Dir(id), "output.log") }

// Live is the path of what a run is doing at this moment.
func (s Store) Live(id string) string { return filepath.Join(s.Dir(id), "live.json") }

// Logs is the folder of a run's logs.
func (s Store) Logs(id string) logfile.Dir { return logfile.Dir(filepath.Join(s.Dir(id), "logs")) }

// Findings is the folder of the findings of a run's ratchets on its latest trees.
func (s Store) Findings(id string) string { return filepath.Join(s.Dir(id), "findings") }

// List returns the runs, the one that was last written to first.
func (s Store) List() ([]Open, error) {
	entries, err := os.ReadDir(filepath.Join(string(s), "runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []Open
	written := map[string]time.Time{}
	for _, entry := range entries {
		file, err := os.Open(s.Journal(entry.Name()))
		if err != nil {
			continue // it was refused before its first record
		}
		var first Event
		info, err := file.Stat()
		if err == nil && json.NewDecoder(bufio.NewReader(file)).Decode(&first) == nil && first.Open != nil {
			runs, written[first.Open.ID] = append(runs, *first.Open), info.ModTime()
		}
		file.Close()
	}
	slices.SortStableFunc(runs, func(a, b Open) int { return written[b.ID].Compare(written[a.ID]) })
	return runs, nil
}

// Find returns the latest run on branch, or on any when branch is "".
func (s Store) Find(branch string) (Open, error) {
	runs, err := s.List()
	if err != nil {
		return Open{}, err
	}
	var branches []string
	for _, run := range runs {
		if branch == "" || run.Branch == branch {
			return run, nil
		}
		if !slices.Contains(branches, run.Branch) {
			branches = append(branches, run.Branch)
		}
	}
	if len(runs) == 0 {
		return Open{}, errors.New("this repository has no run yet; start one with `ralph-fanout migrate PATTERN`, `run` or `loop`")
	}
	return Open{}, fmt.Errorf("no run is on the branch %s; there are runs on %s", text.Name(branch), text.List(branches))
}

// Read folds a run for a reader. One whose process has died is Interrupted.
func (s Store) Read(run Open) (*Run, error) {
	r := New()
	if _, err := s.CatchUp(run, &Journal{path: s.Journal(run.ID)}, r); err != nil {
		return nil, err
	}
	return r, nil
}

// CatchUp folds into r what is new in its journal, for a reader. One whose process has died is then Interrupted.
func (s Store) CatchUp(run Open, journal *Journal, r *Run) ([]Change, error) {
	// Asked on both sides of the read, since a driver may start or finish during it.
	live := s.Driven(run)
	changes, err := journal.Follow(r)
	if err == nil && r.State == Active && !live && !s.Driven(run) {
		r.Abandon()
	}
	return changes, err
}

// Abandon shows, for a reader, a run whose process has died.
func (r *Run) Abandon() {
	r.Stop = Stop{State: Interrupted}
	for _, u := range slices.Clone(r.Running) {
		// The journal learns what a model had used only when the run is carried on.
		a := u.Last()
		if a.ByModel() {
			a.Incomplete, r.Incomplete = true, true
		}
		a.cutShort()
		r.enter(u, Pending, "interrupted", CauseInterrupted, true)
	}
}
