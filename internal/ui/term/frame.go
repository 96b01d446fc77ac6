package term

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/schollz/progressbar/v3"

	"github.com/ralph-fanout/ralph-fanout/worker"
)

var (
	stages       = []worker.Stage{worker.StagePrepare, worker.StageAgent, worker.StageWait, worker.StageGate, worker.StageVerify}
	stageColours = map[worker.Stage]string{worker.StagePrepare: faint, worker.StageAgent: cyan, worker.StageWait: yellow, worker.StageGate: magenta, worker.StageVerify: magenta}
)

// A layout fits boards to a window. It remembers what keeps one frame like the last.
type layout struct {
	style style
	// nameWidth only grows, so that the columns stand still.
	nameWidth int
	barOf     [3]int
	bar       string
}

// frame is the lines that stay at the bottom of the terminal. None fills its row, or the cursor would wrap.
func (l *layout) frame(b board, window size) []string {
	if b.total == 0 {
		return nil
	}
	// The cursor takes a row, and a window that can spare them keeps a quarter for finished units.
	width, rows := window.width-1, window.height-1
	lines := []string{l.head(b, width)}
	if window.height >= 16 {
		lines, rows = []string{"", lines[0]}, window.height*3/4
	}
	notes := b.notes[:max(0, min(len(b.notes), rows-len(lines)-min(1, len(b.workers))))]
	lines = append(lines, l.workers(b.workers, width, rows-len(lines)-len(notes))...)
	for _, n := range notes {
		lines = append(lines, l.style.paint(n.colour, pad(n.label, 7))+n.text)
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return lines[:min(len(lines), rows)]
}

func (l *layout) head(b board, width int) string {
	if of := [3]int{b.ended, b.total, min(24, width/5)}; of != l.barOf {
		l.barOf, l.bar = of, bar(of[0], of[1], of[2])
	}
	return fmt.Sprintf("%s %s  %s  %s", l.style.paint(green, l.bar), l.style.paint(bold, fmt.Sprintf("%d/%d", b.ended, b.total)), b.time, l.style.paint(faint, b.counts))
}

// workers takes at most room lines. The last then counts, by stage, those that did not fit.
func (l *layout) workers(rows []row, width, room int) []string {
	if room <= 0 {
		return nil
	}
	if len(rows) > room {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.unit == "" })
	}
	var hidden []row
	if len(rows) > room {
		rows, hidden = rows[:room-1], rows[room-1:]
	}
	attemptWidth, timeWidth := 0, 5
	for _, r := range rows {
		l.nameWidth = max(l.nameWidth, ansi.StringWidth(r.unit))
		attemptWidth, timeWidth = max(attemptWidth, len(r.attempt)), max(timeWidth, len(r.time))
	}
	// As the window narrows, the action gives way first, and then the start of the name.
	const stageWidth = len(worker.StagePrepare)
	free := width - (2 + 2 + attemptWidth + 2 + stageWidth + 1 + timeWidth)
	nameWidth := max(8, min(l.nameWidth, free, max(24, free*3/5)))
	var lines []string
	for _, r := range rows {
		if r.unit == "" {
			lines = append(lines, l.style.paint(faint, "  idle"))
			continue
		}
		attempt := faint
		if r.again {
			attempt = yellow
		}
		line := fmt.Sprintf("  %s  %s  %s %*s", pad(keepEnd(r.unit, nameWidth), nameWidth), l.style.paint(attempt, pad(r.attempt, attemptWidth)),
			l.style.paint(stageColours[worker.Stage(r.stage)], pad(r.stage, stageWidth)), timeWidth, r.time)
		if r.action != "" && free-nameWidth >= 8 {
			line += "  " + r.action
		}
		lines = append(lines, line)
	}
	if len(hidden) > 0 {
		lines = append(lines, l.style.paint(faint, fmt.Sprintf("  +%d workers: %s", len(hidden), byStage(hidden))))
	}
	return lines
}

func byStage(rows []row) string {
	counts := map[worker.Stage]int{}
	for _, r := range rows {
		counts[worker.Stage(r.stage)]++
	}
	var parts []string
	for _, stage := range stages {
		if counts[stage] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[stage], stage))
		}
	}
	return strings.Join(parts, ", ")
}

func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// keepEnd cuts a path from the left, since its end tells it from the others.
func keepEnd(s string, width int) string {
	cut := s
	// A cut that falls inside a wide character keeps it, and needs a second go.
	for n := ansi.StringWidth(s) - width + 1; ansi.StringWidth(cut) > width; n++ {
		cut = ansi.TruncateLeft(s, n, "…")
	}
	return cut
}

// bar draws done out of total. A new bar each time, because a finished one stays
// finished when the plan grows.
func bar(done, total, width int) string {
	b := progressbar.NewOptions(max(total, 1), progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetWidth(max(width, 1)),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetTheme(progressbar.Theme{Saucer: "█", SaucerPadding: "░"}))
	_ = b.Set(done) // done is within the total
	// Without the percentage, whose changing width would shift the line.
	_, drawn, _ := strings.Cut(b.String(), "%")
	return strings.TrimSpace(drawn)
}
