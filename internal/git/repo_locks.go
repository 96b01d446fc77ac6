package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// notePrefix begins the name of a file that lists the locks which a git process of ours may hold.
	notePrefix = "locks-"
	// lockWindow is how long after its note a lock can still be that process's.
	lockWindow = 5 * time.Minute
	// staleLockAge is twice as long as git itself waits for a lock on refs.
	staleLockAge = 2 * time.Second
)

func (r *Repo) tempDir() string { return filepath.Join(r.StateDir(), "tmp") }

// createLocked makes a temporary file that is locked while it is open, which tells it from a dead process's.
func createLocked(dir, prefix string) (*os.File, error) {
	for {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
		file, err := os.CreateTemp(dir, prefix)
		if err != nil {
			return nil, err
		}
		if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if _, err := os.Stat(file.Name()); err == nil {
			return file, nil
		}
		file.Close() // a RemoveStale came before the lock
	}
}

// takingLocks runs do, whose git process takes locks that it shares with the
// user's. Git's locks name no owner, so a note stays for RemoveStale unless do succeeds.
func (r *Repo) takingLocks(locks []string, do func() error) error {
	note, err := createLocked(r.tempDir(), notePrefix)
	if err != nil {
		return err
	}
	defer note.Close()
	if _, err := note.WriteString(terminated(locks)); err != nil {
		return err
	}
	if err := note.Sync(); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	_ = os.Remove(note.Name()) // or the next RemoveStale does
	return nil
}

// RemoveStale removes the temporary files of our dead processes, and the locks on refs
// that their git left. A lock that stays is reported by the git that meets it.
func (r *Repo) RemoveStale() {
	entries, _ := os.ReadDir(r.tempDir()) // absent before the first run
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(r.tempDir(), entry.Name()))
		if err != nil {
			continue
		}
		if info, err := file.Stat(); err == nil && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			if strings.HasPrefix(entry.Name(), notePrefix) {
				locks, _ := os.ReadFile(file.Name())
				for _, lock := range fields(string(locks)) {
					removeStaleLock(lock, info.ModTime())
				}
			}
			_ = os.Remove(file.Name())
		}
		file.Close()
	}
}

// removeStaleLock removes a lock that was made just after noted and that no live git lets go of.
func removeStaleLock(lock string, noted time.Time) {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		info, err := os.Stat(lock)
		if err != nil || info.ModTime().Before(noted) || info.ModTime().After(noted.Add(lockWindow)) || time.Since(began) > 2*staleLockAge {
			return
		}
		if time.Since(info.ModTime()) > staleLockAge {
			_ = os.Remove(lock)
			return
		}
	}
}

// branchLocks are the locks on refs that moving a branch takes. The index's is
// not among them: the user's `git commit` holds it for as long as their editor is open.
func (r *Repo) branchLocks(branch, gitDir string) []string {
	locks := []string{filepath.Join(r.CommonDir, "refs", "heads", branch+".lock")}
	if gitDir != "" {
		locks = append(locks, filepath.Join(gitDir, "HEAD.lock"))
	}
	return locks
}

// packedLocks are the files that deleting any ref takes.
func (r *Repo) packedLocks() []string {
	return []string{filepath.Join(r.CommonDir, "packed-refs.lock"), filepath.Join(r.CommonDir, "packed-refs.new")}
}
