package state

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A Driver is the process that holds a branch's lock.
type Driver struct {
	PID   int       `json:"pid"`
	Run   string    `json:"run"`
	Since time.Time `json:"since"`
}

// BusyError says that another process is driving the branch.
type BusyError struct {
	Branch string
	Driver Driver
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("process %d has been driving %s since %s; wait for it, watch it with `ralph-fanout status`, or use another --branch",
		e.Driver.PID, e.Branch, e.Driver.Since.Local().Format(time.DateTime))
}

func (s Store) lockPath(branch string) string {
	sum := sha256.Sum256([]byte(branch))
	return filepath.Join(string(s), "locks", fmt.Sprintf("%x", sum[:8]))
}

// Lock makes this process the driver of a run's branch until the file is closed.
func (s Store) Lock(run Open) (*os.File, error) {
	path := s.lockPath(run.Branch)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
		// A reader holds the lock for an instant, and a killed driver's git until it has finished.
		driver, maxWait := s.driver(run.Branch), 500*time.Millisecond
		if driver.PID == 0 || errors.Is(unix.Kill(driver.PID, 0), unix.ESRCH) {
			maxWait = 30 * time.Second
		}
		if time.Since(began) > maxWait {
			err = &BusyError{Branch: run.Branch, Driver: driver}
			break
		}
	}
	if err == nil && !stillAtPath(file) { // `clean` removed it while we waited
		file.Close()
		return s.Lock(run)
	}
	if err == nil {
		err = errors.Join(file.Truncate(0), json.NewEncoder(file).Encode(Driver{PID: os.Getpid(), Run: run.ID, Since: time.Now()}))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (s Store) driver(branch string) Driver {
	var driver Driver
	content, _ := os.ReadFile(s.lockPath(branch))
	_ = json.Unmarshal(content, &driver) // empty while a new driver writes it
	return driver
}

// Driven reports whether a live process is driving the run.
func (s Store) Driven(run Open) bool {
	file, err := os.Open(s.lockPath(run.Branch))
	if err != nil {
		return false
	}
	defer file.Close()
	if unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
		return false
	}
	driver := s.driver(run.Branch)
	return driver.Run == run.ID && !errors.Is(unix.Kill(driver.PID, 0), unix.ESRCH)
}

// WhenIdle calls do with every branch's lock held, and then removes the locks.
// While any process drives a branch, it does nothing.
func (s Store) WhenIdle(do func() error) error {
	dir := filepath.Join(string(s), "locks")
	entries, _ := os.ReadDir(dir) // absent before the first run
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		defer file.Close()
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
			return nil
		}
	}
	err := do()
	for _, entry := range entries {
		err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
	}
	return err
}

// stillAtPath reports whether file is still the one at its path.
func stillAtPath(file *os.File) bool {
	open, err := file.Stat()
	now, _ := os.Stat(file.Name())
	return err == nil && os.SameFile(open, now)
}
