package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// A detail is what the page shows of one unit beyond its row.
type detail struct {
	Commit  string   `json:"commit"`
	Summary string   `json:"summary"`
	Notes   []string `json:"notes,omitempty"`
	// work is the unit's latest.
	work
	// DiffAttempt is the index of the attempt that saved Commit, or -1.
	DiffAttempt int       `json:"diffAttempt"`
	Attempts    []attempt `json:"attempts"`
	Steps       []step    `json:"steps"`

	logsCommand, diffCommand string
}

// work is a change, and how it failed.
type work struct {
	Diff string `json:"diff"`
	// Failure is the output, which may be the merger's and so in no attempt's log. Error is the part to read first.
	Failure string `json:"failure"`
	Error   string `json:"error,omitempty"`
}

// An attempt that is the latest leaves its Diff and Failure to the unit.
type attempt struct {
	Number int    `json:"number"`
	Rung   string `json:"rung"`
	Reason string `json:"reason"`
	Prompt string `json:"prompt"`
	Log    string `json:"log"`
	work

	key, commit, output string
}

// limits are the most bytes of each text, and how many of the latest attempts have theirs.
type limits struct{ diff, log, attempts int }

var (
	servedLimits = limits{diff: 1 << 20, log: 256 << 10, attempts: 30}
	savedLimits  = limits{diff: 64 << 10, log: 32 << 10, attempts: 5}
)

// newDetail copies what it needs of the run, so that load can do without it.
func newDetail(r *state.Run, u *state.Unit) *detail {
	d := &detail{Commit: u.Commit, Summary: text.Clean(u.Summary), DiffAttempt: -1, Attempts: []attempt{}, Steps: []step{},
		logsCommand: view.Command(r, "logs", u.ID), diffCommand: view.Command(r, "diff", u.ID)}
	for _, note := range u.Notes {
		d.Notes = append(d.Notes, text.Line(note))
	}
	if u.Failure != nil {
		d.Failure = text.Clean(u.Failure.Output)
	}
	if u.State == state.Failed && r.Unit(u.ID) == u { // one that has left the plan cannot be retried
		d.Steps = []step{{"Retry", view.Command(r, "retry", u.ID)}, {"Fix by hand", view.Command(r, "open", u.ID)}}
	}
	if u.State == state.Asking {
		d.Steps = []step{{"Answer", view.AnswerCommand(r, u)}}
	}
	for i, a := range u.History {
		d.Attempts = append(d.Attempts, attempt{Number: a.Number, Rung: text.Line(a.Rung), Reason: text.Line(a.Reason), key: a.Key, commit: a.Commit, output: a.Output})
		if a.Commit != "" && a.Commit == u.Commit {
			d.DiffAttempt = i
		}
	}
	return d
}

// load reads the diff, prompts and logs. What it cannot read, it says in their place.
func (d *detail) load(ctx context.Context, o Options, most limits) {
	d.Diff, d.Error = readPatch(ctx, o, d.Commit, most.diff, d.diffCommand), leadOf(d.Failure)
	logs := o.Store.Logs(o.Run.ID)
	for i := range d.Attempts {
		a := &d.Attempts[i]
		if len(d.Attempts)-i > most.attempts {
			a.Log = fmt.Sprintf("[… left out; see %s …]", d.logsCommand)
			a.Prompt, a.Diff = a.Log, "[… left out …]"
			continue
		}
		output := text.Clean(a.output)
		a.Prompt, a.Log, a.Error = d.read(logs.Prompt(a.key), most.log), d.read(logs.Log(a.key), most.log), leadOf(output)
		if i < len(d.Attempts)-1 {
			a.Diff, a.Failure = readPatch(ctx, o, a.commit, most.log, "git show "+a.commit), output
		}
	}
}

func (d *detail) read(path string, limit int) string {
	head, tail, omitted, err := ends(path, int64(limit))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "" // the attempt did not get that far
	case err != nil:
		return fmt.Sprintf("[… %v …]", err)
	case omitted == 0:
		return secret.Mask(text.Clean(head))
	}
	return secret.Mask(fmt.Sprintf("%s\n[… %d bytes left out; see %s …]\n%s", text.Clean(head), omitted, d.logsCommand, text.Clean(tail)))
}

// ends returns all of a file as head, or else its start and end, limit bytes in all.
func ends(path string, limit int64) (head, tail string, omitted int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", "", 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	part := func(from, length int64) string {
		content, failure := io.ReadAll(io.NewSectionReader(file, from, length))
		err = errors.Join(err, failure)
		return string(content)
	}
	if size <= limit {
		head = part(0, size)
		return head, "", 0, err
	}
	first := limit / 4
	head, tail = part(0, first), part(size-limit+first, limit-first)
	return head, tail, size - limit, err
}
