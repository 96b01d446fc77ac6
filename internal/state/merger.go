package state

import "time"

// A MergerJob is one thing that the merger did. Only views read it.
type MergerJob struct {
	// Stage is "baseline", "landing 3 units" and so on.
	Stage   string    `json:"stage"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Each of Gates lasts until the next, or the job's end.
	Gates []GateStart `json:"gates,omitempty"`
}

// A GateStart is a gate beginning to run.
type GateStart struct {
	Command string    `json:"command"`
	At      time.Time `json:"at"`
}

// noteBacklog accounts for the time since the last event.
func (r *Run) noteBacklog(now time.Time) {
	n := len(r.Running)
	if r.State != Active || len(r.Queue) <= n {
		return
	}
	for len(r.Backlog) <= n {
		r.Backlog = append(r.Backlog, 0)
	}
	r.Backlog[n] += now.Sub(r.Updated)
}
