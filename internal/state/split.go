package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

// A Split is how a run is shipped in several requests. It is a file of its own beside
// the journal, since `pr` writes it while another process may be driving the run.
type Split struct {
	// By is "owner" or "dir", and "" for a run that is not split.
	By       string `json:"by"`
	MaxFiles int    `json:"max_files"`
	MaxOpen  int    `json:"max_open"`
	// These are the flags of `pr` that a later one keeps.
	Remote string `json:"remote,omitempty"`
	Into   string `json:"into,omitempty"`
	Base   string `json:"base,omitempty"`
	Forge  string `json:"forge,omitempty"`
	Title  string `json:"title,omitempty"`
	Draft  bool   `json:"draft,omitempty"`
	// Made counts the shards that there have ever been, so that no branch's name is used twice.
	Made int `json:"made"`
	// Shards are oldest first.
	Shards []*Shard `json:"shards"`
}

// A ShardState is how far a shard's request is.
type ShardState string

// The states of a shard.
const (
	ShardWaiting ShardState = "waiting" // it has no request yet
	ShardOpen    ShardState = "open"
	ShardMerged  ShardState = "merged"
	ShardClosed  ShardState = "closed"
)

// A Shard is the part of a run that one request holds.
type Shard struct {
	Branch string `json:"branch"`
	// Name is for people: its owners, its folder or its step.
	Name   string   `json:"name"`
	Owners []string `json:"owners,omitempty"`
	Units  []string `json:"units,omitempty"`
	// Changes name its commits in a way that outlasts a rebase.
	Changes []string `json:"changes,omitempty"`
	// Step is Before or After for the shard of such a step.
	Step Kind `json:"step,omitempty"`

	// State is as the latest `pr` found it.
	State ShardState `json:"state"`
	// Reason is one line: why it waits, or why its open request is not up to date.
	Reason string `json:"reason,omitempty"`
	URL    string `json:"url,omitempty"`

	// Pushed is what we last put on the remote, and Body a digest of the text that we gave its request.
	Pushed ShardVersion `json:"pushed,omitzero"`
	Body   string       `json:"body,omitempty"`
	// Trial is the latest run of its gates. It is stored before its commit is pushed.
	Trial ShardTrial `json:"trial,omitzero"`
}

// A ShardVersion is a tip of a shard's branch, and what it holds.
type ShardVersion struct {
	Commit  string   `json:"commit"`
	Units   []string `json:"units,omitempty"`
	Changes []string `json:"changes,omitempty"`
}

// A ShardTrial is what the gates made of a shard by itself.
type ShardTrial struct {
	ShardVersion
	// Key is a digest of the base, the changes and the gates.
	Key string `json:"key"`
	// Failure is "" if they passed.
	Failure string `json:"failure,omitempty"`
}

func (s Store) splitPath(id string) string { return filepath.Join(s.Dir(id), "shards.json") }

// ReadSplit returns a run's shards. It needs no lock.
func (s Store) ReadSplit(id string) (split Split, err error) {
	content, err := os.ReadFile(s.splitPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return split, nil
	} else if err != nil {
		return split, err
	}
	if err := exact.Unmarshal(content, &split); err != nil {
		return Split{}, fmt.Errorf("%s is damaged (%w); restore it, or remove it and close the run's open requests", s.splitPath(id), err)
	}
	return split, nil
}

// WriteSplit replaces a run's shards, durably and at once. The caller holds LockRequests.
func (s Store) WriteSplit(id string, split Split) error {
	crashpoint.At(crashpoint.File)
	defer crashpoint.At(crashpoint.File)
	content, err := exact.Marshal(split)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.splitPath(id), content, 0o600, renameio.WithTempDir(s.Dir(id)))
}

// LockRequests makes this process the only `pr` of a run, until it calls unlock.
func (s Store) LockRequests(id string) (unlock func() error, err error) {
	lock := flock.New(filepath.Join(s.Dir(id), "requests.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("another `ralph-fanout pr` is at work on this run; wait for it to end")
	}
	return lock.Close, nil
}
