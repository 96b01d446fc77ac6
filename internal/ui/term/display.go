// Package term shows runs on a terminal, as plain lines, or as JSON.
package term

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// A Display shows a run as it goes. The run's goroutine only composes text, and
// Render writes it, so a terminal that has stopped reading holds up no work.
type Display struct {
	// out gets the lines for people: standard output, or standard error beside JSON.
	out, json *os.File
	style     style
	hangUp    func()
	screen    *screen // nil unless out is a terminal
	layout    layout

	state    state.RunState
	estimate estimate
	rowOrder rowOrder
	live     view.Live

	wake    chan struct{}
	mu      sync.Mutex
	pending []output
	board   board
}

type output struct {
	to   *os.File
	text string
}

// NewDisplay returns a display on the process's standard streams. It calls
// hangUp when nobody reads standard output any more.
func NewDisplay(asJSON bool, hangUp func()) *Display {
	d := &Display{out: os.Stdout, hangUp: hangUp, wake: make(chan struct{}, 1)}
	if asJSON {
		d.out, d.json = os.Stderr, os.Stdout
	}
	d.style, d.screen = styleOf(d.out), newScreen(d.out)
	d.layout.style = d.style
	return d
}

func (d *Display) print(to *os.File, s string) {
	d.mu.Lock()
	d.pending = append(d.pending, output{to, s + "\n"})
	d.mu.Unlock()
	d.wakeRenderer()
}

func (d *Display) wakeRenderer() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// Note tells the user something.
func (d *Display) Note(message string) { d.print(d.out, wrapMessage(text.Clean(message), d.width())) }

// Warn tells the user of something that is amiss and stops nothing.
func (d *Display) Warn(message string) { d.print(os.Stderr, warning(message)) }

func warning(message string) string {
	return wrapMessage(styleOf(os.Stderr).paint(yellow, "warning:")+" "+view.Advice(text.Clean(message)), widthOf(os.Stderr))
}

// Changed prints what has happened to the run and its units.
func (d *Display) Changed(r *state.Run, changes []state.Change) {
	if r.State == state.Active {
		d.printRun(r)
	}
	ended := view.Ended(r)
	for _, c := range changes {
		if hasEnded(c.State) {
			ended--
		}
	}
	for _, c := range changes {
		if hasEnded(c.State) {
			ended++
		}
		if d.json != nil {
			d.printJSON(view.UnitLine(r, c))
		} else if line := d.describe(r, c); line != "" {
			total := fmt.Sprint(len(r.Units))
			count := d.style.paint(faint, fmt.Sprintf("[%*d/%s] ", len(total), max(ended, 0), total))
			d.print(d.out, wrapMessage(count+line, d.width()))
		}
	}
	d.printRun(r)
	if len(changes) > 0 && d.screen != nil {
		d.compose(r)
	}
}

func hasEnded(s state.UnitState) bool { return s.Done() || s.Stuck() }

func (d *Display) printRun(r *state.Run) {
	if r.State != d.state && d.json != nil {
		d.printJSON(view.RunLine(r))
	}
	d.state = r.State
}

func (d *Display) printJSON(line view.Line) {
	encoded, _ := json.Marshal(line) // plain values
	d.print(d.json, string(encoded))
}

// describe is a change in words, or "" for one that is only routine.
func (d *Display) describe(r *state.Run, c state.Change) string {
	label := d.style.state(c.State)
	switch {
	case c.State == state.Pending && c.Reason != "":
		label = d.style.paint(yellow, "again")
		if c.Cause == state.CauseInterrupted {
			return ""
		}
	case c.State == state.Skipped && len(c.Unit.History) == 0:
		return "" // the count at the start has it
	case c.State == state.Running && d.screen == nil:
		label = "started"
	case !hasEnded(c.State) && c.State != state.Asking:
		return ""
	}
	line := label + " " + text.Name(c.Unit.ID)
	if c.State == state.Failed {
		reason, denials := c.Unit.Failure.SplitDenials(text.Line(c.Reason))
		return strings.TrimSuffix(line+": "+reason, ": ") + d.block(r, c.Unit, denials)
	}
	if c.Reason != "" {
		line += ": " + text.Line(c.Reason)
	}
	if c.State == state.Asking {
		return line + "\n" + d.style.paint(magenta, "  └ ") + d.style.paint(faint, view.AnswerCommand(r, c.Unit))
	}
	return line
}

