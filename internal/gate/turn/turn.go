// Package turn lets a gate run while no other does, and tells a gate whether it
// did. It uses file locks, since agents' check scripts are processes of their own.
package turn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const (
	// runningFile is locked by every running gate: shared, unless it is to be alone.
	runningFile = ".gates-running"
	// queueFile is locked by the gate that is next, so that those who share cannot keep it waiting for ever.
	// It grows by a byte as each starts.
	queueFile = ".gates-queue"
	// serialFile is written when gates turn out to collide.
	serialFile = ".gates-serial"
)

// A Queue is one party's view of the gates that share Dir. The zero value never waits.
type Queue struct {
	Dir string
	// Serial runs each of this party's gates alone. So does a call of Serialize after Since.
	Serial bool
	Since  time.Time
}

// Create makes the files in dir, so that a sandbox need only read them.
func Create(dir string) error {
	for _, name := range []string{runningFile, queueFile} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_RDONLY, 0o600)
		if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}

// Serialize has the parties that have begun by now run their gates alone.
func (q Queue) Serialize() error {
	return os.WriteFile(filepath.Join(q.Dir, serialFile), []byte{'\n'}, 0o600)
}

// IsSerial reports whether this party's gates run alone.
func (q Queue) IsSerial() bool {
	info, err := os.Stat(filepath.Join(q.Dir, serialFile))
	return q.Serial || err == nil && info.ModTime().After(q.Since)
}

// Readable reports whether this process may use the queue.
func (q Queue) Readable() bool {
	file, err := os.Open(filepath.Join(q.Dir, runningFile))
	return err == nil && file.Close() == nil
}

// An Exec runs a process.
type Exec = func(context.Context, proc.Spec) (proc.Exit, error)

// A Turn is one gate's place in a Queue.
type Turn struct {
	Queue
	Alone bool
	// OnWait and OnStart, if set, are called before and after it has to wait.
	OnWait, OnStart func()
	// Crowded is set if another gate ran meanwhile.
	Crowded bool
}

// Around returns an exec that runs its process in this turn.
func (t *Turn) Around(exec Exec) Exec {
	if t.Dir == "" {
		return exec
	}
	return func(ctx context.Context, spec proc.Spec) (proc.Exit, error) {
		running := flock.New(filepath.Join(t.Dir, runningFile))
		started, err := t.enter(ctx, running)
		if err != nil {
			return proc.Exit{}, fmt.Errorf("wait for a turn to run a gate: %w", err)
		}
		defer running.Close()
		exit, err := exec(ctx, spec)
		t.Crowded = t.Crowded || t.started() != started
		return exit, err
	}
}

// enter locks running, and returns how many gates have started, with this one.
func (t *Turn) enter(ctx context.Context, running *flock.Flock) (started int64, err error) {
	queue := flock.New(filepath.Join(t.Dir, queueFile))
	if err := t.lock(ctx, queue, queue.TryLock, queue.Lock); err != nil {
		return 0, err
	}
	defer queue.Close()
	if t.Alone || t.IsSerial() {
		err = t.lock(ctx, running, running.TryLock, running.Lock)
	} else {
		// Nobody else can start while we hold the queue.
		free, tryErr := running.TryLock()
		if err = errors.Join(tryErr, running.Unlock()); err == nil {
			waited := false
			err = t.lock(ctx, running, running.TryRLock, func() error { waited = true; return running.RLock() })
			t.Crowded = t.Crowded || err == nil && !free && !waited
		}
	}
	if err != nil {
		return 0, err
	}
	// A sandbox may forbid this, and its gate then goes unnoticed by those that started earlier.
	if file, err := os.OpenFile(queue.Path(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.WriteString(".")
		file.Close()
	}
	return t.started(), nil
}

func (t *Turn) started() int64 {
	info, err := os.Stat(filepath.Join(t.Dir, queueFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

// lock takes a lock at once, or else waits for it until the context ends.
func (t *Turn) lock(ctx context.Context, file *flock.Flock, try func() (bool, error), wait func() error) error {
	if locked, err := try(); locked || err != nil {
		return err
	}
	if t.OnWait != nil {
		t.OnWait()
		defer t.OnStart()
	}
	done := make(chan error, 1)
	go func() { done <- wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		go func() { <-done; file.Close() }()
		return ctx.Err()
	}
}
