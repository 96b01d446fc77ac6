package state

import (
	"time"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

// These records mirror worker's types, whose comments explain the fields.
// They are apart from them so that the public API cannot change the journal's format.

// A Result is what the journal keeps of a worker.Result.
type Result struct {
	Outcome   worker.Outcome    `json:"outcome"`
	Commit    string            `json:"commit,omitempty"`
	Paths     []string          `json:"paths,omitempty"`
	LeftOut   []string          `json:"left_out,omitempty"`
	Escaped   map[string]string `json:"escaped,omitempty"`
	LineEnds  map[string]string `json:"line_ends,omitempty"`
	AgentDone bool              `json:"agent_done,omitempty"`
	Unclaimed bool              `json:"unclaimed,omitempty"`
	Unsaved   bool              `json:"unsaved,omitempty"`
	Failure   Failure           `json:"failure,omitzero"`
	Question  string            `json:"question,omitempty"`
	Learnings []string          `json:"learnings,omitempty"`
	Notes     []string          `json:"notes,omitempty"`
	usage
	Windows   []window     `json:"windows,omitempty"`
	Stopped   string       `json:"stopped,omitempty"`
	ResetAt   time.Time    `json:"reset_at,omitzero"`
	Spans     []span       `json:"spans,omitempty"`
	Machine   string       `json:"machine,omitempty"`
	Summary   string       `json:"summary,omitempty"`
	Found     []string     `json:"found,omitempty"`
	Flakes    []Flake      `json:"flakes,omitempty"`
	LostTests []TestCount  `json:"lost_tests,omitempty"`
	Action    string       `json:"action,omitempty"`
	Ticked    []string     `json:"ticked,omitzero"`
	Gates     []gateResult `json:"gates,omitempty"`
}

type usage struct {
	InputTokens  int64    `json:"input_tokens,omitempty"`
	OutputTokens int64    `json:"output_tokens,omitempty"`
	CachedTokens int64    `json:"cached_tokens,omitempty"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
	Estimated    bool     `json:"estimated,omitempty"`
	Incomplete   bool     `json:"incomplete,omitempty"`
}

type window struct {
	Agent   string    `json:"agent"`
	Name    string    `json:"name"`
	Used    float64   `json:"used"`
	ResetAt time.Time `json:"reset_at,omitzero"`
}

type span struct {
	Stage   worker.Stage `json:"stage"`
	Start   time.Time    `json:"start"`
	Command string       `json:"command,omitempty"`
}

type gateResult struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
}

// A Gate is what the journal keeps of a worker.Gate, and converts to one.
type Gate struct {
	Command     string   `json:"command"`
	Env         []string `json:"env,omitempty"`
	Merge       bool     `json:"merge,omitempty"`
	Label       string   `json:"label,omitempty"`
	Ratchet     bool     `json:"ratchet,omitempty"`
	BaseCommand string   `json:"base_command,omitempty"`
}

// A Failure is a worker.Failure and what the run has found out about it.
type Failure struct {
	Reason  string   `json:"reason"`
	Gate    string   `json:"gate,omitempty"`
	Output  string   `json:"output,omitempty"`
	Denied  []string `json:"denied,omitempty"`
	Headway bool     `json:"headway,omitempty"`
	NoEdits bool     `json:"no_edits,omitempty"`
	// Signature is equal for failures that are the same error; "" is like no other.
	Signature string `json:"signature,omitempty"`
	// Kind and Template group a unit's final failure with others: the error without
	// its particulars, and the gate with its placeholders if it has any.
	Kind     string `json:"kind,omitempty"`
	Template string `json:"template,omitempty"`
	// Merged says that the work passed alone and failed on the merged result.
	Merged bool `json:"merged,omitempty"`
}

// EndOf is the record of an attempt's result.
func EndOf(unit string, r worker.Result) *End {
	observed := ObservedOf(nil, r.Flakes, r.LostTests)
	return &End{Unit: unit, Result: Result{Outcome: r.Outcome, Commit: r.Commit, Paths: r.Paths, LeftOut: r.LeftOut, Escaped: r.Escaped, LineEnds: r.LineEnds,
		AgentDone: r.AgentDone, Unclaimed: r.Unclaimed, Unsaved: r.Unsaved, Failure: FailureOf(r.Failure, ""), Learnings: r.Learnings, Notes: r.Notes, usage: usage(r.Usage),
		Question: r.Question, Stopped: r.Stopped, ResetAt: r.ResetAt, Machine: r.Machine, Summary: r.Summary, Found: r.Found, Action: r.Action, Ticked: r.Ticked,
		Flakes: observed.Flakes, LostTests: observed.LostTests,
		Windows: each(r.Windows, func(w worker.Window) window { return window(w) }),
		Spans:   each(r.Spans, func(s worker.Span) span { return span(s) }),
		Gates:   each(r.Gates, func(g worker.GateResult) gateResult { return gateResult(g) })}}
}

// FailureOf is the record of f.
func FailureOf(f worker.Failure, signature string) Failure {
	return Failure{Reason: f.Reason, Gate: f.Gate, Output: f.Output, Denied: f.Denied, Headway: f.Headway, NoEdits: f.NoEdits, Signature: signature}
}

// Plain is f as a worker reports it.
func (f Failure) Plain() worker.Failure {
	return worker.Failure{Reason: f.Reason, Gate: f.Gate, Output: f.Output, Denied: f.Denied, Headway: f.Headway, NoEdits: f.NoEdits}
}

func each[From, To any](all []From, convert func(From) To) (out []To) {
	for _, v := range all {
		out = append(out, convert(v))
	}
	return out
}