// block sets a failure's output, its denials and the way to the rest apart from the lines around.
func (d *Display) block(r *state.Run, u *state.Unit, denials []string) string {
	var out strings.Builder
	if f := u.Failure; f != nil && f.Output != "" {
		out.WriteString("\n" + quote(finding.Brief(text.Clean(f.Output), 8, 1000), d.width(), d.style.paint(red, "  │ ")))
	}
	for _, denial := range denials {
		out.WriteString("\n" + wrap(d.style.paint(red, "  ├ ")+denial, d.width(), d.style.paint(red, "  │ ")))
	}
	out.WriteString("\n" + d.style.paint(red, "  └ ") + d.style.paint(faint, view.Command(r, "logs", u.ID)))
	return out.String()
}

func (d *Display) width() int {
	if d.screen == nil {
		return 0
	}
	return d.screen.size().width
}

// Tick brings the frame up to date.
func (d *Display) Tick(r *state.Run, live view.Live) {
	if unread(os.Stdout) {
		d.hangUp()
	}
	if d.screen != nil {
		d.live, d.live.Workers = live, maps.Clone(live.Workers)
		d.compose(r)
	}
}

// compose wakes Render only if the frame would say something new.
func (d *Display) compose(r *state.Run) {
	// In whole seconds of the run, so that all the clocks move together.
	now := r.Started.Add(time.Since(r.Started).Truncate(time.Second))
	d.estimate.observe(r)
	d.rowOrder.update(r.Running)
	next := newBoard(r, d.live, d.rowOrder, d.estimate.left(r, now), now)
	d.mu.Lock()
	same := next.equal(d.board)
	d.board = next
	d.mu.Unlock()
	if !same {
		d.wakeRenderer()
	}
}

// Render writes until ctx ends, and leaves the screen without the frame.
func (d *Display) Render(ctx context.Context) error {
	resized := make(chan os.Signal, 1)
	if d.screen != nil {
		signal.Notify(resized, syscall.SIGWINCH)
		defer signal.Stop(resized)
	}
	for ctx.Err() == nil {
		select {
		case <-d.wake:
		case <-resized:
		case <-ctx.Done():
		}
		if d.screen != nil {
			// What comes in a burst, from the run or from a dragged window, shares one drawing.
			select {
			case <-time.After(40 * time.Millisecond):
			case <-ctx.Done():
			}
		}
		d.draw(ctx.Err() == nil)
	}
	d.draw(false)
	return nil
}

func (d *Display) draw(withFrame bool) {
	d.mu.Lock()
	pending, board := d.pending, d.board
	d.pending = nil
	d.mu.Unlock()
	var out strings.Builder
	flush := func() {
		if d.screen != nil {
			d.write(d.out, synchronized(out.String()))
		} else {
			d.write(d.out, out.String())
		}
		out.Reset()
	}
	if d.screen != nil && (len(pending) > 0 || !withFrame) {
		out.WriteString(d.screen.erase(d.screen.size()))
	}
	for _, o := range pending {
		if o.to == d.out {
			out.WriteString(o.text)
			continue
		}
		flush()
		d.write(o.to, o.text)
	}
	if d.screen != nil && withFrame {
		window := d.screen.size()
		out.WriteString(d.screen.show(d.layout.frame(board, window), window))
	}
	flush()
}

func (d *Display) write(to *os.File, s string) {
	if s == "" {
		return
	}
	if _, err := to.WriteString(s); errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.EIO) {
		d.hangUp()
	}
}
