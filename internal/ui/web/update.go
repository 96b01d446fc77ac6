package web

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// An update brings a page to revision Rev. page/types.d.ts mirrors these types.
// Times are Unix milliseconds.
type update struct {
	Rev int `json:"rev"`
	// Whole says that it replaces what the page has.
	Whole bool  `json:"whole"`
	Head  head  `json:"head"`
	Units []row `json:"units"`
	Jobs  []bar `json:"jobs"`
	// Former are the units that have left the plan after an attempt. They come with a Whole.
	Former []row `json:"former,omitempty"`
	// Verifications have ended, and the head has those in flight.
	Verifications []verification `json:"verifications"`
	// Causes and Remarks are nil when they have not changed.
	Causes  []cause  `json:"causes"`
	Remarks *remarks `json:"remarks"`
}

// A head is what is small enough to send every time.
type head struct {
	Branch   string          `json:"branch"`
	Command  string          `json:"command"`
	State    state.RunState  `json:"state"`
	Headline string          `json:"headline"`
	Notes    []string        `json:"notes,omitempty"`
	Steps    []step          `json:"steps,omitempty"`
	Causes   int             `json:"causes"`
	Now      int64           `json:"now"`
	Usage    worker.Usage    `json:"usage"`
	Budget   float64         `json:"budget,omitempty"`
	Forecast *state.Forecast `json:"forecast"`
	Workers  []activity      `json:"workers,omitempty"`
	Merger   *activity       `json:"merger"`
	// Lacks is what Usage leaves out.
	Lacks []string `json:"lacks,omitempty"`
	// Verifications are in flight.
	Verifications []verification `json:"verifications,omitempty"`
	shipping
}

// shipping is what `pr --split` has recorded, outside the journal.
type shipping struct {
	Shards      []shard `json:"shards,omitempty"`
	ShardCounts string  `json:"shardCounts,omitempty"`
	problem     string
}

type shard struct {
	Branch string           `json:"branch"`
	Name   string           `json:"name"`
	Units  int              `json:"units"`
	State  state.ShardState `json:"state"`
	Reason string           `json:"reason"`
	URL    string           `json:"url"`
}

type step struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

type activity struct {
	Unit    int    `json:"unit"`
	Stage   string `json:"stage"`
	Action  string `json:"action"`
	Machine string `json:"machine,omitempty"`
	Since   int64  `json:"since"`
}

type row struct {
	Index   int             `json:"index"`
	ID      string          `json:"id"`
	Title   string          `json:"title,omitempty"`
	State   state.UnitState `json:"state"`
	Reason  string          `json:"reason,omitempty"`
	Machine string          `json:"machine,omitempty"`
	Cause   int             `json:"cause,omitempty"`
	Needs   []int           `json:"needs,omitempty"`
	History []bar           `json:"history,omitempty"`
	errorText
}

// A bar is an attempt, or a job of the merger.
type bar struct {
	Start int64 `json:"start"`
	// End is 0 while it lasts.
	End int64 `json:"end"`
	// CutShort says that End is only when it was last seen.
	CutShort bool `json:"cutShort,omitempty"`
	// Label is an attempt's outcome or a job's stage.
	Label      string  `json:"label"`
	Cost       float64 `json:"cost,omitempty"`
	Incomplete bool    `json:"incomplete,omitempty"`
	Tokens     int64   `json:"tokens,omitempty"`
	Spans      []span  `json:"spans,omitempty"`
}

// A verification is a bar in the lane of its Job, which is 0 on a fleet.
type verification struct {
	bar
	Kind    state.VerificationKind `json:"kind"`
	Job     int                    `json:"job"`
	Machine string                 `json:"machine,omitempty"`
	// Units are the indexes of some or all of the Count.
	Units   []int                     `json:"units,omitempty"`
	Count   int                       `json:"count"`
	Outcome state.VerificationOutcome `json:"outcome,omitempty"`
	Reason  string                    `json:"reason,omitempty"`
}

// A span begins At milliseconds into its bar, and lasts until the next.
type span struct {
	Stage   worker.Stage `json:"stage"`
	At      int64        `json:"at"`
	Command string       `json:"command,omitempty"`
}

type cause struct {
	Name    string `json:"name"`
	Number  int    `json:"number"`
	Count   int    `json:"count"`
	Gate    string `json:"gate"`
	Summary string `json:"summary"`
	Unit    string `json:"unit"`
	Example string `json:"example"`
	Retry   string `json:"retry"`
}

