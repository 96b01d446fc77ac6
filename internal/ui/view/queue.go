package view

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// noticeableWait is long enough to be worth a change of flags.
const noticeableWait = 10 * time.Second

// queueWait is for how long most workers were free while units waited to land, if that was most of elapsed, and else 0.
func queueWait(backlog []time.Duration, workers int, elapsed time.Duration) time.Duration {
	var wait time.Duration
	for running, d := range backlog {
		if 2*running < workers {
			wait += d
		}
	}
	if wait < noticeableWait || 2*wait < elapsed {
		return 0
	}
	return wait
}

// QueueWait says that the merge queue is what the run's latest process has waited for, and what helps. Otherwise it is "".
func QueueWait(r *state.Run) string {
	elapsed := r.Updated.Sub(r.Started)
	if r.Settled.After(r.Started) { // a hook or an answer may have come since
		elapsed = r.Settled.Sub(r.Started)
	}
	wait := queueWait(r.Backlog, count(r, "jobs"), elapsed)
	if wait == 0 {
		return ""
	}
	remedy := "--merge-jobs N runs N verifications at once, if your gates can run side by side."
	if jobs := MergeJobs(r); r.Culprits == 0 {
		remedy = "While it sends no unit back, a higher --merge-jobs helps only with gates that run for each unit."
	} else if jobs > 1 {
		remedy = fmt.Sprintf("Raise --merge-jobs from %d if this machine has cores to spare.", jobs)
	}
	return fmt.Sprintf("The run waited for the merge queue for %s of %s. %s", text.Duration(wait), text.Duration(elapsed), remedy)
}

// MergeJobs is how many verifications the run's latest process may have at once on its machine.
func MergeJobs(r *state.Run) int { return count(r, "merge-jobs") }

// count is a setting that is at least 1, also in a run from before it existed.
func count(r *state.Run, key string) int {
	n, _ := strconv.Atoi(r.Start.Settings[key])
	return max(n, 1)
}

// MergerAction is the gate that the merger is at, in a verification of its own or outside one.
func (l Live) MergerAction() string {
	for _, v := range l.Verifications {
		if v.Kind == state.Verifying && GateOf(v) != "" {
			return GateOf(v)
		}
	}
	return l.Merger.Action
}

// JobsNote is "3 of 8 busy, and 2 on the fleet: 1 verifying, 4 screening 60 units", or "" if none is at work or the run has only one.
func JobsNote(r *state.Run, live Live) string {
	if len(live.Verifications) == 0 || MergeJobs(r) == 1 {
		return ""
	}
	var here, verifying, screening, screened int
	for _, v := range live.Verifications {
		if v.Job > 0 {
			here++
		}
		if v.Kind == state.Screening {
			screening, screened = screening+1, screened+v.Count
		} else {
			verifying++
		}
	}
	note := fmt.Sprintf("%d of %d busy", here, MergeJobs(r))
	if away := len(live.Verifications) - here; away > 0 {
		note += fmt.Sprintf(", and %d on the fleet", away)
	}
	var doing []string
	if verifying > 0 {
		doing = append(doing, fmt.Sprintf("%d verifying", verifying))
	}
	if screening > 0 {
		doing = append(doing, fmt.Sprintf("%d screening %s", screening, subject(screened)))
	}
	return note + ": " + strings.Join(doing, ", ")
}

func subject(units int) string {
	if units == 0 {
		return "the tip"
	}
	return text.Count(units, "unit")
}

// Purpose is "screening 12 units".
func Purpose(v state.Verification) string { return text.Line(string(v.Kind)) + " " + subject(v.Count) }

// GateOf is the latest gate that v has started, or "".
func GateOf(v state.Verification) string {
	if len(v.Gates) == 0 {
		return ""
	}
	return text.Line(v.Gates[len(v.Gates)-1].Command)
}

// ByJob orders verifications by their jobs, with a fleet's last.
func ByJob(a, b state.Verification) int {
	return cmp.Compare(cmp.Or(a.Job, math.MaxInt), cmp.Or(b.Job, math.MaxInt))
}

// JobLine is "job 2: screening 12 units (a, b, c, …), 4s: make test".
func JobLine(v state.Verification, now time.Time) string {
	const most = 3
	where := fmt.Sprintf("job %d", v.Job)
	if v.Job == 0 {
		where = cmp.Or(text.Line(v.Machine), "fleet")
	}
	line := where + ": " + Purpose(v)
	if named := v.Units[:min(len(v.Units), most)]; len(named) < v.Count {
		line += " (" + text.List(named) + ", …)"
	} else if v.Count > 0 {
		line += " (" + text.List(named) + ")"
	}
	line += ", " + text.Duration(max(0, now.Sub(v.Started)).Truncate(time.Second))
	return strings.TrimSuffix(line+": "+GateOf(v), ": ")
}

// VerificationStatus is a verification in flight.
type VerificationStatus struct {
	Kind string `json:"kind"`
	// Job is absent on a fleet.
	Job     int    `json:"job,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Units are the first few of Count.
	Units   []string  `json:"units"`
	Count   int       `json:"count"`
	Gate    string    `json:"gate,omitempty"`
	Started time.Time `json:"started"`
}

func verifications(live Live) (all []VerificationStatus) {
	for _, v := range live.Verifications {
		all = append(all, VerificationStatus{string(v.Kind), v.Job, v.Machine, append([]string{}, v.Units...), v.Count, GateOf(v), v.Started})
	}
	return all
}
