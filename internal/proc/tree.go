package proc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a row of the system's process table.
type process struct {
	pid, parent, session int
	started              int64 // tells apart processes that had the same pid
	zombie               bool
}

// A processTree follows one command's descendants through readings of the process
// table. A process belongs if it did before, if its parent does, or if it is
// in the session of one that does. The last is safe because the command starts
// a session, and sessions are entered only by birth.
type processTree struct {
	guardian int           // All children of this process belong; -1 for none.
	known    map[int]int64 // pid to start time
	sessions map[int]bool
}

func newProcessTree(leader, guardian int) *processTree {
	return &processTree{guardian: guardian, sessions: map[int]bool{leader: true}}
}

// members reads the process table and returns those that belong.
func (f *processTree) members() []process {
	table, err := processTable()
	if err != nil {
		return nil // What we know is kept for the next reading.
	}
	return f.update(table)
}

func (f *processTree) update(table []process) []process {
	// Both sets are rebuilt, since the id of whatever has ended may be given to
	// a stranger.
	known, sessions := map[int]int64{}, map[int]bool{}
	var members []process
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			if _, done := known[p.pid]; done {
				continue
			}
			started, seen := f.known[p.pid]
			_, ourChild := known[p.parent]
			if seen && started == p.started || ourChild || p.parent == f.guardian ||
				f.sessions[p.session] || sessions[p.session] {
				known[p.pid] = p.started
				if p.session > 0 && p.session != f.guardian {
					sessions[p.session] = true
				}
				members = append(members, p)
				grew = true
			}
		}
	}
	f.known, f.sessions = known, sessions
	return members
}

func (f *processTree) alive() bool {
	return slices.ContainsFunc(f.members(), func(p process) bool { return !p.zombie })
}

func (f *processTree) signal(sig unix.Signal) {
	for _, p := range f.members() {
		// A process that has just ended needs no signal, and one that we may not
		// signal stays alive for the caller to see.
		_ = unix.Kill(p.pid, sig)
		_ = unix.Kill(p.pid, unix.SIGCONT) // A stopped process handles nothing.
	}
}

// killSession kills what can still be traced to a command whose helper died.
func killSession(leader int) {
	f := newProcessTree(leader, -1)
	for start := time.Now(); f.alive() && time.Since(start) < killGrace; time.Sleep(sweepInterval) {
		f.signal(unix.SIGKILL)
	}
}
