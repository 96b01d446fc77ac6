package term

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A Transcript prints a unit's attempts to standard output, and goes on from where it was.
type Transcript struct {
	logs logfile.Dir
	raw  bool
	// remarks gets our own lines: standard error beside a raw stream.
	remarks *os.File
	style   style

	// next is the first attempt that is not printed in full. The rest say how far it is.
	next             int
	headed, prompted bool
	offset           int64
	lastLine         string
}

// NewTranscript returns a transcript of prompts and readable logs, or with raw of the agents' streams.
func NewTranscript(logs logfile.Dir, raw bool) *Transcript {
	t := &Transcript{logs: logs, raw: raw, remarks: os.Stdout}
	if raw {
		t.remarks = os.Stderr
	}
	t.style = styleOf(t.remarks)
	return t
}

// Print prints what is new. The last call also prints an unfinished line, and the unit's state.
func (t *Transcript) Print(u *state.Unit, last bool) error {
	for t.next < len(u.History) {
		a := &u.History[t.next]
		if !t.headed {
			t.remark(bold, fmt.Sprintf("=== %s, attempt %d, by %s, on %.10s", text.Name(u.ID), a.Number, text.Line(a.Rung), a.Base))
			t.headed = true
		}
		// Until another follows it, the merger may still turn an attempt down.
		over := last || t.next < len(u.History)-1
		if err := t.printLog(a, over); err != nil || !over {
			return err
		}
		t.printEnd(a)
		t.next, t.headed, t.prompted, t.offset = t.next+1, false, false, 0
	}
	if !last {
		return nil
	}
	fmt.Fprintln(t.remarks, strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", text.Name(u.ID), t.style.paint(cmp.Or(stateColours[u.State], faint), string(u.State)), text.Line(u.Reason)), ": "))
	if f := u.Failure; f != nil && f.Merged && f.Output != "" {
		fmt.Fprintln(t.remarks, text.Indent(text.Clean(f.Output), "    "))
	}
	return nil
}

// Unread reports whether standard output has lost its reader.
func (t *Transcript) Unread() bool { return unread(os.Stdout) }

func (t *Transcript) remark(colour, line string) {
	fmt.Fprintln(t.remarks, t.style.paint(colour, line))
}

func (t *Transcript) printLog(a *state.Attempt, over bool) error {
	path := t.logs.Log(a.Key)
	if t.raw && a.ByModel() {
		path = t.logs.Raw(a.Key)
	}
	fresh, err := readFrom(path, t.offset)
	if !over {
		// Whole lines only, so that no character or escape is cut in two.
		fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	}
	if err != nil || len(fresh) == 0 {
		return err
	}
	t.offset += int64(len(fresh))
	if t.raw {
		return exactly(string(fresh))
	}
	if err := t.printPrompt(a); err != nil {
		return err
	}
	var out strings.Builder
	for line := range strings.Lines(text.Clean(string(fresh))) {
		line = strings.TrimSuffix(line, "\n")
		t.lastLine = line
		switch {
		case strings.HasPrefix(line, "==> "):
			line = t.style.paint(bold, line)
		case strings.HasPrefix(line, "> "):
			line = t.style.paint(cyan, line)
		case strings.HasPrefix(line, "  ! "):
			line = t.style.paint(red, line)
		}
		out.WriteString(line + "\n")
	}
	_, err = os.Stdout.WriteString(out.String())
	return err
}

// printPrompt comes after a read of the log, so it cannot miss the prompt of an agent that has spoken.
func (t *Transcript) printPrompt(a *state.Attempt) error {
	if t.prompted {
		return nil
	}
	prompt, err := readFrom(t.logs.Prompt(a.Key), 0)
	if len(prompt) == 0 {
		return err
	}
	t.prompted = true
	t.remark(faint, "--- prompt")
	err = exactly(strings.TrimSuffix(string(prompt), "\n") + "\n")
	t.remark(faint, "--- log")
	return err
}

func (t *Transcript) printEnd(a *state.Attempt) {
	if a.Ended.IsZero() {
		return
	}
	took := text.Duration(a.Ended.Sub(a.Started))
	if a.CutShort {
		took = "at least " + took
	}
	line := fmt.Sprintf("--- %s after %s", strings.ReplaceAll(string(cmp.Or(a.Outcome, worker.Interrupted)), "_", " "), took)
	if spent := view.Spent(a.Usage); spent != "" {
		line += " (" + spent + ")"
	}
	colour := faint
	if a.Outcome == worker.Failed {
		colour = red
	}
	// A log ends with its own verdict, but knows nothing of the merger's.
	if !strings.HasSuffix(t.lastLine, a.Reason) {
		line += ": " + text.Line(a.Reason)
	}
	t.remark(colour, line)
	fmt.Fprintln(t.remarks)
}

// exactly prints s byte for byte into a file or pipe, and cleaned on a terminal.
func exactly(s string) error {
	if IsTerminal(os.Stdout) {
		s = text.Clean(s)
	}
	_, err := os.Stdout.WriteString(s)
	return err
}

// readFrom finds nothing in a file that is absent, as an attempt's are until it has a worker.
func readFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}
