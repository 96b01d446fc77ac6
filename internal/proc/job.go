package proc

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// How long each signal gets to work.
	interruptGrace = 3 * time.Second
	terminateGrace = 1500 * time.Millisecond
	killGrace      = 5 * time.Second

	// abandonedGrace replaces the first two when our parent has died: nobody is
	// left to read a last report, and the next run is waiting for the lock.
	abandonedGrace = time.Second
	// stragglerGrace is what remains of the interrupt's once the command itself
	// has exited. A shell's background jobs ignore interrupts altogether.
	stragglerGrace = 250 * time.Millisecond

	// Without adoption, the process table is read this often while a command
	// runs. Only a process that leaves both its parent and its session between
	// two readings gets away.
	trackInterval = 100 * time.Millisecond
	// While a command is being ended, we look this often for what is left.
	sweepInterval = 25 * time.Millisecond
)

// A job is a command and its descendants, inside the helper.
type job struct {
	*helper
	pid    int
	tree   *processTree
	exited bool
	exit   Exit
}

func newJob(h *helper, pid int) *job {
	// The code stands if the command can be neither killed nor reaped.
	return &job{helper: h, pid: pid, tree: newProcessTree(pid, os.Getpid()), exit: Exit{Code: 128 + int(unix.SIGKILL)}}
}

// wait returns when the command has exited or has to be stopped.
func (j *job) wait(timeout time.Duration) {
	var expired, track <-chan time.Time
	if timeout > 0 {
		// Timers follow the monotonic clock, which stands still while the
		// machine sleeps, on Linux and macOS alike.
		expired = time.After(timeout)
	}
	if !j.adopts {
		track = time.Tick(trackInterval)
	}
	for !j.exited {
		select {
		case <-j.children:
			j.reap()
		case <-track:
			j.tree.members()
		case <-expired:
			j.reap()
			j.exit.TimedOut = !j.exited
			return
		case _, ok := <-j.requests:
			if !ok {
				j.requests = nil
			}
			j.reap()
			j.exit.Canceled = !j.exited
			return
		}
	}
}

// end stops whatever still runs, and reports whether it is all dead.
func (j *job) end() bool {
	if j.dead() {
		return true
	}
	// An agent answers an interrupt by reporting its cost.
	return !j.exited && j.stopWith(unix.SIGINT, interruptGrace) ||
		j.stopWith(unix.SIGTERM, terminateGrace) ||
		j.stopWith(unix.SIGKILL, killGrace)
}

// stopWith signals the whole tree and reports whether it died within grace.
func (j *job) stopWith(sig unix.Signal, grace time.Duration) bool {
	j.tree.signal(sig)
	start, sweep := time.Now(), time.Tick(sweepInterval)
	for !j.dead() {
		elapsed := time.Since(start)
		if sig == unix.SIGINT && j.exited {
			grace = min(grace, elapsed+stragglerGrace)
		}
		if sig != unix.SIGKILL && j.requests == nil {
			grace = min(grace, abandonedGrace)
		}
		if elapsed >= grace {
			return false
		}
		select {
		case <-j.children:
		case <-sweep:
			if sig == unix.SIGKILL {
				j.tree.signal(sig) // for those forked since the last look
			}
		case _, ok := <-j.requests:
			if !ok {
				j.requests = nil
			}
		}
	}
	return true
}

// dead reports whether nothing of the command is left. With adoption, having
// no children proves that, and the process table need not be read.
func (j *job) dead() bool {
	childless := j.reap()
	return childless && (j.adopts || !j.tree.alive())
}

// reap collects the children that have exited, and reports whether none remains.
func (j *job) reap() (childless bool) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return true
		case pid == 0:
			return false
		case pid == j.pid && !j.exited:
			j.exited, j.exit.Code = true, status.ExitStatus()
			if status.Signaled() {
				j.exit.Code = 128 + int(status.Signal())
			}
		}
	}
}
