// Package check is the one script that an agent runs to check its work, and
// that serves as claude's Stop hook. The script starts our own binary again.
//
// The agent can write to the script's results, so a result from here saves time
// and proves nothing: the merger's run of the gates decides.
package check

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/flake"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/turn"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
)

// A Spec says what a script checks.
type Spec struct {
	// Worktree is the root, and Base the commit that the work is a change to.
	Worktree, Base string
	// Unit has its files as Base names them.
	Unit gate.Unit
	// Fix, Ratchets and Gates are templates with placeholders, in order.
	Fix, Ratchets, Gates []string
	// Comparisons are what ratchets are judged by, but for the Changes. The key is the command that ran on the base.
	Comparisons map[string]gate.Comparison
	// Inherited are further gates, already filled in.
	Inherited []gate.Gate
	// Drop are paths whose changes are no part of the work, and Provided the
	// untracked paths that provisioning made.
	Drop, Provided []string
	// Keep are the user's globs of caches.
	Keep []string
	// Derives is the part of the set-up that must run again before the gates, or "".
	Derives string
	// Detect puts the gates that the work itself implies before Gates.
	Detect bool
	// Timeout limits each command; zero means no limit.
	Timeout time.Duration
	// Queue is where its gates take turns with all others.
	Queue turn.Queue
	// Known is what has been seen of the gates, and Failure the signature of the unit's last failure.
	Known   flake.Record
	Failure string
}

// The files of a script's folder.
const (
	scriptFile = "check"
	specFile   = "spec"
	// resultsDir is all that a sandbox may write to: the Stop hook runs the script and its spec outside it.
	resultsDir  = "results"
	ownerFile   = "owner"   // locked by the process that installed the script
	busyFile    = "busy"    // locked, shared, by every live check
	runningFile = "running" // locked by the check whose commands run, until they are dead
)

// salt keeps runs apart, and others from guessing a name in a shared temp folder.
var salt = rand.Text()

var swept sync.Once

// Path is where this process installs the script for key: an absolute path that
// needs no quoting in a shell.
func Path(key string) string {
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil || !filepath.IsAbs(temp) || placeholder.Quote(temp) != temp {
		temp = "/tmp"
	}
	sum := sha256.Sum256([]byte(salt + key))
	return filepath.Join(temp, fmt.Sprintf("ralph-%x", sum[:6]), scriptFile)
}

// A Script is an installed check. It is safe for concurrent use.
type Script struct {
	dir   string
	setup setup
	owner *os.File

	mu     sync.Mutex
	closed bool
	last   memory // as of Close
}

// Install writes the script to Path(key). The caller must Close it.
func Install(key string, s Spec) (*Script, error) {
	gitDir, err := git.FindGitDir(context.Background(), s.Worktree)
	if err != nil {
		return nil, fmt.Errorf("install the check script: %w", err)
	}
	path := Path(key)
	script := &Script{dir: filepath.Dir(path), setup: setup{Spec: s, GitDir: gitDir, Script: path}}
	swept.Do(func() { removeAllAbandoned(filepath.Dir(script.dir)) })
	// Mkdir refuses whatever somebody else has put there, links included.
	err = os.Mkdir(script.dir, 0o700)
	if err == nil {
		if err = script.write(); err != nil {
			script.remove()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("install the check script: %w; set TMPDIR to a folder where programs can be written and run", err)
	}
	return script, nil
}

func (s *Script) write() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if s.owner, err = markInUse(s.dir); err != nil {
		return err
	}
	var spec bytes.Buffer // Unlike JSON, gob keeps file names that are not UTF-8.
	if err := gob.NewEncoder(&spec).Encode(s.setup); err != nil {
		return err
	}
	body := fmt.Sprintf("#!/bin/sh\nexec %s %s %s \"$@\"\n", placeholder.Quote(self), helperArg, s.dir)
	return errors.Join(
		os.Mkdir(s.Dir(), 0o700),
		os.WriteFile(filepath.Join(s.dir, specFile), spec.Bytes(), 0o400),
		os.WriteFile(filepath.Join(s.dir, busyFile), nil, 0o600),
		os.WriteFile(filepath.Join(s.dir, runningFile), nil, 0o600),
		os.WriteFile(s.Command(), []byte(body), 0o500),
		unix.Access(s.Command(), unix.X_OK), // the folder may be mounted noexec
	)
}

// Command is what the agent runs. It exits 0 if the gates pass.
func (s *Script) Command() string { return s.setup.Script }

// Dir is where the script keeps its results, so a sandbox should let it write there.
func (s *Script) Dir() string { return filepath.Join(s.dir, resultsDir) }

// Hook is the shell command for a Stop hook: it exits 2 with the failure on
// stderr to send the model back to work, and otherwise 0.
func (s *Script) Hook() string {
	// A crash exits 2 as well, and must not keep the model going.
	return fmt.Sprintf("%s %s; [ $? -ne %d ] || exit 2", s.Command(), hookArg, exitBlock)
}

// Busy reports whether a check is running now.
func (s *Script) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := lock(filepath.Join(s.dir, busyFile), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		unlock(file)
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}

// Passed reports whether these gates all passed on exactly this git tree, and what
// they printed. It still answers after Close.
func (s *Script) Passed(tree string, gates []gate.Gate) (output string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.last
	if !s.closed {
		known = loadMemory(s.Dir())
	}
	gates = gate.Distinct(gates)
	r := describe(gates, known.Verdicts.Find(tree, gates))
	return r.output, r.known && r.passed
}

// Close clears up after a check that was killed, and removes the script. Call it
// once the agent's processes are dead, and before the snapshot. Further calls do nothing.
func (s *Script) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	c := &checker{setup: s.setup, dir: s.Dir()}
	_ = c.recoverKilled(context.Background()) // at worst the litter stays, and the work is judged with it
	s.closed, s.last = true, loadMemory(s.Dir())
	s.remove()
}

func (s *Script) remove() {
	_ = git.RemoveAll(s.dir) // it is in the temp folder
	if s.owner != nil {
		unlock(s.owner)
	}
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// unlock does not rely on Close: a process being forked shares the file for a moment.
func unlock(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	file.Close()
}