func (f *feed) head() head {
	r, live := f.run, view.ReadLive(f.store, f.run)
	h := head{Branch: text.Name(r.Branch), Command: r.Start.Source.Command, State: r.State, Headline: view.Headline(r),
		Causes: f.causeCount, Now: time.Now().UnixMilli(), Usage: r.Usage, Lacks: f.lacks, Forecast: r.Forecast, shipping: f.shipping}
	h.Budget, _ = strconv.ParseFloat(r.Start.Settings["budget"], 64) // 0 is none
	notes := []string{r.Detail, live.Warning, view.Waiting(r.Wait), live.Idle.Line(), view.QueueWait(r), view.Windows(r, live), view.Rungs(r), f.shipping.problem}
	if f.abandoned {
		notes = append(notes, "The run's process was killed or crashed. Its work is kept.")
	}
	for _, o := range r.Outside {
		notes = append(notes, o.String())
	}
	for _, note := range notes {
		if note != "" {
			h.Notes = append(h.Notes, text.Clean(note))
		}
	}
	for _, s := range view.NextSteps(r) {
		// The page shows failures itself.
		if r.State != state.Active && !strings.HasPrefix(s.Command, view.Command(r, "logs")) {
			h.Steps = append(h.Steps, step(s))
		}
	}
	for _, u := range r.Running {
		if a, ok := live.Workers[u.ID]; ok {
			h.Workers = append(h.Workers, newActivity(f.index[u], a))
		}
	}
	if live.Merger.Stage != "" {
		h.Merger = new(newActivity(-1, live.Merger))
	}
	for _, v := range live.Verifications {
		h.Verifications = append(h.Verifications, f.verification(v))
	}
	return h
}

func (f *feed) readShards() shipping {
	shards, err := view.ReadShards(f.store, f.run)
	if err != nil {
		return shipping{problem: err.Error()}
	}
	var all shipping
	for _, s := range shards {
		all.Shards = append(all.Shards, shard{text.Name(s.Branch), s.Name, len(s.Units), s.State, text.Head(s.Reason, 300), s.URL})
	}
	if len(shards) > 0 {
		all.ShardCounts = view.ShardCounts(shards)
	}
	return all
}

func newActivity(unit int, a view.Activity) activity {
	return activity{unit, a.Stage, text.Line(a.Action), text.Line(a.Machine), a.Since.UnixMilli()}
}

func (f *feed) row(i int) row {
	u := f.units[i]
	r := row{Index: i, ID: text.Name(u.ID), Title: text.Line(u.Title), State: u.State, Reason: text.Head(text.Line(u.Reason), 300), Cause: f.causeOf[u],
		Machine: view.Live{}.Machine(u), errorText: newErrorText(u, len(f.causeOf))}
	for _, need := range u.Needs() {
		r.Needs = append(r.Needs, f.index[need])
	}
	r.History = attemptBars(u)
	return r
}

// formerRow is that of a unit which has left the plan. Its index follows those of the plan.
func (f *feed) formerRow(i int) row {
	u := f.former[i]
	r := row{Index: len(f.units) + i, ID: text.Name(u.ID), Title: text.Line(u.Title), State: u.State, Reason: "removed from the plan", History: attemptBars(u)}
	if u.State == state.Pending {
		r.State = state.Abandoned
	}
	return r
}

func attemptBars(u *state.Unit) (bars []bar) {
	for _, a := range u.History {
		b := bar{Start: a.Started.UnixMilli(), End: a.Ended.UnixMilli(), Label: string(cmp.Or(a.Outcome, worker.Interrupted)), CutShort: a.CutShort,
			Cost: a.Dollars(), Tokens: a.InputTokens + a.OutputTokens, Incomplete: a.Incomplete}
		if a.Ended.IsZero() {
			b.End, b.Label = 0, string(state.Running)
		} else if a.Conflicted {
			b.Label = "conflict"
		}
		for _, s := range a.Spans {
			b.Spans = append(b.Spans, span{Stage: s.Stage, At: s.Start.Sub(a.Started).Milliseconds(), Command: text.Line(s.Command)})
		}
		bars = append(bars, b)
	}
	return bars
}

func (f *feed) verification(v state.Verification) verification {
	shown := verification{bar: jobBar(state.MergerJob{Stage: view.Purpose(v), Started: v.Started, Ended: v.Ended, Gates: v.Gates}),
		Kind: v.Kind, Job: v.Job, Machine: text.Line(v.Machine), Count: v.Count, Outcome: v.Outcome, Reason: text.Line(v.Reason)}
	if v.Ended.IsZero() {
		shown.End = 0
	}
	for _, id := range v.Units {
		if i, planned := f.index[f.run.Unit(id)]; planned {
			shown.Units = append(shown.Units, i)
		}
	}
	return shown
}

func jobBar(job state.MergerJob) bar {
	b := bar{Start: job.Started.UnixMilli(), End: job.Ended.UnixMilli(), Label: job.Stage}
	for _, g := range job.Gates {
		b.Spans = append(b.Spans, span{Stage: worker.StageGate, At: g.At.Sub(job.Started).Milliseconds(), Command: g.Command})
	}
	return b
}
