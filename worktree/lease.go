package worktree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

var errTaken = errors.New("the worktree is in use")

// A record is what we remember of a slot between processes.
type record struct {
	Role Role `json:"role"`
	// Owner is set while the worktree holds edits that are not yet in git.
	Owner *Owner `json:"owner,omitempty"`
	// Installed is the commit whose manifests the dependencies were installed from.
	Installed string `json:"installed,omitempty"`
	// Setup is the user's set-up command that ran then.
	Setup string `json:"setup,omitempty"`
	// Steps are those of the set-up. Derived is the tree for which they made the paths in Outputs.
	Steps   []deps.Step `json:"steps,omitempty"`
	Derived string      `json:"derived,omitempty"`
	Outputs []string    `json:"outputs,omitempty"`
	// Provided are the untracked paths that provisioning made.
	Provided []string `json:"provided,omitempty"`
	// Fingerprints say how each of them was at the time Fingerprinted.
	Fingerprints  map[string]uint64 `json:"fingerprints,omitempty"`
	Fingerprinted int64             `json:"fingerprinted,omitempty"`
	// Copied are those of them that the user asked to have copied.
	Copied []string `json:"copied,omitempty"`
	// Manual is set when the worktree is a person's, and ManualName is its folder's.
	Manual     *Manual `json:"desk,omitempty"`
	ManualName string  `json:"desk_name,omitempty"`
}

// A lease is the lock on a slot, and the record kept in the lock's file. Every
// process that works in the slot inherits the file, so the lock is held until
// the last of them is dead.
type lease struct {
	record
	number int
	file   *os.File
	size   int
}

func leasePath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%d.lock", number))
}

// tryLease locks a slot, or returns errTaken.
func tryLease(dir string, number int) (*lease, error) {
	file, err := os.OpenFile(leasePath(dir, number), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errTaken
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	content, err := io.ReadAll(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &lease{record: parseRecord(content), number: number, file: file, size: len(content)}, nil
}

// parseRecord takes a record that cannot be read for that of a new slot.
func parseRecord(content []byte) record {
	var r record
	if exact.Unmarshal(content, &r) != nil {
		return record{}
	}
	return r
}

// save pads the record to its former length, so that one write replaces it whole.
func (l *lease) save() error {
	content, err := exact.Marshal(l.record)
	if err != nil {
		return err
	}
	for len(content) < l.size {
		content = append(content, ' ')
	}
	l.size = len(content)
	_, err = l.file.WriteAt(content, 0)
	return err
}

func (l *lease) close() { l.file.Close() }
